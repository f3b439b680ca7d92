"""A stand-alone script that reproduces a finding through its engine's own API."""

import json
from pathlib import Path

from callfuzz import exact_json
from callfuzz.case import Case
from callfuzz.errors import UsageError
from callfuzz.finding import Finding
from callfuzz.formats import family_named
from callfuzz.oracles import growth
from callfuzz.reports.evidence import CHUNKING
from callfuzz.reports.python_source import python_source
from callfuzz.reports.server_script import server_script
from callfuzz.targets import python_engines
from callfuzz.targets.python_engines.engine import PythonEngine
from callfuzz.targets.python_engines.pieces import pieces
from callfuzz.targets.python_engines.profile import Profile, Unsupported
from callfuzz.targets.registry import ENGINE_OF
from callfuzz.targets.servers.engine import ServerEngine
from callfuzz.targets.target import request_line

_TEMPLATES = Path(python_engines.__file__).with_name("templates")


def engine_script(finding: Finding) -> str:
    """Exits 1 while the engine does as observed, 2 if it cannot run, and else 0."""
    engine, family = ENGINE_OF.get(finding.target), family_named(finding.case.family)
    if not isinstance(engine, PythonEngine) or family.name not in engine.parsers:
        raise UsageError(f"there is no Python script for {family.name} on {finding.target}")
    if isinstance(engine, ServerEngine):
        return server_script(finding, engine)
    about = engine.profile(family)
    case = json.loads(request_line(finding.target, finding.case))["case"]
    try:
        thinking, request = about.thinking(case), about.request(case)
    except Unsupported as error:
        raise UsageError(f"{finding.target} does not serve this case: {error}") from None
    spelled_in = about.value_pattern if finding.case.tokenization == "spelled-out" else None
    return python_source(
        [engine.environment.folder, _TEMPLATES],
        "script.py.jinja",
        title=f"{finding.signature()}: {finding.summary}",
        release=finding.engines.get(finding.target, ""),
        grammar=engine.targets[finding.target].is_grammar,
        by_token=True,
        needs_tokenizer=True,
        profile=about,
        case=finding.case,
        forces_reasoning=about.forces_reasoning(case),
        request=json.dumps(request, ensure_ascii=False),
        chunks=pieces(finding.case.chunks, about.special_tokens, spelled_in),
        prompt=pieces([about.prompts[thinking]], about.special_tokens)[0],
        growth=_growth(finding.case, about) if finding.property == "growth" else None,
        differs_when_streamed=finding.property == CHUNKING,
        expected=exact_json.dumps(finding.expected.to_json()),
        observed=exact_json.dumps(finding.observed.to_json()),
    )


def _growth(case: Case, about: Profile) -> dict[str, object]:
    place, chunks = growth.repeatable(case)
    return {
        "place": place,
        "chunks": chunks,
        "pieces": pieces(chunks, about.special_tokens),
        "rule": growth,
    }
