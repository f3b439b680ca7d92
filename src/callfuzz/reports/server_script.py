"""A stand-alone script that reproduces a finding on the real server."""

import re
from dataclasses import asdict
from pathlib import Path

from callfuzz import exact_json
from callfuzz.case import Case
from callfuzz.errors import UsageError
from callfuzz.finding import Finding
from callfuzz.formats import family_named
from callfuzz.oracles.constrained import rewritten
from callfuzz.reports.evidence import CHUNKING
from callfuzz.reports.python_source import python_source
from callfuzz.result import Failure, Result
from callfuzz.targets import servers
from callfuzz.targets.python_engines.profile import Unsupported
from callfuzz.targets.servers import history, requests
from callfuzz.targets.servers.engine import ServerEngine
from callfuzz.targets.servers.target import DOES_NOT_COMPILE, UNSTREAMED

_SHARED = Path(servers.__file__).parent


def server_script(finding: Finding, engine: ServerEngine) -> str:
    case, observed = finding.case, finding.observed
    profile = engine.profile(family := family_named(case.family))
    try:
        request = requests.body(case, profile, omit_strict=engine.omit_strict)
    except Unsupported as error:
        raise UsageError(f"{finding.target} does not serve this case: {error}") from None
    error_text = observed.error if isinstance(observed, Failure) else ""
    result = observed if isinstance(observed, Result) else Result()
    grammar = engine.targets[finding.target].is_grammar or error_text.startswith(DOES_NOT_COMPILE)
    model, *rendering = map(asdict, engine.models(family.name))
    sent_back = rendering and (result.history or "history-refused" in result.protocol_errors)
    way_back = history.body(family, result.calls)
    return python_source(
        [_SHARED],
        "script.py.jinja",
        {"harness": "{% raw %}" + _harness(engine) + "{% endraw %}"},
        title=f"{finding.signature()}: {finding.summary}",
        requirements=[*_requirements(finding, engine), *["xgrammar"] * grammar],
        variables=dict(engine.variables),
        request=request,
        chunks=requests.token_pieces(_as_written(case, result.written), profile),
        finish=case.finish,
        differs_when_streamed=finding.property == CHUNKING,
        expected=exact_json.dumps(finding.expected.to_json()),
        observed=exact_json.dumps(observed.to_json()),
        grammar=grammar,
        unstreamed=bool(result.unstreamed) or error_text.startswith(UNSTREAMED),
        model=model,
        history=sent_back and {"model": rendering[0], "request": way_back},
    )


def _as_written(case: Case, text: str) -> Case:
    forms = (rewritten(case, bare_json) for bare_json in (True, False))
    return next((form for form in forms if form and form.text == text), case)


def _requirements(finding: Finding, engine: ServerEngine) -> list[str]:
    package, _, version = finding.engines.get(finding.target, "").partition(" ")
    pins = engine.environment.pins(f"{package}=={version}" if version else "")
    return [line for line in pins.splitlines() if not line.startswith("#")]


def _harness(engine: ServerEngine) -> str:
    """The very code that callfuzz runs, less its imports of itself."""
    own = engine.environment.folder / "adapter.py"
    files = (_SHARED / "model_folder.py", _SHARED / "scripted.py", own)
    source = "\n\n".join(file.read_text("utf-8") for file in files)
    return re.sub(r"(?m)^from callfuzz\..*\n", "", source)
