"""Measures the patterns of corpus entries on the engines."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from callfuzz.corpus.entry import Entry
from callfuzz.corpus.pattern import Pattern, Place
from callfuzz.formats import FAMILIES
from callfuzz.triage.judge import Judge
from callfuzz.triage.matching.joining import joined, merged, with_ways_of
from callfuzz.triage.matching.seeds import Seed, Seeds
from callfuzz.triage.matching.ways import is_a_hang
from callfuzz.triage.matching.widening import widen
from callfuzz.triage.matching.witnesses import explains, written_in

_FORMATS_OF_SHARED_CODE = 4


def is_shared(families: Iterable[str]) -> bool:
    """Whether a fault that is filed on these lies in code that all formats share."""
    readers = {FAMILIES[family].reader for family in families if family in FAMILIES}
    return len(readers) >= _FORMATS_OF_SHARED_CODE


def measured(
    entries: Sequence[Entry], others: Sequence[Entry], judge: Judge, *, anew: bool = False
) -> Iterator[Entry]:
    """Each entry, with a pattern for each of its cases on the selected targets.

    Those that it has are kept, unless they are measured `anew`. `others` are the other faults.
    """
    corpus = [entry for entry in (*entries, *others) if not entry.suite]
    measurer = _Measurer(corpus, entries if anew else (), judge)
    # What is filed comes first, so that no entry spreads to a place where another is at home.
    for entry in entries:
        measurer.measure_filed(entry, entry.open_on() if anew else entry.pinned_on(is_open=True))
    for entry in entries:
        measurer.spread(entry)
        yield replace(entry, patterns=measurer.patterns_of(entry))


class _Measurer:
    def __init__(self, corpus: Sequence[Entry], anew: Sequence[Entry], judge: Judge) -> None:
        self._judge, self._targets = judge, judge.engines.selected
        self._seeds = Seeds(corpus, judge)
        self._patterns: dict[Place, dict[str, list[Pattern]]] = defaultdict(
            lambda: defaultdict(list)
        )
        # By entry, the seeds that have needed a pattern of their own.
        self._used: dict[str, list[Seed]] = defaultdict(list)
        ids = {entry.id for entry in anew}
        for entry in (entry for entry in corpus if entry.id not in ids):
            for pattern in entry.open_patterns():
                for place in pattern.places:
                    self._patterns[place][entry.id].append(
                        replace(pattern, places=frozenset([place]))
                    )

    def measure_filed(self, entry: Entry, where: set[Place]) -> None:
        places = [place for place in sorted(where) if self._serves(*place)]
        own = [s for place in places for s in self._seeds.on(place) if s.entry_id == entry.id]
        evidence = [*entry.patterns, *(seed.outline.pattern for seed in own)]
        # The simplest case first, since its pattern may explain the others.
        for seed in sorted(own, key=self._complexity):
            if not any(self._seeds.takes(p, seed) for p in self._patterns[seed.place][entry.id]):
                self._measure(self._seeds.told_apart(seed), evidence)

    def spread(self, entry: Entry) -> None:
        """Adds each other place where a case of the entry fails alike, and for the same reason."""
        distinct = {(s.example, s.outline.mismatch.kind()): s for s in self._used[entry.id]}
        evidence = [*entry.patterns, *self._found(entry)]
        for seed in (seed for seed in distinct.values() if not is_a_hang(seed.outline.mismatch)):
            for place in self._near(entry, seed):
                if carried := self._carried(seed, *place):
                    self._measure(carried, evidence)

    def patterns_of(self, entry: Entry) -> tuple[Pattern, ...]:
        elsewhere = (
            replace(
                p, places=frozenset(place for place in p.places if place[1] not in self._targets)
            )
            for p in entry.open_patterns()
        )
        patterns = [pattern for pattern in elsewhere if pattern.places]
        evidence = [*patterns, *self._found(entry)]
        for place in sorted(place for place in self._patterns if place[1] in self._targets):
            patterns += self._joined(entry.id, place, evidence)
        return merged(patterns, self._judge)

    def _joined(self, entry_id: str, place: Place, evidence: Sequence[Pattern]) -> list[Pattern]:
        """Fewer needs can explain less, of a case from which nothing can be taken out."""
        own, takes = self._patterns[place][entry_id], self._seeds.takes
        fewer = joined(own, evidence, partial(self._seeds.taken, entry_id, place))
        changed = [pattern for pattern in own if pattern not in fewer]
        seeds = (s for s in self._seeds.on(place) if s.entry_id == entry_id) if changed else ()
        lost = [seed for seed in seeds if not any(takes(pattern, seed) for pattern in fewer)]
        return fewer + [pattern for pattern in changed if any(takes(pattern, s) for s in lost)]

    def _complexity(self, seed: Seed) -> tuple[int, bool, int]:
        """A case that a grammar admits makes the better example."""
        case, needs = seed.outline.case, seed.outline.pattern.needs
        is_admitted = not needs or self._judge.admitted([case]).get(case, True)
        return len(needs), not is_admitted, len(case.text)

    def _found(self, entry: Entry) -> list[Pattern]:
        return [pattern for by_id in self._patterns.values() for pattern in by_id[entry.id]]

    def _measure(self, seed: Seed, evidence: Sequence[Pattern]) -> None:
        allowed = partial(self._seeds.allows, seed.entry_id, seed.place, seed.outline.pattern)
        start = with_ways_of(evidence, seed.outline.pattern, allowed)
        wide = widen(replace(seed.outline, pattern=start), seed.target, self._judge, allowed)
        placed = replace(wide, places=frozenset([seed.place]), examples=(seed.example,))
        self._patterns[seed.place][seed.entry_id].append(placed)
        self._used[seed.entry_id].append(seed)

    def _serves(self, family: str, target: str) -> bool:
        return family in FAMILIES and target in self._judge.engines.serving(family)

    def _near(self, entry: Entry, seed: Seed) -> Iterator[Place]:
        """Another engine's or format's code is another fault, unless the entry has joined them."""
        engines, places = self._judge.engines, entry.open_on()
        readers = {FAMILIES[family].reader for family, _ in places if family in FAMILIES}
        everywhere = is_shared(family for family, _ in places)
        families = [f.name for f in FAMILIES.values() if everywhere or f.reader in readers]
        own, filed = engines.targets[seed.target].about, {target for _, target in places}
        for target in self._targets:
            about = engines.targets[target].about
            if (
                about.engine == own.engine or target in filed
            ) and about.is_grammar == own.is_grammar:
                yield from ((family, target) for family in families if self._serves(family, target))

    def _carried(self, seed: Seed, family: str, target: str) -> Seed | None:
        """The seed on another place, if it fails there, and nothing explains that yet."""
        case, was = written_in(seed.example, family), seed.outline
        found = self._judge.mismatches(case, target) if case else []
        mismatch = next((m for m in found if m.kind() == was.mismatch.kind()), None)
        patterns = (p for own in self._patterns[family, target].values() for p in own)
        if not (case and mismatch) or any(
            explains(p, case, target, mismatch, self._judge) for p in patterns
        ):
            return None
        new = self._seeds.carried(seed, family, target)
        return (
            new
            if new and not self._seeds.taken(new.entry_id, new.place, None, was.pattern)
            else None
        )
