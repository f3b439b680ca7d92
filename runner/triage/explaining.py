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
from callfuzz.runner.triage import traits
from callfuzz.runner.triage.bench import Bench
from callfuzz.runner.triage.faults import Fault, KnownFaults, name_fault
from callfuzz.runner.triage.reducer import OutOfTime, Reduction, reduce
from callfuzz.runner.triage.traits.grammars import BOUNDED_STRING, BROKEN_BOUNDS

_MOST_STEPS = 40
# Each trial of a hang costs a whole timeout.
_MOST_TIMEOUTS = 3


class Explainer:
    def __init__(self, bench: Bench, known: KnownFaults) -> None:
        self.bench, self.known = bench, known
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
                left = self.bench.mismatches(rest, target) if rest else []
                if mismatch.kind() not in [other.kind() for other in left]:
                    yield fault
            else:
                self.on_shrinking(name_fault(case, target, mismatch, shrunk=False))
                yield (fault := self._learn(case, target, mismatch))
                self.on_shrinking(None)
                rest = _defused(case, fault)
                left = self.bench.mismatches(rest, target) if rest else []
            if rest:
                if _derails(fault):  # The case's other symptoms are judged anew without it.
                    pending = [(c, m) for c, m in pending if c != case or _stands_apart(m)]
                fresh = [(rest, other) for other in left if (rest, other) not in seen]
                seen.update(fresh)
                pending += fresh

    def _without_damage(self, case: Case, target: str, mismatch: Mismatch) -> list[tuple[Case, Mismatch]]:
        """What goes wrong with the finished calls of damaged output even when they stand alone."""
        if mismatch.property != "recovery" or mismatch.symptom not in ("lost-call", "changed-call"):
            return []
        text = family_named(case.family).write(read(case).turn, in_reasoning=case.starts_in_reasoning)
        intact = replace(case, chunks=(text,), finish="stop")
        found = self.bench.mismatches(intact, target) if read(intact).is_whole else []
        return [(intact, m) for m in found if m.property in ("calls", "arguments") and not m.cause]

    def _faults(self, case: Case, target: str) -> list[Fault]:
        return self.known.on(case.family, target) + self._learned[case.family, target]

    def _suspect(
        self, case: Case, target: str, mismatch: Mismatch
    ) -> tuple[Fault, Case | None] | None:
        """A known fault that fits, and the case without it unless the fit is certain."""
        faults = self._faults(case, target)
        for fault in faults:
            if _names_same_cause(mismatch, fault.mismatch) and not fault.traits:
                return fault, None
        for fault in faults:
            needs = fault.traits
            if needs and _could_cause(fault, mismatch) and all(traits.has(case, n) for n in needs):
                rest = _defused(case, fault)
                if rest and not all(traits.has(rest, name) for name in needs):
                    return fault, rest
        alike = (fault for fault in faults if fault.mismatch.kind() == mismatch.kind())
        return next(((fault, None) for fault in alike if fault.needs_nothing()), None)

    def _learn(self, case: Case, target: str, mismatch: Mismatch) -> Fault:
        fault = self._shrink(case, target, mismatch)
        if not self.known.contradicts(fault.case, target):
            for known in self._faults(case, target):
                if _covers(known, fault):
                    return known
        self._learned[case.family, target].append(fault)
        return fault

    def _shrink(self, case: Case, target: str, mismatch: Mismatch) -> Fault:
        def same(other: Mismatch) -> bool:
            return other.kind() == mismatch.kind() or _names_same_cause(mismatch, other)

        def related(other: Mismatch) -> bool:
            return _could_follow(other, mismatch)

        wanted, reduction = same, self._reduce(case, target, same)
        derailing = [
            n for n in traits.cause_of(reduction.case) if traits.derails(case.family, (n,))
        ]
        if derailing and not mismatch.cause:
            # Any symptom of a derailed parse will do, as long as the same trait derails it.
            wanted, reduction = related, self._reduce(reduction.case, target, related, derailing)
        shown = filter(wanted, self.bench.mismatches(reduction.case, target))
        return name_fault(reduction.case, target, next(shown, mismatch), shrunk=reduction.finished)

    def _reduce(
        self,
        case: Case,
        target: str,
        wanted: Callable[[Mismatch], bool],
        keeping: list[str] | None = None,
    ) -> Reduction:
        bench, timeouts = self.bench, self.bench.timeouts
        on_grammar, whole = bench.is_grammar(target), read(case).is_whole
        must_be_possible = not on_grammar and whole and bench.can_happen(case)

        def still_fails(candidate: Case) -> bool:
            if bench.timeouts - timeouts >= _MOST_TIMEOUTS:
                raise OutOfTime
            if keeping and not any(traits.has(candidate, name) for name in keeping):
                return False
            if not any(map(wanted, bench.mismatches(candidate, target))):
                return False
            return not must_be_possible or bench.can_happen(candidate)

        return reduce(case, still_fails, may_mangle=on_grammar or whole, deadline=self.deadline)


def _defused(case: Case, fault: Fault) -> Case | None:
    present = (name for name in fault.traits if traits.has(case, name))
    return next(filter(None, (traits.without(case, name) for name in present)), None)


def _derails(fault: Fault) -> bool:
    return traits.derails(fault.case.family, fault.traits)


def _could_cause(fault: Fault, mismatch: Mismatch) -> bool:
    if fault.traits == (BOUNDED_STRING,) and mismatch.symptom in BROKEN_BOUNDS:
        return False
    if fault.mismatch.kind() == mismatch.kind() or fault.traits == ("split-token",):
        return True
    return _derails(fault) and _could_follow(mismatch, fault.mismatch)


def _covers(known: Fault, shrunk: Fault) -> bool:
    """Whether a freshly shrunk fault is this known one."""
    same_case = known.case == shrunk.case and known.mismatch.kind() == shrunk.mismatch.kind()
    derailed = _derails(known) and _could_follow(shrunk.mismatch, known.mismatch)
    return same_case or known.identity() == shrunk.identity() or (derailed and known.cause == shrunk.cause)


def _names_same_cause(seen: Mismatch, known: Mismatch) -> bool:
    """What happens to a plain argument is taken to explain the same in a nested one."""
    alike = (seen.property, seen.symptom) == (known.property, known.symptom)
    return alike and bool(known.cause) and set(known.cause) <= set(seen.cause)


def _stands_apart(mismatch: Mismatch) -> bool:
    """Never a side effect of another fault."""
    return bool(mismatch.cause) or mismatch.property == "no-crash"


def _could_follow(seen: Mismatch, known: Mismatch) -> bool:
    """Whether what derails a parse with one symptom could show the other in another case."""
    if _stands_apart(seen) or _stands_apart(known):
        return seen.kind() == known.kind()
    grammar = ("sound", "complete", "compiles", "can-end")
    return seen.property == known.property or seen.property not in grammar
