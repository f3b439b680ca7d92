"""The corpus's faults, worst first, each with its realistic case and its smallest."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from callfuzz.corpus.entry import Entry
from callfuzz.errors import UsageError
from callfuzz.exact_json import JsonObject
from callfuzz.finding import Finding
from callfuzz.ranking.examples import example_of
from callfuzz.ranking.harm import HARMS
from callfuzz.ranking.order import (
    ALL,
    BY_DESIGN,
    EXOTIC,
    Rank,
    Scope,
    measured_rank,
    rank_of,
)
from callfuzz.reports.grouping import grouped
from callfuzz.runner.regression.pinned import open_pins, pinned_finding
from callfuzz.targets.registry import BUILT_IN


@dataclass(frozen=True)
class Listed:
    entry: Entry
    scope: Scope = ALL

    @cached_property
    def rank(self) -> Rank:
        entry = self.entry
        if self.places and (measured := measured_rank(entry.id, entry.deliberate, self.scope)):
            return measured
        if self.best_pin:
            return rank_of(self.best_pin[1], self.scope)
        return Rank(BY_DESIGN if entry.deliberate else EXOTIC, [*HARMS][-1], 0, name=entry.id)

    @property
    def title(self) -> str:
        return self.entry.title or self.entry.summary

    @cached_property
    def places(self) -> dict[str, list[str]]:
        """By family, the targets on which it is open."""
        return grouped(place for place in sorted(self.entry.open_on()) if self.scope.holds(*place))

    @cached_property
    def best_pin(self) -> tuple[int, Finding] | None:
        """The number and finding of the open pin where it is worst, on a parser alone."""

        def merit(index: int) -> tuple[object, ...]:
            family, target = pins[index][0].case.family, pins[index][1]
            here = measured_rank(self.entry.id, False, Scope((family,), (target,)))
            is_slow = target in BUILT_IN and BUILT_IN[target].is_slow
            # A family that has it on one target alone may owe that to how callfuzz drives it.
            is_alone = len(self.places.get(family, ())) < 2
            is_odd = not pins[index][0].case.text.isascii()
            rank = here.key() if here else ()
            return not self.scope.holds(family, target), rank, is_slow, is_alone, is_odd

        pins = open_pins(self.entry)
        for index in sorted(range(len(pins)), key=merit):
            with suppress(UsageError):  # An older corpus may pin what is no longer held wrong.
                return index + 1, pinned_finding(self.entry, *pins[index])
        return None

    @cached_property
    def example(self) -> Finding | None:
        family = self.best_pin[1].case.family if self.best_pin else ""
        return example_of(self.entry.id, self.scope, family=family) if self.places else None

    def to_json(self) -> JsonObject:
        entry, rank = self.entry, self.rank
        shown = self.example or (self.best_pin[1] if self.best_pin else entry.cases[0])
        return {
            "id": entry.id,
            "aliases": list(entry.aliases),
            "title": entry.title,
            "summary": entry.summary,
            "tier": rank.tier,
            "harm": rank.harm,
            "reach": rank.reach or 0,
            "measured": rank.reach is not None,
            "served": entry.served or None,
            "open_on": self.places,
            "example": shown.case.to_json(),
            "upstream": list(entry.upstream or ()),
            "looked_up": entry.upstream is not None,
            "citation": entry.citation,
        }


def catalogue(entries: Iterable[Entry], scope: Scope = ALL) -> list[Listed]:
    """A narrower scope leaves out the faults that are not open in it."""
    faults = (Listed(entry, scope) for entry in entries if not entry.suite)
    kept = (fault for fault in faults if fault.places or not any(scope))
    return sorted(kept, key=lambda fault: fault.rank.key())
