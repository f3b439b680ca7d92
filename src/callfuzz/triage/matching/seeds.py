"""The small failing cases from which an entry's patterns are measured."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from callfuzz.case import Case
from callfuzz.corpus.entry import Entry
from callfuzz.corpus.pattern import Pattern, Place
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.triage.judge import Judge
from callfuzz.triage.matching.needs import at_any_depth
from callfuzz.triage.matching.outline import Outline, outline
from callfuzz.triage.matching.ways import ANY_PARSE, way_of
from callfuzz.triage.matching.witnesses import explains, written_in
from callfuzz.triage.pins import own_mismatches, standing
from callfuzz.triage.variations import siblings


@dataclass(frozen=True)
class Seed:
    entry_id: str
    target: str
    outline: Outline
    # The case that it was derived from, perhaps in another family.
    example: Case
    in_full: bool = False

    @property
    def place(self) -> Place:
        return self.outline.case.family, self.target


class Seeds:
    """A case belongs to the entry that has filed it. No other entry's pattern may take it."""

    def __init__(self, entries: Sequence[Entry], judge: Judge) -> None:
        self._judge = judge
        self._on: dict[Place, list[Seed]] = {}
        self._near: dict[Place, list[Seed]] = {}
        self._filed: dict[Place, list[tuple[Entry, Case, Pattern | None]]] = defaultdict(list)
        for entry in entries:
            for saved in entry.cases:
                for target, pin in saved.pins.items():
                    if pin.is_open and not saved.slow:
                        self._filed[saved.case.family, target].append((entry, saved.case, None))
            for pattern in entry.open_patterns():
                for place in pattern.places:
                    self._filed[place] += ((entry, case, pattern) for case in pattern.examples)

    def on(self, place: Place) -> list[Seed]:
        """Of every entry. Each is confirmed on the engine."""
        if place not in self._on:
            found = {
                (s.entry_id, s.outline.case, s.outline.mismatch): s for s in self._confirmed(place)
            }
            self._on[place] = list(found.values())
        return self._on[place]

    def carried(self, seed: Seed, family: str, target: str) -> Seed | None:
        """The seed on another place, if it fails alike there and needs the same."""
        case, was = written_in(seed.example, family), seed.outline
        for mismatch in self._judge.mismatches(case, target) if case else ():
            if case and mismatch.kind() == was.mismatch.kind():
                found = self._outline(case, target, mismatch, in_full=seed.in_full)
                if found.pattern == was.pattern:
                    return replace(seed, target=target, outline=found)
        return None

    def told_apart(self, seed: Seed) -> Seed:
        """With all that its case needs, if less than that fits another entry's case too."""
        small = seed.outline
        if not self.taken(seed.entry_id, seed.place, None, small.pattern):
            return seed
        full = self._outline(small.case, seed.target, small.mismatch, in_full=True)
        return replace(seed, outline=full, in_full=True) if self.takes(full.pattern, seed) else seed

    def _claims(self, place: Place) -> list[Seed]:
        """What is filed for a family holds for the others of its format, which share its code."""
        if place not in self._near:
            family, target = place
            kin = self._judge.engines.serving
            filed = [s for f in siblings(family) if kin(f, [target]) for s in self.on((f, target))]
            distinct = {(s.entry_id, s.outline.pattern): s for s in filed if s.outline.stretches}
            own = self.on(place)
            carried = filter(None, (self.carried(seed, *place) for seed in distinct.values()))
            free = [c for c in carried if not any(self.takes(s.outline.pattern, c) for s in own)]
            self._near[place] = own + free
        return self._near[place]

    def taken(self, entry_id: str, place: Place, narrow: Pattern | None, wide: Pattern) -> set[str]:
        """The ways of other entries' cases that the wide pattern takes and the narrow leaves."""
        others = (seed for seed in self._claims(place) if seed.entry_id != entry_id)
        anew = (s for s in others if self.takes(wide, s) and not (narrow and self.takes(narrow, s)))
        return {way_of(seed.outline.mismatch) for seed in anew}

    def allows(self, entry_id: str, place: Place, narrow: Pattern, wide: Pattern) -> bool:
        if self.taken(entry_id, place, narrow, wide):
            return False
        # A text that is all that another fault needs is that fault's, at any depth and in any way.
        return not any(
            self.takes(_blurred(wide), seed) and not self.takes(_blurred(narrow), seed)
            for seed in self._claims(place)
            if seed.entry_id != entry_id and len(seed.outline.pattern.needs) <= len(wide.needs)
        )

    def takes(self, pattern: Pattern, seed: Seed) -> bool:
        case, mismatch = seed.outline.case, seed.outline.mismatch
        return explains(pattern, case, seed.target, mismatch, self._judge)

    def _confirmed(self, place: Place) -> Iterator[Seed]:
        judge, (family, target) = self._judge, place
        for entry, example, pattern in self._filed[place]:
            if not (case := written_in(example, family)):
                continue
            if pattern:
                found = judge.mismatches(case, target)
                own = [m for m in found if explains(pattern, case, target, m, judge)]
            else:
                pin = next(
                    s.pins[target] for s in entry.cases if s.case == case and target in s.pins
                )
                outcome = judge.outcome(case, target)
                holds = standing(outcome, pin, partial(judge.mismatches, case, target)) == "open"
                own = own_mismatches(judge.mismatches(case, target)) if holds else []
            outlines = [self._outline(case, target, mismatch) for mismatch in own]
            for small in (small for small in outlines if not _stands_by(small, outlines)):
                yield Seed(entry.id, target, small, example if pattern else small.case)

    def _outline(
        self, case: Case, target: str, mismatch: Mismatch, *, in_full: bool = False
    ) -> Outline:
        shows = partial(self._judge.shows, target=target, mismatch=mismatch)
        return outline(case, mismatch, shows, in_full=in_full)


def _stands_by(one: Outline, of_its_case: Sequence[Outline]) -> bool:
    """A shrunk case has its texts for its own fault. What needs none of them is another's."""
    own = max(of_its_case, key=lambda other: len(other.stretches))
    texts = {stretch.pieces for stretch in own.stretches}
    return bool(texts) and texts.isdisjoint(stretch.pieces for stretch in one.stretches)


def _blurred(pattern: Pattern) -> Pattern:
    needs = tuple(replace(need, parts=at_any_depth(need.parts)) for need in pattern.needs)
    has_text = any(need.text for need in needs)
    return replace(pattern, needs=needs, wrong=pattern.wrong | ({ANY_PARSE} if has_text else set()))
