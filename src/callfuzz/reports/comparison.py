"""What a change did, in this order: broken, changed with no opinion, fixed, and there before."""

from collections.abc import Iterator
from pathlib import Path

from callfuzz.finding import Finding
from callfuzz.oracles import read
from callfuzz.reports.evidence import request_lines
from callfuzz.reports.grouping import Group, grouped, groups, in_one_line
from callfuzz.reports.overview import RunOverview
from callfuzz.reports.wire import clip, wire_text
from callfuzz.reports.words import counted, labelled, releases
from callfuzz.result import same_outcome
from callfuzz.runner.plan import Comparison
from callfuzz.runner.record import Record

IN_FULL = {"broken": 10, "changed": 4, "fixed": 0}
IN_BRIEF = 30
_MOST_LINES = 8
TITLES = {
    "broken": "Broken by you",
    "changed": "Changed by you, and neither result is more right",
    "fixed": "Fixed by you",
}


class ComparisonOverview(RunOverview):
    def __init__(self, record: Record, folder: Path | None = None) -> None:
        super().__init__(record, folder)
        # By kind of change, in the order in which they are shown.
        self.found = {
            "broken": _shrunk_first(groups(f for f in record.findings if f.change and f.is_new())),
            "changed": _by_shape(groups(f for f in record.changes if f.change == "changed")),
            "fixed": _shrunk_first(groups(f for f in record.changes if f.change == "fixed")),
        }

    def headline(self) -> str:
        if not self.record.tally.cases:
            return "No case was compared"
        counts = [f"{len(found)} {kind}" for kind, found in self.found.items() if found]
        if not counts:
            return "No difference from the base"
        return ", ".join(counts if self.found["broken"] else ["Nothing broken", *counts])

    def there_before(self) -> str:
        if not (old := [f for f in self.record.findings if f.change == "there-before"]):
            return ""
        where = counted(len({finding.case.family for finding in old}), "family", "families")
        kinds = counted(len({(f.property, f.symptom) for f in old}), "kind")
        return f"There before: {kinds} of wrong result in {where}, the same in the base."

    def scope(self) -> Iterator[str]:
        record = self.record
        comparison = record.plan.comparison or Comparison()
        head = releases({engine: record.engines.get(engine, "") for engine in comparison.engines})
        base = f"{' '.join(record.plan.against)} ({releases(comparison.engines)})"
        yield f"{self.effort()}, on {head} against {base}."
        yield in_focus(comparison)
        yield from (f"Not compared: {what}." for what in comparison.not_compared)
        yield from self.warnings()


def _shrunk_first(found: list[Group]) -> list[Group]:
    """A case that the deadline left large adds nothing beside a small one of its property."""
    small = {(f.case.family, f.target, f.property) for g in found for f in g.findings if f.shrunk}
    return [
        g
        for g in found
        if any(f.shrunk or (f.case.family, f.target, f.property) not in small for f in g.findings)
    ]


def _by_shape(found: list[Group]) -> list[Group]:
    """One group for each way to differ, led by the smallest case on the best-formed text."""
    shapes = grouped((finding.symptom, finding) for group in found for finding in group.findings)

    def clearest(finding: Finding) -> tuple[bool, bool, int]:
        return not finding.shrunk, not read(finding.case).is_whole, len(finding.case.text)

    by_shape = [Group(shape, tuple(sorted(alike, key=clearest))) for shape, alike in shapes.items()]
    return sorted(by_shape, key=lambda group: ("calls" not in group.name, clearest(group.lead)))


def in_focus(comparison: Comparison) -> str:
    if not comparison.focus:
        return ""
    targets = dict.fromkeys(target for names in comparison.focus.values() for target in names)
    return (
        f"{_some(comparison.files, 3)} differ{'s' * (len(comparison.files) == 1)}, so most "
        f"cases go to {_some([*comparison.focus], 6)} on {', '.join(targets)}."
    )


def _some(names: list[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def source_lines(finding: Finding) -> Iterator[tuple[str, str]]:
    for label, lines in (("runs", finding.changed_lines), ("may run", finding.candidate_lines)):
        shown = list(lines[:_MOST_LINES])
        if len(lines) > _MOST_LINES:
            shown.append(f"… and {len(lines) - _MOST_LINES} more")
        yield from zip([label, *[""] * _MOST_LINES], shown, strict=False)


def results(finding: Finding) -> Iterator[tuple[str, str]]:
    base = finding.base or finding.expected
    if finding.change == "broken" and not same_outcome(base, finding.expected):
        yield "expected", in_one_line(finding.expected)
    yield "base", in_one_line(base)
    yield "yours", in_one_line(finding.observed)


def gist(finding: Finding) -> str:
    return f"no longer: {finding.summary}" if finding.change == "fixed" else finding.summary


def details(finding: Finding) -> str:
    """The case, both results and the lines, as plain text."""
    request = clip("\n".join(request_lines(finding.case)))
    rows = ((label, clip(text)) for label, text in (*results(finding), *source_lines(finding)))
    return "\n\n".join([request, wire_text(finding.case), labelled(rows)])
