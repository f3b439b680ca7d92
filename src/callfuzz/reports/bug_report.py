"""A finding as a bug report in Markdown, for a maintainer who does not have callfuzz."""

from collections.abc import Iterator

from callfuzz.case import Case, Named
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
from callfuzz.result import Acceptance
from callfuzz.targets.options import EngineOptions
from callfuzz.targets.registry import BUILT_IN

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
    yield block(_one_line_each(_request(case)), "json")
    if case.starts_in_reasoning:
        yield "The prompt ends inside reasoning."
    yield "## Model output"
    yield block(wire_text(case))
    yield f"Above, {prose(LEGEND)}. The finish reason is `{case.finish}`. The exact chunks are:"
    yield block(printable_json(case.chunks, indent=2), "json")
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
    if isinstance(finding.expected, Acceptance):
        yield (
            "Build the structural tag for the request, and compile it with XGrammar's "
            "`GrammarCompiler.compile_structural_tag`. The grammar accepts the output if "
            "`GrammarMatcher.accept_string` takes it and the stop token may follow."
        )
    command = replay(finding, None, EngineOptions())
    yield markdown.folded("With callfuzz, which found it", block(command, "sh"))


def _request(case: Case) -> JsonObject:
    """In the shape of a chat completion request."""
    choice = case.tool_choice
    named = isinstance(choice, Named) and {"type": "function", "function": {"name": choice.name}}
    functions = (tool.to_json() | ({"strict": True} if tool.strict else {}) for tool in case.tools)
    return {
        "tools": [{"type": "function", "function": function} for function in functions],
        "tool_choice": named or choice,
        "parallel_tool_calls": case.parallel_tool_calls,
    }


def _one_line_each(members: JsonObject) -> str:
    lines = (f'  "{key}": {printable_json(value)}' for key, value in members.items())
    return "{\n" + ",\n".join(lines) + "\n}"
