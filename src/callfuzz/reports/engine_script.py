"""A stand-alone script that reproduces a finding through its engine's own API."""

import json
import re
from dataclasses import asdict
from pathlib import Path

from callfuzz import exact_json
from callfuzz.case import Case
from callfuzz.errors import UsageError
from callfuzz.finding import Finding
from callfuzz.formats import family_named
from callfuzz.oracles import growth
from callfuzz.oracles.constrained import rewritten
from callfuzz.reports.evidence import CHUNKING
from callfuzz.reports.source_code import Code, source_code
from callfuzz.result import Failure, Result
from callfuzz.targets import python_engines, servers
from callfuzz.targets.python_engines.engine import PythonEngine
from callfuzz.targets.python_engines.pieces import pieces
from callfuzz.targets.python_engines.profile import Profile, Unsupported
from callfuzz.targets.registry import ENGINE_OF
from callfuzz.targets.servers import history, requests
from callfuzz.targets.servers.engine import ServerEngine
from callfuzz.targets.servers.target import DOES_NOT_COMPILE, UNSTREAMED
from callfuzz.targets.target import request_line

_TEMPLATES = Path(python_engines.__file__).with_name("templates")
_SERVERS = Path(servers.__file__).parent


def engine_script(finding: Finding) -> str:
    """Exits 1 while the engine does as observed, 2 if it cannot run, and else 0."""
    engine, family = ENGINE_OF.get(finding.target), family_named(finding.case.family)
    if not isinstance(engine, PythonEngine) or family.name not in engine.parsers:
        raise UsageError(f"there is no Python script for {family.name} on {finding.target}")
    try:
        if isinstance(engine, ServerEngine):
            folders, facts = [_SERVERS], _on_a_server(finding, engine)
        else:
            folders, facts = [engine.environment.folder, _TEMPLATES], _on_a_library(finding, engine)
    except Unsupported as error:
        raise UsageError(f"{finding.target} does not serve this case: {error}") from None
    return source_code(
        folders,
        "script.py.jinja",
        repr,
        title=f"{finding.signature()}: {finding.summary}",
        differs_when_streamed=finding.property == CHUNKING,
        expected=exact_json.dumps(finding.expected.to_json()),
        observed=exact_json.dumps(finding.observed.to_json()),
        **facts,
    )


def _on_a_library(finding: Finding, engine: PythonEngine) -> dict[str, object]:
    about = engine.profile(family_named(finding.case.family))
    case = json.loads(request_line(finding.target, finding.case))["case"]
    thinking, request = about.thinking(case), about.request(case)
    spelled_in = about.value_pattern if finding.case.tokenization == "spelled-out" else None
    return {
        "release": finding.engines.get(finding.target, ""),
        "grammar": engine.targets[finding.target].is_grammar,
        "by_token": True,
        "needs_tokenizer": True,
        "profile": about,
        "case": finding.case,
        "forces_reasoning": about.forces_reasoning(case),
        "request": json.dumps(request, ensure_ascii=False),
        "chunks": pieces(finding.case.chunks, about.special_tokens, spelled_in),
        "prompt": pieces([about.prompts[thinking]], about.special_tokens)[0],
        "growth": _growth(finding.case, about) if finding.property == "growth" else None,
    }


def _growth(case: Case, about: Profile) -> dict[str, object]:
    place, chunks = growth.repeatable(case)
    return {
        "place": place,
        "chunks": chunks,
        "pieces": pieces(chunks, about.special_tokens),
        "rule": growth,
    }


def _on_a_server(finding: Finding, engine: ServerEngine) -> dict[str, object]:
    case, observed = finding.case, finding.observed
    profile = engine.profile(family := family_named(case.family))
    request = requests.body(case, profile, omit_strict=engine.omit_strict)
    error_text = observed.error if isinstance(observed, Failure) else ""
    result = observed if isinstance(observed, Result) else Result()
    grammar = engine.targets[finding.target].is_grammar or error_text.startswith(DOES_NOT_COMPILE)
    model, *rendering = map(asdict, engine.models(family.name))
    sent_back = rendering and (result.history or "history-refused" in result.protocol_errors)
    way_back = history.body(family, result.calls)
    return {
        "harness": _harness(engine),
        "requirements": [*_requirements(finding, engine), *["xgrammar"] * grammar],
        "variables": dict(engine.variables),
        "request": request,
        "chunks": requests.token_pieces(_as_written(case, result.written), profile),
        "finish": case.finish,
        "grammar": grammar,
        "unstreamed": bool(result.unstreamed) or error_text.startswith(UNSTREAMED),
        "model": model,
        "history": sent_back and {"model": rendering[0], "request": way_back},
    }


def _as_written(case: Case, text: str) -> Case:
    forms = (rewritten(case, bare_json) for bare_json in (True, False))
    return next((form for form in forms if form and form.text == text), case)


def _requirements(finding: Finding, engine: ServerEngine) -> list[str]:
    package, _, version = finding.engines.get(finding.target, "").partition(" ")
    pins = engine.environment.pins(f"{package}=={version}" if version else "")
    return [line for line in pins.splitlines() if not line.startswith("#")]


def _harness(engine: ServerEngine) -> Code:
    """The very code that callfuzz runs, less its imports of itself."""
    own = engine.environment.folder / "adapter.py"
    files = (_SERVERS / "model_folder.py", _SERVERS / "scripted.py", own)
    source = "\n\n".join(file.read_text("utf-8") for file in files)
    return Code(re.sub(r"(?m)^from callfuzz\..*\n", "", source))
