"""The faults that are known: those of the corpus, and those that a run has met."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from callfuzz.case import Case
from callfuzz.corpus.entry import Entry, Pin
from callfuzz.corpus.pattern import Pattern, Place
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.result import Failure, Outcome
from callfuzz.triage import traits
from callfuzz.triage.faults import Fault, name_fault
from callfuzz.triage.judge import Judge
from callfuzz.triage.matching.attribution import breadth
from callfuzz.triage.matching.measuring import is_shared
from callfuzz.triage.matching.needs import anywhere, fits, needs_markup
from callfuzz.triage.matching.outline import Outline, outline
from callfuzz.triage.matching.ways import goes_wrong_as, is_loose, named, stands_apart, way_of
from callfuzz.triage.matching.witnesses import own_failure, witnesses
from callfuzz.triage.pins import Standing, own_mismatches, standing

# A line of a checkout or of Rust's own library has no version in its path, and tells nothing.
_PANIC_IN_A_RELEASE = re.compile(r"panicked at ([\w-]+-\d+\.\d+\.\d+/\S+:\d+:\d+):")


@dataclass
class Known:
    """One pattern on one family and target."""

    pattern: Pattern
    entry: Entry | None
    # The failure that it was made from, if that was in this run.
    fault: Fault | None = None
    # Set for as long as the pattern has not been widened, which waits until there is a need.
    narrow: Outline | None = None
    _routes: list[Fault] = field(default_factory=list)
    _untried: list[Case] | None = None

    @classmethod
    def of(cls, fault: Fault, judge: Judge) -> "Known":
        shows = partial(judge.shows, target=fault.target, mismatch=fault.mismatch)
        narrow = outline(fault.case, fault.mismatch, shows)
        return cls(narrow.pattern, fault.entry, fault, narrow)

    @classmethod
    def unshrunk(cls, fault: Fault) -> "Known":
        """There was no time to shrink it. Only a result that names its cause is known again."""
        wrong = [way_of(fault.mismatch)] if stands_apart(fault.mismatch) else []
        return cls(Pattern((), frozenset(wrong)), None, fault)

    def reported_for(
        self, case: Case, target: str, mismatch: Mismatch, judge: Judge
    ) -> Fault | None:
        """The small case of the same route. If none still fails as it did, no `*` holds."""
        if self.fault:
            return self.fault
        for fault in self._shown(case.family, target, judge):
            if not self.pattern.needs or all(traits.has(case, name) for name in fault.traits):
                return fault
        if self._routes:
            return self._routes[0]
        is_as_seen = goes_wrong_as(mismatch, named(self.pattern.wrong))
        return name_fault(case, target, mismatch, self.entry, shrunk=False) if is_as_seen else None

    def _shown(self, family: str, target: str, judge: Judge) -> Iterator[Fault]:
        """Each example is run once, and only if those before it have not served."""
        yield from self._routes
        if self._untried is None:
            self._untried = list(witnesses(self.pattern, family))
        while self._untried:
            wrong = own_failure(self.pattern, self._untried[0], target, judge)
            small = self._untried.pop(0)  # Not before, as the deadline may cut that short.
            if wrong:
                self._routes.append(name_fault(small, target, wrong, self.entry))
                yield self._routes[-1]


class KnownFaults:
    """The corpus's open patterns. A pin that no pattern covers gets one here, on first use."""

    def __init__(self, entries: Sequence[Entry], judge: Judge) -> None:
        self._judge = judge
        self._patterns: dict[Place, list[tuple[Entry, Pattern]]] = defaultdict(list)
        self._pins: dict[Place, list[tuple[Entry, Case, Pin]]] = defaultdict(list)
        self._known: dict[Place, list[Known]] = {}
        self._shipped_versions: set[tuple[str, str]] = set()
        self._slow: dict[Place, Entry] = {}
        self._panics: dict[str, Entry] = {}
        for entry in (entry for entry in entries if not entry.suite):
            for pattern in entry.open_patterns():
                for place in pattern.places:
                    self._patterns[place].append((entry, pattern))
            for saved in entry.cases:
                for target, pin in saved.pins.items():
                    if entry.is_shipped:
                        self._shipped_versions.add((target, pin.version))
                    if pin.is_open and saved.slow:
                        self._slow[saved.case.family, target] = entry
                    elif pin.is_open:
                        self._pins[saved.case.family, target].append((entry, saved.case, pin))
                        if site := _panic_site(pin.result):
                            self._panics[site] = entry

    def on(self, family: str, target: str) -> list[Known]:
        """The narrowest first."""
        if (place := (family, target)) not in self._known:
            known = [Known(pattern, entry) for entry, pattern in self._patterns[place]]
            known += (Known.of(fault, self._judge) for fault in self._uncovered(family, target))
            self._known[place] = sorted(known, key=lambda one: breadth(one.pattern))
        return self._known[place]

    def by_other_routes(self, small: Fault) -> list[Known]:
        """Of each shipped fault that is open here, the patterns of all its places, loosened.

        They hold for the pinned release alone: in other code, a route that was closed may have
        opened, which is a regression.
        """
        engines, family, target = self._judge.engines, small.case.family, small.target
        place = family, target
        is_pinned = (target, engines.targets[target].about.version) in self._shipped_versions
        if not is_pinned and not (engines.base and engines.base.serving(family, [target])):
            return []
        entries = {entry.id: entry for entry, _ in self._patterns[place] if entry.is_shipped}
        near = (entry for entry in entries.values() if not _needs_another_type(small, entry))
        routes = [(p, entry) for entry in near for p in entry.open_patterns() if _travels(p)]
        routes.sort(key=lambda route: (place not in route[0].places, breadth(route[0])))

        def loosened(pattern: Pattern) -> Pattern:
            # A marker that throws this very parser off does so at any depth.
            is_own = place in pattern.places and needs_markup(pattern, family)
            wrong = pattern.wrong if is_own else named(pattern.wrong)
            # Of several texts, each was measured only in the kind of part where it stood.
            is_joint = sum(bool(need.text) for need in pattern.needs) > 1
            return Pattern(tuple(anywhere(n, keys_too=is_joint) for n in pattern.needs), wrong)

        return [Known(loosened(pattern), entry) for pattern, entry in routes]

    def slow(self, family: str, target: str) -> Entry | None:
        """The entry that says that the time is superlinear here, or in code that all share."""
        filed = {f: entry for (f, other), entry in self._slow.items() if other == target}
        shared = (e for e in filed.values() if is_shared(f for f in filed if filed[f] is e))
        return filed.get(family) or next(shared, None)

    def panicking_alike(self, outcome: Outcome) -> Entry | None:
        """One line of one release panics for one fault, whichever text leads there."""
        return self._panics.get(_panic_site(outcome))

    def _uncovered(self, family: str, target: str) -> Iterable[Fault]:
        """Such a pin explains nothing unless the engine still fails as pinned."""
        for entry, case, pin in self._pins[family, target]:
            own = [pattern for other, pattern in self._patterns[family, target] if other is entry]
            for mismatch in own_mismatches(self._judge.mismatches(case, target, pin.result)):
                covered = any(goes_wrong_as(mismatch, p.wrong) and fits(case, p) for p in own)
                if not covered and self._standing(case, target, pin) == "open":
                    yield name_fault(case, target, mismatch, entry)

    def contradicts(self, case: Case, target: str) -> bool:
        """Whether this very case is pinned to another result than it gets now."""
        pinned = (pin for _, saved, pin in self._pins[case.family, target] if saved == case)
        return any(self._standing(case, target, pin) == "changed" for pin in pinned)

    def _standing(self, case: Case, target: str, pin: Pin) -> Standing:
        outcome = self._judge.outcome(case, target)
        return standing(outcome, pin, lambda result: self._judge.mismatches(case, target, result))


def _panic_site(outcome: Outcome) -> str:
    found = isinstance(outcome, Failure) and _PANIC_IN_A_RELEASE.match(outcome.error)
    return found[1] if found else ""


def _needs_another_type(small: Fault, entry: Entry) -> bool:
    """A string that only its schema gets mistyped is no route to a fault that needs no schema."""
    if small.mismatch.symptom != "coerced" or not traits.of_schemas(small.traits):
        return False
    needs = (need for pattern in entry.open_patterns() for need in pattern.needs)
    return not traits.of_schemas(name for need in needs for name in need.has)


def _travels(pattern: Pattern) -> bool:
    """A text, or a result that names its cause. A schema's trait alone fits too many faults."""
    if pattern.needs:
        return any(need.text for need in pattern.needs)
    return not any(map(is_loose, pattern.wrong))
