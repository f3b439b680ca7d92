"""Findings in a terminal. Fuzzed text only ever goes in as escaped `Text`, never as markup."""

from collections.abc import Mapping

from rich.console import Console
from rich.text import Text

from callfuzz import exact_json
from callfuzz.case import Case, Named
from callfuzz.finding import Finding
from callfuzz.reports import realistic
from callfuzz.reports.evidence import CHUNKING, DIFFERS_WHEN_STREAMED
from callfuzz.reports.grouping import Group, alike_results, in_one_line
from callfuzz.reports.wire import wire_pieces
from callfuzz.reports.words import LABEL_WIDTH
from callfuzz.result import Outcome
from callfuzz.visible import safe, shared_ends

# Text, and its style.
Styled = tuple[str, str]

_STYLES = {"marker": "blue", "cut": "magenta", "omitted": "dim"}
_LONGEST_LINE = 400
_MOST_LINES = 40


def console(*, errors: bool = False) -> Console:
    return Console(stderr=errors, markup=False, emoji=False, highlight=False, soft_wrap=True)


def show_line(out: Console, *parts: str | Styled) -> None:
    """Escapes every part."""
    styled = (part if isinstance(part, tuple) else (part, "") for part in parts)
    out.print(Text.assemble(*((safe(text), style) for text, style in styled)))


def row(out: Console, label: str, value: Text | str, style: str = "") -> None:
    text = Text(safe(value, keep=" "), style) if isinstance(value, str) else value
    if len(text) > _LONGEST_LINE and label != "replay":
        text = text[:_LONGEST_LINE] + "…"
    out.print(Text.assemble((f"  {label:<{LABEL_WIDTH}}", "dim"), text))


def show_case(out: Console, case: Case, *, tools: bool = True) -> None:
    for index, tool in enumerate(case.tools[:5] if tools else ()):
        schema = exact_json.dumps(tool.parameters, compact=True) if tool.parameters else ""
        strictness = "" if tool.strict else " (not strict)"
        row(out, "" if index else "tools", f"{tool.name} {schema}{strictness}")
    if settings := _settings(case):
        row(out, "request", settings)
    lines = _wire_lines(case)
    for index, line in enumerate(lines[:_MOST_LINES]):
        row(out, "" if index else "output", line)
    if len(lines) > _MOST_LINES:
        row(out, "", f"… and {len(lines) - _MOST_LINES} more lines")


def show_results(
    out: Console,
    expected: Outcome | None,
    results: Mapping[str, Outcome],
    wrong: set[str],
    property_: str = "",
) -> None:
    """Underlines where each wrong result parts from the expected one."""
    right = in_one_line(expected) if expected else ""
    if expected and property_ == CHUNKING:
        row(out, "whole", Text(right))
    elif expected:
        row(out, "expected", Text(right, "green"))
    for index, (targets, outcome) in enumerate(alike_results(results)):
        line = Text(in_one_line(outcome))
        if wrong.intersection(targets):
            head, tail = shared_ends(right, line.plain)
            line.stylize("red")
            line.stylize("bold underline", head, len(line) - tail)
        names = Text(f"  ← {safe(', '.join(targets))}", "dim")
        row(out, "" if index else "got", line[: _LONGEST_LINE - 100] + names)
    if property_ == CHUNKING:
        row(out, "note", DIFFERS_WHEN_STREAMED)


def show_example(out: Console, example: Finding) -> None:
    row(out, "realistic", realistic.impact(example), "bold")
    if realistic.needs_its_text(example):
        show_case(out, example.case.whole, tools=False)
    expected, observed = realistic.essentials(example)
    show_results(out, expected, {example.target: observed}, {example.target})


def show_group(out: Console, group: Group, explanation: str = "", command: str = "") -> None:
    finding = group.lead
    labels = "".join(f"  [{label}]" for label in finding.labels)
    show_line(out, badge(finding), (finding.signature(), "bold"), (labels, "dim"))
    show_line(out, f"  {finding.summary}")
    if finding.fault:
        row(out, "fault", f"{finding.fault}: {explanation}" if explanation else finding.fault)
    if finding.note:
        row(out, "note", finding.note)
    show_case(out, finding.case)
    wrong = {other.target for other in group.findings if other.case.family == finding.case.family}
    results = finding.results or {finding.target: finding.observed}
    show_results(out, finding.expected, results, wrong, finding.property)
    if finding.admitted_by and finding.target not in finding.admitted_by:
        row(out, "admitted", "by " + ", ".join(finding.admitted_by))
    if len(group.findings) > 1:
        row(out, "seen on", group.where())
    row(out, "engines", ", ".join(dict.fromkeys(finding.engines.values())))
    if example := group.example():
        show_example(out, example)
    if command:
        row(out, "replay", command, "cyan")
    out.print()


def badge(finding: Finding) -> Styled:
    if finding.is_new():
        return "NEW    ", "bold red"
    return "KNOWN  " if finding.fault else "NOTE   ", "yellow"


def _settings(case: Case) -> str:
    choice = case.tool_choice
    settings = {
        f"tool_choice {choice.name if isinstance(choice, Named) else choice}": choice != "auto",
        "parallel calls off": not case.parallel_tool_calls,
        "starts in reasoning": case.starts_in_reasoning,
        "cut off by the token limit": case.finish == "length",
        f"{case.tokenization} tokens": case.tokenization != "canonical",
    }
    return ", ".join(setting for setting, applies in settings.items() if applies)


def _wire_lines(case: Case) -> list[Text]:
    lines = [Text()]
    for piece in wire_pieces(case):
        if piece.kind == "break":
            lines.append(Text())
        else:
            lines[-1].append(piece.text, _STYLES.get(piece.kind, ""))
    return lines
