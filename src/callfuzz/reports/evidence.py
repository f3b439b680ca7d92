"""What a written report says of one finding, whatever its format."""

import json
import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, TypeAlias

from callfuzz import exact_json
from callfuzz.case import Case
from callfuzz.exact_json import Json, JsonObject
from callfuzz.finding import DELIBERATE, SPLIT_TOKEN, UNCONSTRAINED, Finding
from callfuzz.properties import DIVERGENCE
from callfuzz.reports.grouping import alike_results, program
from callfuzz.result import Acceptance, Outcome, same_outcome
from callfuzz.runner.unidentified import UNIDENTIFIED
from callfuzz.targets.options import EngineOptions
from callfuzz.targets.registry import options_for
from callfuzz.triage.judge import mismatches_as_saved

# `allowed` differs from what was expected, in a way that no property forbids.
Mark: TypeAlias = Literal["wrong", "allowed", "right"]
SIGNS: dict[Mark, str] = {"wrong": "✕", "allowed": "~", "right": "✓"}

CHUNKING = "chunking"
DIFFERS_WHEN_STREAMED = (
    "The result differs when streamed. What the engine returns for the whole text is only its "
    "own answer, and may be wrong too."
)

_LONGEST_INLINE_CASE = 4000
_CAVEATS = {
    DELIBERATE: "The engine's makers say that they mean this behaviour.",
    UNCONSTRAINED: "No grammar admits this text, so only unconstrained decoding produces it.",
    UNIDENTIFIED: "The run had no time left to shrink it. No known fault could be its cause.",
    SPLIT_TOKEN: "It needs a chunk to end inside one token, which a server never does.",
}


@dataclass(frozen=True)
class Row:
    """The targets that return one result, and are judged alike for it."""

    targets: list[str]
    outcome: Outcome
    mark: Mark


def mark_of(finding: Finding, target: str) -> Mark:
    """How any target in the finding's results fares on its case."""
    if finding.property == DIVERGENCE:
        return "allowed"
    if target == finding.target:
        return "wrong"
    case, outcome = finding.case, finding.results[target]
    if same_outcome(outcome, finding.expected):
        return "allowed" if finding.property == CHUNKING else "right"
    as_given = finding.expected if isinstance(finding.expected, Acceptance) else outcome
    return "wrong" if mismatches_as_saved(case, target, outcome, as_given) else "allowed"


def result_rows(finding: Finding) -> list[Row]:
    """The wrong ones first."""
    results = finding.results or {finding.target: finding.observed}
    marks = {target: mark_of(finding, target) for target in sorted(results)}
    return [
        Row(targets, outcome, mark)
        for mark in SIGNS
        for targets, outcome in alike_results({t: results[t] for t in marks if marks[t] == mark})
    ]


def expected_label(finding: Finding) -> str:
    """Under `chunking` no result is known to be right, so none is called expected."""
    return "Whole" if finding.property == CHUNKING else "Expected"


def caveats(finding: Finding) -> list[str]:
    unshrunk = "" if finding.shrunk else "A smaller case may show the same fault."
    labels = (_CAVEATS.get(label, label) for label in finding.labels)
    streamed = DIFFERS_WHEN_STREAMED if finding.property == CHUNKING else ""
    return [sentence for sentence in (streamed, finding.note, *labels, unshrunk) if sentence]


def request_lines(case: Case) -> list[str]:
    """Each tool, then each setting that is not the default."""
    usual = Case(case.family, case.tools, case.chunks).to_json()
    settings = {key: value for key, value in case.to_json().items() if usual.get(key) != value}
    tools = [
        f"{tool.name} {printable_json(tool.parameters)}{'' if tool.strict else ' (not strict)'}"
        for tool in case.tools
    ]
    return [*tools, *(f"{key}: {printable_json(value)}" for key, value in settings.items())]


def printable_json(value: Json, indent: int | None = None) -> str:
    """JSON that is safe to show, and still reads back as the same value."""
    text = exact_json.dumps(value, indent=indent)
    if text.isprintable():
        return text
    # In JSON text, a newline can only be layout.
    return "".join(c if c.isprintable() or c == "\n" else json.dumps(c)[1:-1] for c in text)


def one_line_each(members: JsonObject) -> str:
    lines = (f'  "{key}": {printable_json(value)}' for key, value in members.items())
    return "{\n" + ",\n".join(lines) + "\n}"


def replay(finding: Finding, folder: Path | None, options: EngineOptions) -> str:
    """Where no folder holds the finding's file, the command carries the case itself."""
    case = exact_json.dumps(finding.case.to_json(), compact=True, ascii_only=True)
    if finding.property == DIVERGENCE:  # It is between stacks that are under test by default.
        options, is_inline = replace(options, targets=()), True
    else:
        options = options_for(finding.target, options)
        is_inline = not folder and len(case) <= _LONGEST_INLINE_CASE
    file = "-" if is_inline else str((folder or Path()) / finding.file_name())
    command = f"{program()} {shlex.join(['check', file, *options.flags()])}"
    return f"printf %s {shlex.quote(case)} | {command}" if is_inline else command
