"""Explains each mismatch of a case by a known fault, or shrinks it into a new one.

A known fault explains a mismatch in one of three ways, cheapest first:

1. The mismatch names its own cause ("the expected string, stripped"), and that is the fault's.
2. The case has every trait that the fault needs, and passes once one of them is taken out.
3. The case shrinks to the fault's cause and symptom.

After either of the last two the case is judged again without the trait, so that a known fault
does not hide a new one.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace

from callfuzz.case import Case
from callfuzz.formats import family_named
from callfuzz.oracles import read
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.properties import property_named
from callfuzz.triage import same_fault, traits
from callfuzz.triage.faults import Fault, name_fault
from callfuzz.triage.judge import Judge
from callfuzz.triage.known import KnownFaults
from callfuzz.triage.shrinking import shrink

_MOST_STEPS = 40


class Explainer:
    def __init__(self, judge: Judge, known: KnownFaults) -> None:
        self.judge, self.known = judge, known
        self.deadline: float | None = None
        # Called with the failure before a shrink, which a kill could interrupt, and None after.
        self.on_shrinking: Callable[[Fault | None], None] = lambda _: None
        self._learned: dict[tuple[str, str], list[Fault]] = defaultdict(list)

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
            if undamaged := self._without_damage(case, target, mismatch):
                pending += undamaged
                continue
            if suspect := self._suspect(case, target, mismatch):
                fault, rest = suspect
                if not self._shows(rest, target, mismatch):
                    yield fault
            else:
                self.on_shrinking(name_fault(case, target, mismatch, shrunk=False))
                yield (fault := self._learn(case, target, mismatch))
                self.on_shrinking(None)
                # Traits that shrinking never got to are no cause, and each would be a new name.
                rest = _defused(case, fault) if fault.shrunk else None
            if rest:
                left = self.judge.mismatches(rest, target)
                if same_fault.derails(
                    fault
                ):  # The case's other symptoms are judged anew without it.
                    pending = [
                        (c, m) for c, m in pending if c != case or same_fault.stands_apart(m)
                    ]
                fresh = [(rest, other) for other in left if (rest, other) not in seen]
                seen.update(fresh)
                pending += fresh

    def _without_damage(
        self, case: Case, target: str, mismatch: Mismatch
    ) -> list[tuple[Case, Mismatch]]:
        """What goes wrong with the calls or the prose even without the damage, drift or quotes."""
        if not property_named(mismatch.property).has_one_right_result:
            # Asking for the plain turn costs as much again, and a known cause needs no other.
            is_known = self._suspect(case, target, mismatch)
            return [] if is_known else self.judge.in_plain_turn(case, target, mismatch)
        if mismatch.property != "recovery" or mismatch.symptom not in ("lost-call", "changed-call"):
            return []
        text = family_named(case.family).write(
            read(case).turn, in_reasoning=case.starts_in_reasoning
        )
        intact = replace(case, chunks=(text,), finish="stop")
        found = self.judge.mismatches(intact, target) if read(intact).is_whole else []
        return [(intact, m) for m in found if m.property in ("calls", "arguments") and not m.cause]

    def _shows(self, case: Case | None, target: str, mismatch: Mismatch) -> bool:
        found = self.judge.mismatches(case, target) if case else []
        return mismatch.kind() in [other.kind() for other in found]

    def _faults(self, case: Case, target: str) -> list[Fault]:
        return self.known.on(case.family, target) + self._learned[case.family, target]

    def _suspect(
        self, case: Case, target: str, mismatch: Mismatch
    ) -> tuple[Fault, Case | None] | None:
        """A known fault that fits, and the case without it unless the fit is certain."""
        faults = self._faults(case, target)
        for fault in faults:
            if same_fault.names_same_cause(mismatch, fault.mismatch) and not fault.traits:
                return fault, None
        for fault in faults:
            needs = fault.traits
            if (
                needs
                and same_fault.could_cause(fault, mismatch)
                and all(traits.has(case, n) for n in needs)
            ):
                rest = _defused(case, fault)
                if rest and not all(traits.has(rest, name) for name in needs):
                    return fault, rest
        alike = (fault for fault in faults if fault.mismatch.kind() == mismatch.kind())
        # A hang is too dear to shrink to its cause, so one stands for all on its target.
        hangs = mismatch.property == "no-crash" and mismatch.symptom.startswith("timeout")
        return next(((fault, None) for fault in alike if hangs or fault.needs_nothing()), None)

    def _learn(self, case: Case, target: str, mismatch: Mismatch) -> Fault:
        start = next(self._shrunk_elsewhere(case, target, mismatch), case)
        fault = shrink(start, target, mismatch, self.judge, self.deadline)
        if not self.known.contradicts(fault.case, target):
            for known in self._faults(case, target):
                if same_fault.covers(known, fault):
                    return known
            # What hid a known fault from the quick test may be gone from the shrunk case.
            suspect = self._suspect(fault.case, target, fault.mismatch)
            if suspect and not self._shows(suspect[1], target, fault.mismatch):
                return suspect[0]
        self._learned[case.family, target].append(fault)
        return fault

    def _shrunk_elsewhere(self, case: Case, target: str, mismatch: Mismatch) -> Iterator[Case]:
        """Targets share faults, so a case that was shrunk on another one is a head start."""
        for (family, _), faults in self._learned.items():
            for fault in faults if family == case.family else ():
                named = fault.traits or fault.mismatch.cause
                fits = named and all(traits.has(case, name) for name in fault.traits)
                alike = fault.shrunk and fault.mismatch.kind() == mismatch.kind()
                if fits and alike and self._shows(fault.case, target, mismatch):
                    yield fault.case


def _defused(case: Case, fault: Fault) -> Case | None:
    present = (name for name in fault.traits if traits.has(case, name))
    return next(filter(None, (traits.without(case, name) for name in present)), None)
