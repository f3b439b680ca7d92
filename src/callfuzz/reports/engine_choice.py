"""For people who choose an engine: the share of everyday calls that arrive intact, by family."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from callfuzz.formats import FAMILIES
from callfuzz.ranking.harm import HARMS
from callfuzz.ranking.measurements import UNFILED, Hit, Pair, shipped
from callfuzz.ranking.order import damage
from callfuzz.reports.across_engines import in_order
from callfuzz.reports.words import counted
from callfuzz.targets.registry import BUILT_IN, engine_name

_FAIR_SHARE = 0.95


@dataclass(frozen=True)
class Line:
    """One fault of a cell."""

    # Empty for failures that no entry explains.
    id: str
    title: str
    effect: str
    target: str


@dataclass(frozen=True)
class Cell:
    pair: Pair

    @property
    def anchor(self) -> str:
        return f"{self.pair.family}-on-{self.pair.target}"

    @property
    def text(self) -> str:
        pair = self.pair
        share = f"{pair.intact / pair.counted:.0%}" if pair.counted else "none"
        return share + "*" * (pair.counted < pair.calls)

    @property
    def grade(self) -> str:
        pair = self.pair
        if pair.intact == pair.calls:
            return "good"
        return "fair" if round(pair.intact / (pair.counted or 1), 2) >= _FAIR_SHARE else "poor"

    @cached_property
    def faults(self) -> list[Line]:
        """Worst first. If calls never reached the parser, those of the engine's grammar too."""
        family, target = self.pair.family, self.pair.target
        is_gated = self.pair.blocked or self.pair.counted < self.pair.calls
        pairs = [
            pair
            for pair in (shipped().pairs if is_gated else ())
            if (pair.family, engine_name(pair.target)) == (family, engine_name(target))
            and BUILT_IN[pair.target].is_grammar
        ]
        hits = [(hit, pair) for pair in (self.pair, *pairs) for hit in pair.hits if hit.spoiled]
        hits.sort(key=lambda found: damage(found[0]), reverse=True)
        return [_line(hit, pair.target) for hit, pair in hits]

    def notes(self) -> Iterator[str]:
        pair = self.pair
        if pair.counted < pair.calls:
            yield (
                f"Not counted: {counted(pair.calls - pair.counted, 'call')} that the engine does "
                "not take as the chat template spells them."
            )
        if pair.ambiguous:
            yield (
                f"In {counted(pair.ambiguous, 'call')} the format lets a value be read in two "
                "ways, such as null or its name, and the parser takes the one that was not meant."
            )
        if pair.note:
            yield pair.note

    @property
    def has_details(self) -> bool:
        return bool(self.faults) or self.pair.intact < self.pair.calls


def _line(hit: Hit, target: str) -> Line:
    filed = shipped().faults.get(hit.fault)
    title = "Failures that no entry explains yet" if hit.fault == UNFILED else filed and filed.title
    effect = f"{counted(hit.spoiled, 'case')}: {HARMS[hit.harm]}"
    return Line(hit.fault, title or "", effect, target)


@dataclass(frozen=True)
class Table:
    targets: list[str]
    # By family and target.
    rows: dict[str, dict[str, Cell]]

    def releases(self) -> list[str]:
        return list(dict.fromkeys(shipped().releases[target] for target in self.targets))


def table() -> Table:
    rows: dict[str, dict[str, Cell]] = {family: {} for family in FAMILIES}
    for pair in shipped().pairs:
        if not BUILT_IN[pair.target].is_grammar:
            rows[pair.family][pair.target] = Cell(pair)
    targets = in_order(target for cells in rows.values() for target in cells)
    return Table(targets, {family: cells for family, cells in rows.items() if cells})
