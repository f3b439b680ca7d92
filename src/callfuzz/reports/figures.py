"""A run in figures: the family-by-target matrix, faults over time, and what was exercised."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from callfuzz.reports.across_engines import in_order
from callfuzz.reports.overview import Overview
from callfuzz.runner.tally import Tally
from callfuzz.strategies import swarm
from callfuzz.strategies.sources import SOURCES

_PLOT = 1000
_KINDS_OF_FEATURE = {
    "Schema features": swarm.SCHEMA_FEATURES,
    "Hazards": (*swarm.TEXT_HAZARDS, *swarm.OTHER_HAZARDS),
    "Outside most grammars": swarm.RARE_FEATURES,
}


@dataclass
class Cell:
    cases: int = 0
    new: int = 0
    known: int = 0


@dataclass(frozen=True)
class Matrix:
    targets: list[str]
    # By family and target. A pair that was never tried has no cell.
    rows: dict[str, dict[str, Cell]]


@dataclass(frozen=True)
class Point:
    seconds: float
    is_new: bool
    # From the plot's top left corner, in thousandths of its width and height.
    x: int
    y: int


def matrix(overview: Overview) -> Matrix:
    rows: dict[str, dict[str, Cell]] = defaultdict(dict)
    for pair, cases in overview.record.tally.judged.items():
        family, _, target = pair.partition("/")
        rows[family][target] = Cell(cases)
    for group in overview.faults:
        for family, targets in group.places().items():
            for target in targets:
                cell = rows[family].setdefault(target, Cell())
                cell.new += group.lead.is_new()
                cell.known += not group.lead.is_new()
    columns = in_order(target for row in rows.values() for target in row)
    return Matrix(columns, dict(sorted(rows.items())))


def timeline(overview: Overview) -> list[Point]:
    """The number of faults steps up at the first sight of each."""
    sights = sorted(
        (min(finding.seconds or 0.0 for finding in group.findings), group.lead.is_new())
        for group in overview.faults
    )
    end = max([overview.record.seconds, *(seconds for seconds, _ in sights)]) or 1
    return [
        Point(seconds, is_new, round(_PLOT * seconds / end), round(_PLOT * (1 - n / len(sights))))
        for n, (seconds, is_new) in enumerate(sights, 1)
    ]


def exercised(tally: Tally) -> dict[str, dict[str, int]]:
    """By kind, the cases that had each feature. Those that no case had come last, with 0."""

    def ranked(names: Sequence[str], counts: Counter[str]) -> dict[str, int]:
        return {name: counts[name] for name in sorted(names, key=lambda name: -counts[name])}

    kinds = {kind: ranked(names, tally.features) for kind, names in _KINDS_OF_FEATURE.items()}
    return kinds | {"Sources of cases": ranked([*SOURCES, *tally.sources], tally.sources)}
