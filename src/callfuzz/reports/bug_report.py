"""A finding as a bug report in Markdown, for a maintainer who does not have callfuzz."""

from collections.abc import Iterator
from dataclasses import replace

from callfuzz.corpus.entry import Entry
from callfuzz.errors import UsageError
from callfuzz.exact_json import JsonObject
from callfuzz.finding import Finding
from callfuzz.oracles.arguments import parse_arguments
from callfuzz.properties import DIVERGENCE
from callfuzz.ranking.examples import example_of
from callfuzz.ranking.order import Scope
from callfuzz.reports import evidence, markdown, realistic
from callfuzz.reports.catalogue import Listed
from callfuzz.reports.engine_script import engine_script
from callfuzz.reports.evidence import CHUNKING, caveats, printable_json, request_lines
from callfuzz.reports.grouping import in_one_line
from callfuzz.reports.llama_cpp_program import llama_cpp_program
from callfuzz.reports.markdown import block, code, codes, prose, sentence
from callfuzz.reports.rust_test import rust_test
from callfuzz.reports.wire import LEGEND, wire_text
from callfuzz.reports.words import counted, in_words
from callfuzz.result import Acceptance, Outcome, Result
from callfuzz.targets.dynamo.engine import DYNAMO
from callfuzz.targets.dynamo_server.engine import TOOL_NAME
from callfuzz.targets.options import EngineOptions
from callfuzz.targets.python_engines.engine import PythonEngine
from callfuzz.targets.python_engines.profile import tool_fields
from callfuzz.targets.registry import BUILT_IN, ENGINE_OF, engine_name
from callfuzz.targets.servers.requests import as_sent
from callfuzz.visible import safe

_REPRODUCERS = (
    (rust_test, "rust", "A Rust test that fails until this is fixed"),
    (engine_script, "python", "A script that calls the engine's own API"),
    (llama_cpp_program, "cpp", "A program that calls llama.cpp's own parser"),
)
_KINDS = {False: "The parser", True: "The grammar"}
_LABELS = {DIVERGENCE: ("v1", "v2"), CHUNKING: ("For the whole text", "When streamed")}


def bug_report(finding: Finding, entry: Entry | None = None) -> str:
    """`entry` is the corpus entry that explains the finding."""
    family, target = finding.case.family, finding.target
    near = Scope((family,), (target,)), Scope((), (target,))
    example = finding.example or (example_of(entry.id, *near) if entry else None)
    if entry and finding.note == entry.summary:
        finding = replace(finding, note="")
    return markdown.document(
        [
            f"# {_title(finding, entry)}",
            *_problem(finding, entry),
            *(_realistic(example) if example else ()),
            *_smallest(finding),
            *_steps(finding),
        ]
    )


def _title(finding: Finding, entry: Entry | None) -> str:
    if entry and entry.title:
        return sentence(entry.title)
    where = f"{prose(finding.case.family)} on {prose(finding.target)}"
    if finding.property == CHUNKING:
        return f"{where}: the result differs when streamed"
    return f"{where}: {code((finding.example or finding).summary)}"


def _problem(finding: Finding, entry: Entry | None) -> Iterator[str]:
    family, release = finding.case.family, finding.engines.get(finding.target)
    about = BUILT_IN.get(finding.target)
    subject = (about.entry_point or _KINDS[about.is_grammar]) if about else code(finding.target)
    if finding.property != DIVERGENCE:
        engine = f" in {code(release)}" if release else ""
        does = "depends on the chunks of" if finding.property == CHUNKING else "is wrong on"
        yield f"{subject}{engine} {does} the {code(family)} output below."
    if entry:
        yield "\n".join(f"- **{label}:** {text}" for label, text in _facts(entry).items() if text)
    if finding.admitted_by and not isinstance(finding.expected, Acceptance):
        yield (
            "Constrained decoding does not prevent it: the text is admitted by "
            f"{codes(finding.admitted_by)}."
        )
    yield " ".join(map(sentence, caveats(finding)))


def _facts(entry: Entry) -> dict[str, str]:
    places = Listed(entry).places
    served = "it shows " + entry.served if entry.served not in ("", "no") else ""
    return {
        "Cause": sentence(entry.summary),
        "Seen on": prose(in_words(places)),
        "On a real server": "it does not show" if entry.served == "no" else prose(served),
        "Said to be meant": sentence(entry.citation),
        "Earlier reports": ", ".join(map(markdown.link, entry.upstream or ()))
        or "none was found" * (entry.upstream is not None),
    }


def _realistic(example: Finding) -> Iterator[str]:
    case = example.case
    yield "## A realistic case"
    share = f" It spoils {example.reach or 0:.0%} of callfuzz's fixed set of everyday cases."
    yield f"On {code(case.family)}, {realistic.effect(example)}.{share if example.reach else ''}"
    yield block("\n".join(request_lines(case)))
    yield f"The model writes this, in {counted(len(case.chunks), 'chunk')}:"
    yield block(case.text)
    expected, observed = (_as_lines(outcome) for outcome in realistic.essentials(example))
    lines = [*(f"- {line}" for line in expected), *(f"+ {line}" for line in observed)]
    if example.property == CHUNKING:
        yield "What arrives for the whole text (`-`), and when streamed (`+`):"
    else:
        yield "What should arrive (`-`), and what does (`+`):"
    yield block("\n".join(lines), "diff")


def _as_lines(outcome: Outcome) -> list[str]:
    if not isinstance(outcome, Result):
        return [in_one_line(outcome)]
    prose_ = {"reasoning": outcome.reasoning, "content": outcome.content}
    lines = [f"{name}: {printable_json(text)}" for name, text in prose_.items() if text]
    for call in outcome.calls:
        arguments = parse_arguments(call.arguments)
        shown = printable_json(call.arguments if arguments is None else arguments)
        lines.append(f"{safe(call.name, keep='')}({shown})")
    return lines or ["no call and no text"]


def _smallest(finding: Finding) -> Iterator[str]:
    yield "## The smallest case" if finding.shrunk else "## The case"
    yield code(finding.summary)
    yield from _input(finding)
    yield from _results(finding)


def _input(finding: Finding) -> Iterator[str]:
    case = finding.case
    yield "### Request"
    yield block(evidence.one_line_each(_request(finding)), "json")
    odd = [tool.name for tool in case.tools if not TOOL_NAME.fullmatch(tool.name)]
    if odd and engine_name(finding.target) == DYNAMO.name:
        yield f"Dynamo's server refuses the name {codes(odd)}, so only the crate shows this."
    if case.starts_in_reasoning:
        yield "The prompt ends inside reasoning."
    yield "### Model output"
    yield block(wire_text(case))
    yield f"Above, {prose(LEGEND)}. The finish reason is `{case.finish}`. The exact chunks are:"
    yield block(printable_json(case.chunks, indent=2), "json")
    if isinstance(finding.observed, Result) and finding.observed.written:
        yield "The server's grammar rules that text out, so the model writes the turn like this:"
        yield block(printable_json(finding.observed.written), "json")
    if case.tokenization != "canonical":
        yield f"Their tokenization is `{case.tokenization}`, as the script below shows."


def _results(finding: Finding) -> Iterator[str]:
    labels = _LABELS.get(finding.property, ("Expected", "Observed"))
    for label, outcome in zip(labels, (finding.expected, finding.observed), strict=True):
        yield f"### {label}"
        yield block(evidence.one_line_each(outcome.to_json()), "json")
    if len(finding.results) > 1:
        yield "### The same case on every target"
        yield markdown.results_table(finding)
        yield f"Versions: {codes(dict.fromkeys(finding.engines.values()))}."
    if passing := finding.nearest_passing:
        yield "### The nearest case that passes"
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
    command = evidence.replay(finding, None, EngineOptions())
    yield markdown.folded("With callfuzz, which found it", block(command, "sh"))


def _request(finding: Finding) -> JsonObject:
    """A chat completion request that the target's server takes."""
    engine = ENGINE_OF.get(finding.target)
    omit_strict = not isinstance(engine, PythonEngine) or engine.omit_strict
    conversation = {"model": "MODEL", "messages": [{"role": "user", "content": "Hello"}]}
    return conversation | tool_fields(as_sent(finding.case, omit_strict=omit_strict))
