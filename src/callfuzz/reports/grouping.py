"""One fault is shown once, however many families and targets it was seen on."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeVar

from callfuzz import exact_json
from callfuzz.finding import Finding
from callfuzz.ranking.examples import example_of
from callfuzz.ranking.order import ALL, Scope, rank_of
from callfuzz.reports.words import in_words
from callfuzz.result import Acceptance, Failure, Outcome, Result, same_outcome
from callfuzz.visible import safe, visible

K = TypeVar("K")
V = TypeVar("V")


def grouped(pairs: Iterable[tuple[K, V]]) -> dict[K, list[V]]:
    """The values by their key, all in the order given."""
    found: dict[K, list[V]] = {}
    for key, value in pairs:
        found.setdefault(key, []).append(value)
    return found


@dataclass(frozen=True)
class Group:
    # The corpus entry's id, or else the cause.
    name: str
    # The one to show comes first.
    findings: tuple[Finding, ...]

    @property
    def lead(self) -> Finding:
        return self.findings[0]

    def example(self) -> Finding | None:
        """The most harmful realistic case, on one of its own families and targets if it can."""
        if own := [finding for finding in self.findings if finding.example]:
            return min(own, key=lambda finding: rank_of(finding, ALL).key()).example
        by_family = self.places()
        seen = Scope(tuple(by_family), tuple({t for found in by_family.values() for t in found}))
        fault, family = self.lead.fault, self.lead.case.family
        return example_of(fault, seen, ALL, family=family) if fault else None

    def places(self) -> dict[str, list[str]]:
        """Targets, by family."""
        places = grouped((finding.case.family, finding.target) for finding in self.findings)
        return {family: sorted(set(targets)) for family, targets in places.items()}

    def where(self, longest: int = 250) -> str:
        return in_words(self.places(), longest)


def groups(findings: Iterable[Finding]) -> list[Group]:
    """In the order of each one's first finding."""

    def clearest(finding: Finding) -> tuple[bool, bool, int]:
        return bool(finding.note), bool(finding.labels), len(finding.case.text)

    by_fault = grouped((finding.fault_key(), finding) for finding in findings)
    return [Group(key[0], tuple(sorted(found, key=clearest))) for key, found in by_fault.items()]


def alike_results(results: Mapping[str, Outcome]) -> list[tuple[list[str], Outcome]]:
    """Each distinct result once, with the targets that return it."""
    rows: list[tuple[list[str], Outcome]] = []
    for target, outcome in results.items():
        row = next((row for row in rows if same_outcome(row[1], outcome)), None)
        if row:
            row[0].append(target)
        else:
            rows.append(([target], outcome))
    return rows


def in_one_line(outcome: Outcome) -> str:
    """Safe to show, with whitespace visible."""
    if isinstance(outcome, Failure):
        return f"{outcome.kind}: {safe(outcome.error, keep=' ')}"
    if isinstance(outcome, Acceptance):
        return "accepts" if outcome.accepts else "dead end" if outcome.dead_end else "rejects"
    prose = {"reasoning": outcome.reasoning, "content": outcome.content}
    parts = [f'{name} "{visible(text)}"' for name, text in prose.items() if text]
    parts += [f"{visible(call.name)}({_arguments(call.arguments)})" for call in outcome.calls]
    line = "  ".join([*parts, *outcome.delta_errors]) or "nothing"
    return "  ".join([line, *_from_a_server(outcome)])


def _from_a_server(result: Result) -> Iterator[str]:
    if result.protocol_errors or result.unstreamed:
        yield safe(" ".join([f"finish_reason {result.finish_reason}", *result.protocol_errors]))
    if result.unstreamed:
        yield f"[unstreamed: {in_one_line(result.unstreamed)}]"
    if result.written:
        yield f"[under the server's grammar, the model wrote {visible(result.written)}]"


def _arguments(text: str) -> str:
    try:
        text = exact_json.dumps(exact_json.loads(text), compact=True)
    except ValueError:
        return visible(text)
    return safe(text.replace("·", "\\u00b7"), keep="")


def program() -> str:
    """How the user calls callfuzz. A wrapper script says so in this variable."""
    return os.environ.get("CALLFUZZ_COMMAND", "callfuzz")
