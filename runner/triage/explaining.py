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
from callfuzz.oracles import read
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.runner.triage import traits
from callfuzz.runner.triage.bench import Bench
from callfuzz.runner.triage.faults import Fault, KnownFaults, name_fault
from callfuzz.runner.triage.reducer import OutOfTime, Reduction, reduce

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
            if mismatch.cause:
                if predicted := self._predicting(case, target, mismatch):
                    yield predicted
                else:
                    yield self._learn(case, target, mismatch)
                    self.on_shrinking(None)
                continue
            fault, rest = self._suspect(case, target, mismatch)
            if certain := fault is None:
                fault = self._learn(case, target, mismatch)
                rest = _defused(case, fault)
            assert fault
            left = self.bench.mismatches(rest, target) if rest else []
            if certain or mismatch.kind() not in [other.kind() for other in left]:
                yield fault
            if certain:
                self.on_shrinking(None)
            if rest:
                if _derails(fault):  # The case's other symptoms are judged anew without it.
                    pending = [(c, m) for c, m in pending if c != case or _stands_apart(m)]
                fresh = [(rest, other) for other in left if (rest, other) not in seen]
                seen.update(fresh)
                pending += fresh

    def _faults(self, case: Case, target: str) -> list[Fault]:
        return self.known.on(case.family, target) + self._learned[case.family, target]

    def _predicting(self, case: Case, target: str, mismatch: Mismatch) -> Fault | None:
        faults = self._faults(case, target)
        if traits.has(case, "split-token"):
            if not any(_names_same_cause(mismatch, m) for m in self._unsplit(case, target)):
                return next((f for f in faults if f.traits == ("split-token",)), None)
        return next((f for f in faults if _names_same_cause(mismatch, f.mismatch)), None)

    def _unsplit(self, case: Case, target: str) -> list[Mismatch]:
        return self.bench.mismatches(traits.without(case, "split-token") or case, target)

    def _suspect(
        self, case: Case, target: str, mismatch: Mismatch
    ) -> tuple[Fault, Case] | tuple[None, None]:
        """A known fault whose traits the case has, and the case with one of them taken out."""
        for fault in self._faults(case, target):
            alike = fault.mismatch.kind() == mismatch.kind()
            if not (alike or (_derails(fault) and _could_follow(mismatch, fault.mismatch))):
                continue
            needs = fault.traits
            if needs and all(traits.has(case, name) for name in needs):
                rest = _defused(case, fault)
                if rest and not all(traits.has(rest, name) for name in needs):
                    return fault, rest
        return None, None

    def _learn(self, case: Case, target: str, mismatch: Mismatch) -> Fault:
        self.on_shrinking(name_fault(case, target, mismatch, shrunk=False))
        fault = self._shrink(case, target, mismatch)
        for known in self._faults(case, target):
            if known.identity() == fault.identity() or known.case == fault.case:
                if not (known.entry and self.known.contradicts(fault.case, target)):
                    return known
        self._learned[case.family, target].append(fault)
        return fault

    def _shrink(self, case: Case, target: str, mismatch: Mismatch) -> Fault:
        def same(other: Mismatch) -> bool:
            return other.kind() == mismatch.kind() or _names_same_cause(mismatch, other)

        def related(other: Mismatch) -> bool:
            return _could_follow(other, mismatch)

        reduction = self._reduce(case, target, same)
        if not mismatch.cause and traits.derails(case.family, traits.cause_of(reduction.case)):
            # Any symptom of a derailed parse will do, as long as the same trait derails it.
            names = [
                n for n in traits.cause_of(reduction.case) if traits.derails(case.family, (n,))
            ]
            reduction = self._reduce(reduction.case, target, related, keeping=names)
            same = related
        shown = [m for m in self.bench.mismatches(reduction.case, target) if same(m)] or [mismatch]
        fault = name_fault(reduction.case, target, shown[0], shrunk=reduction.finished)
        if mismatch.cause and traits.has(fault.case, "split-token"):
            return replace(fault, traits=("split-token",), cause="split-token")
        return fault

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
