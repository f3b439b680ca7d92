"""A finding as a bug report in Markdown, for a maintainer who does not have callfuzz."""

from collections.abc import Iterator

from callfuzz.errors import UsageError
from callfuzz.exact_json import JsonObject
from callfuzz.finding import Finding
from callfuzz.properties import DIVERGENCE
from callfuzz.reports import markdown
from callfuzz.reports.engine_script import engine_script
from callfuzz.reports.evidence import caveats, printable_json, replay, request_lines
from callfuzz.reports.markdown import block, code, codes, prose
from callfuzz.reports.rust_test import rust_test
from callfuzz.reports.wire import LEGEND, wire_text
from callfuzz.result import Acceptance, Result
from callfuzz.targets.dynamo.engine import DYNAMO
from callfuzz.targets.dynamo_server.engine import TOOL_NAME
from callfuzz.targets.options import EngineOptions
from callfuzz.targets.python_engines.engine import PythonEngine
from callfuzz.targets.registry import BUILT_IN, ENGINE_OF, engine_name
from callfuzz.targets.servers.requests import tool_fields

_REPRODUCERS = (
    (rust_test, "rust", "A Rust test that fails until this is fixed"),
    (engine_script, "python", "A script that calls the engine's own API"),
)


def bug_report(finding: Finding) -> str:
    return markdown.document(
        [*_problem(finding), *_input(finding), *_results(finding), *_steps(finding)]
    )


def _problem(finding: Finding) -> Iterator[str]:
    family, release = finding.case.family, finding.engines.get(finding.target)
    about = BUILT_IN.get(finding.target)
    subject = (about and about.entry_point) or code(finding.target)
    yield f"# {prose(family)} on {prose(finding.target)}: {code(finding.summary)}"
    if finding.property != DIVERGENCE:
        engine = f" in {code(release)}" if release else ""
        yield f"{subject}{engine} gets this {code(family)} case wrong ({code(finding.symptom)})."
    if finding.admitted_by and not isinstance(finding.expected, Acceptance):
        yield (
            "Constrained decoding does not prevent it: the text is admitted by "
            f"{codes(finding.admitted_by)}."
        )
    yield " ".join(map(prose, caveats(finding)))


def _input(finding: Finding) -> Iterator[str]:
    case = finding.case
    yield "## Request"
    yield block(_one_line_each(_request(finding)), "json")
    odd = [tool.name for tool in case.tools if not TOOL_NAME.fullmatch(tool.name)]
    if odd and engine_name(finding.target) == DYNAMO.name:
        yield f"Dynamo's server refuses the name {codes(odd)}, so only the crate shows this."
    if case.starts_in_reasoning:
        yield "The prompt ends inside reasoning."
    yield "## Model output"
    yield block(wire_text(case))
    yield f"Above, {prose(LEGEND)}. The finish reason is `{case.finish}`. The exact chunks are:"
    yield block(printable_json(case.chunks, indent=2), "json")
    if isinstance(finding.observed, Result) and finding.observed.written:
        yield "The server's grammar rules that text out, so the model writes the turn like this:"
        yield block(printable_json(finding.observed.written), "json")
    if case.tokenization != "canonical":
        yield f"Their tokenization is `{case.tokenization}`, as the script below shows."


def _results(finding: Finding) -> Iterator[str]:
    labels = ("v1", "v2") if finding.property == DIVERGENCE else ("Expected", "Observed")
    for label, outcome in zip(labels, (finding.expected, finding.observed), strict=True):
        yield f"## {label}"
        yield block(_one_line_each(outcome.to_json()), "json")
    if len(finding.results) > 1:
        yield "## The same case on every target"
        yield markdown.results_table(finding)
        yield f"Versions: {codes(dict.fromkeys(finding.engines.values()))}."
    if passing := finding.nearest_passing:
        yield "## The nearest case that passes"
        yield block("\n".join([*request_lines(passing), "", wire_text(passing)]))


def _steps(finding: Finding) -> Iterator[str]:
    yield "## To reproduce"
    for write, language, title in _REPRODUCERS:
        try:
            yield markdown.folded(title, block(write(finding), language))
        except UsageError:
            continue  # It is for other targets or properties.
    engine = ENGINE_OF.get(finding.target)
    if isinstance(finding.expected, Acceptance) and not (engine and engine.has_matcher):
        yield (
            "Build the structural tag for the request, and compile it with XGrammar's "
            "`GrammarCompiler.compile_structural_tag`. The grammar accepts the output if "
            "`GrammarMatcher.accept_string` takes it and the stop token may follow."
        )
    command = replay(finding, None, EngineOptions())
    yield markdown.folded("With callfuzz, which found it", block(command, "sh"))


def _request(finding: Finding) -> JsonObject:
    """A chat completion request that the target's server takes."""
    engine = ENGINE_OF.get(finding.target)
    omit_strict = not isinstance(engine, PythonEngine) or engine.omit_strict
    conversation = {"model": "MODEL", "messages": [{"role": "user", "content": "Hello"}]}
    return conversation | tool_fields(finding.case, omit_strict=omit_strict)


def _one_line_each(members: JsonObject) -> str:
    lines = (f'  "{key}": {printable_json(value)}' for key, value in members.items())
    return "{\n" + ",\n".join(lines) + "\n}"
