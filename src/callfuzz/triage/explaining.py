"""Explains each mismatch of a case by a known fault, or shrinks it into a new one.

A fault explains a mismatch if the case fits its pattern, goes wrong in its way, and no longer does
once the pattern is taken out. The case is then judged again without it, so that a known fault does
not hide a new one.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from callfuzz.case import Case
from callfuzz.corpus.pattern import Place
from callfuzz.formats import family_named
from callfuzz.oracles import read
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.properties import property_named
from callfuzz.triage import traits
from callfuzz.triage.faults import Fault, name_fault
from callfuzz.triage.judge import Judge
from callfuzz.triage.known import Known, KnownFaults
from callfuzz.triage.matching.attribution import attribute, spoils_any_parse, without_framing
from callfuzz.triage.matching.joining import in_any_way
from callfuzz.triage.matching.needs import has, needs_markup
from callfuzz.triage.matching.ways import could_follow, goes_wrong_as, is_a_hang, is_loose, way_of
from callfuzz.triage.matching.widening import widen
from callfuzz.triage.matching.witnesses import explains
from callfuzz.triage.release import Release
from callfuzz.triage.shrinking import shrink

_MOST_STEPS = 40
_CHUNKS_OF_A_LONG_STREAM = 100
# Fewer chunks are as slow if the text is read again at each, and comes to this many characters.
_REREAD_IN_A_LONG_STREAM = 1_000_000


class _Step(NamedTuple):
    # None if the mismatch outlives what was taken out.
    fault: Fault | None
    rest: Case | None


class Explainer:
    def __init__(self, judge: Judge, known: KnownFaults) -> None:
        self.judge, self.known, self._release = judge, known, Release(judge)
        self.deadline: float | None = None
        # Called with the failure before a shrink, which a kill could interrupt, and None after.
        self.on_shrinking: Callable[[Fault | None], None] = lambda _: None
        self._learned: dict[Place, list[Known]] = defaultdict(list)

    def forget(self) -> None:
        """Drops what was learned since the corpus was read."""
        self._learned.clear()

    def explain(self, case: Case, target: str, mismatches: list[Mismatch]) -> Iterator[Fault]:
        """The faults behind the mismatches. One may come more than once."""
        if self.known.contradicts(case, target):
            yield name_fault(case, target, mismatches[0])
            mismatches = mismatches[1:]
        pending = [(case, mismatch) for mismatch in mismatches]
        seen = set(pending)
        for _ in range(_MOST_STEPS):
            if not pending:
                return
            case, mismatch = pending.pop(0)
            if slow := self._too_long_to_stream(case, target, mismatch):
                yield slow
                continue
            if undamaged := self._without_damage(case, target, mismatch):
                pending += undamaged
                continue
            fault, rest = self._match(case, target, mismatch) or self._learn(case, target, mismatch)
            if fault:
                yield fault
            if rest:
                fresh = [
                    (rest, m) for m in self.judge.mismatches(rest, target) if (rest, m) not in seen
                ]
                seen.update(fresh)
                # What outlives the step is judged on the smaller case alone.
                left = {other.kind() for _, other in fresh}
                pending = [(c, m) for c, m in pending if c != case or m.kind() not in left] + fresh

    def _too_long_to_stream(self, case: Case, target: str, mismatch: Mismatch) -> Fault | None:
        """A stream whose time is known to be superlinear reaches the limit on a long text."""
        chunks, reread = len(case.chunks), len(case.chunks) * len(case.text)
        is_long = chunks >= _CHUNKS_OF_A_LONG_STREAM or reread >= _REREAD_IN_A_LONG_STREAM
        entry = self.known.slow(case.family, target)
        if not (entry and is_long and is_a_hang(mismatch)):
            return None
        if self._release.differs(case, target, mismatch):
            return None
        hangs_whole = self.judge.shows(case.whole, target, mismatch)
        return None if hangs_whole else name_fault(case, target, mismatch, entry, shrunk=False)

    def _without_damage(
        self, case: Case, target: str, mismatch: Mismatch
    ) -> list[tuple[Case, Mismatch]]:
        """What goes wrong with the calls or the prose even without the damage, drift or quotes."""
        if not property_named(mismatch.property).has_one_right_result:
            # Asking for the plain turn costs as much again, and a known cause needs no other.
            is_known = self._match(case, target, mismatch)
            return [] if is_known else self.judge.in_plain_turn(case, target, mismatch)
        if mismatch.property != "recovery" or mismatch.symptom not in ("lost-call", "changed-call"):
            return []
        text = family_named(case.family).write(
            read(case).turn, in_reasoning=case.starts_in_reasoning
        )
        intact = replace(case, chunks=(text,), finish="stop")
        found = self.judge.mismatches(intact, target) if read(intact).is_whole else []
        return [(intact, m) for m in found if m.property in ("calls", "arguments") and not m.cause]

    def _match(
        self, case: Case, target: str, mismatch: Mismatch, *, is_shrunk: bool = False
    ) -> _Step | None:
        shows = partial(self.judge.shows, target=target, mismatch=mismatch)
        candidates = self.known.on(case.family, target) + self._learned[case.family, target]
        if self._release.differs(case, target, mismatch):
            candidates = [one for one in candidates if not (one.entry and one.entry.is_shipped)]
        if (usual := without_framing(case, mismatch, shows)) and usual is not case:
            return _Step(None, usual)
        for one in _with_widened(
            candidates, partial(self._widens, case, target, mismatch, is_shrunk)
        ):
            if found := attribute(one.pattern, case, mismatch, shows, is_shrunk=is_shrunk):
                if not found.is_cause:
                    return _Step(None, found.rest)
                if fault := one.reported_for(case, target, mismatch, self.judge):
                    return _Step(fault, found.rest)
        return None

    def _widens(
        self, case: Case, target: str, mismatch: Mismatch, is_shrunk: bool, one: Known
    ) -> bool:
        """Measuring costs as much as shrinking, so it waits for a failure that it may explain."""
        if not (one.narrow and one.fault and could_follow(mismatch, one.fault.mismatch)):
            return False
        is_near = all(traits.has(case, name) for name in one.fault.traits)
        if is_near or (is_shrunk and (one.entry or goes_wrong_as(mismatch, one.pattern.wrong))):
            one.pattern, one.narrow = in_any_way(widen(one.narrow, target, self.judge)), None
        return one.narrow is None

    def _learn(self, case: Case, target: str, mismatch: Mismatch) -> _Step:
        self.on_shrinking(name_fault(case, target, mismatch, shrunk=False))
        start = next(self._shrunk_elsewhere(case, target, mismatch), case)
        keeps = self._release.keeping_a_regression(start, target, mismatch)
        fault = shrink(start, target, mismatch, self.judge, self.deadline, keeps)
        self.on_shrinking(None)
        # Traits that shrinking never got to are no cause.
        present = (name for name in fault.traits if fault.shrunk and traits.has(case, name))
        rest = next(filter(None, (traits.without(case, name) for name in present)), None)
        # What shrinking leaves unfinished may be a filed fault too, unless each trial is a hang.
        may_match = fault.shrunk or not is_a_hang(mismatch)
        if may_match and not self.known.contradicts(fault.case, target):
            step = self._match(fault.case, target, fault.mismatch, is_shrunk=fault.shrunk)
            if step and step.fault:
                return _Step(step.fault, rest)
            if step and fault.shrunk and step.rest != case:  # There is a smaller case yet.
                return step
            if filed := self._by_another_route(fault):
                self._learned[case.family, target].append(filed)
                return _Step(filed.fault, rest)
        known = Known.of(fault, self.judge) if fault.shrunk else Known.unshrunk(fault)
        self._learned[case.family, target].append(self._simplest_route(known, keeps) or known)
        return _Step(self._learned[case.family, target][-1].fault, rest)

    def _by_another_route(self, small: Fault) -> Known | None:
        """A fault that is open here may be met by a route that was filed on another place."""
        case, target, mismatch = small.case, small.target, small.mismatch
        if self._release.differs(case, target, mismatch):
            return None
        if entry := self.known.panicking_alike(self.judge.outcome(case, target)):
            return Known.of(name_fault(case, target, mismatch, entry), self.judge)
        if small.shrunk and mismatch.property == "chunking" and mismatch.cause:
            # Its cause only says why the text is ambiguous. A marker that shrinking left says more.
            for one in self.known.on(case.family, target):
                if spoils_any_parse(one.pattern, case):
                    return replace(one, fault=name_fault(case, target, mismatch, one.entry))
        for route in self.known.by_other_routes(small):
            if explains(route.pattern, case, target, mismatch, self.judge):
                return replace(route, fault=name_fault(case, target, mismatch, route.entry))
        return None

    def _simplest_route(self, new: Known, keeps: Callable[[Case], bool]) -> Known | None:
        """A marker in a text can spoil a parse in many ways. The simplest names them all."""
        fault, needs = new.fault, new.pattern.needs
        is_marked = fault and needs_markup(new.pattern, fault.case.family)
        if not (fault and is_marked and len(needs) > 1 and is_loose(way_of(fault.mismatch))):
            return None

        def is_kept(case: Case) -> bool:
            return keeps(case) and any(has(case, need) for need in needs if need.text)

        case, target = fault.case, fault.target
        simple = shrink(
            case, target, fault.mismatch, self.judge, self.deadline, is_kept, in_any_way=True
        )
        # What this run has learned must not decide between known and new.
        filed = (one.pattern for one in self.known.on(case.family, target))
        is_filed = any(explains(p, simple.case, target, simple.mismatch, self.judge) for p in filed)
        if is_filed or not simple.shrunk:
            return None
        return self._by_another_route(simple) or Known.of(simple, self.judge)

    def _shrunk_elsewhere(self, case: Case, target: str, mismatch: Mismatch) -> Iterator[Case]:
        """Targets share faults, so a case that was shrunk on another one is a head start."""
        for (family, other), learned in self._learned.items():
            for one in learned if family == case.family and other != target else ():
                fault = one.fault
                assert fault
                named = fault.traits or fault.mismatch.cause
                fits = named and all(traits.has(case, name) for name in fault.traits)
                alike = fault.shrunk and fault.mismatch.kind() == mismatch.kind()
                if fits and alike and self.judge.shows(fault.case, target, mismatch):
                    yield fault.case


def _with_widened(candidates: list[Known], widens: Callable[[Known], bool]) -> Iterator[Known]:
    yield from candidates
    yield from filter(widens, candidates)
