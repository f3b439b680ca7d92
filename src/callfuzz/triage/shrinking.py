"""Shrinks one mismatch on one target into a named fault."""

from collections.abc import Callable, Sequence

from callfuzz.case import Case
from callfuzz.oracles import read
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.properties import property_named
from callfuzz.triage import traits
from callfuzz.triage.faults import Fault, name_fault
from callfuzz.triage.judge import Judge
from callfuzz.triage.reducer import OutOfTime, Reduction, reduce
from callfuzz.triage.same_fault import could_follow, names_same_cause

# Each trial of a hang costs a whole timeout.
_MOST_TIMEOUTS = 3


def shrink(
    case: Case, target: str, mismatch: Mismatch, judge: Judge, deadline: float | None
) -> Fault:
    timeouts = judge.timeouts
    on_grammar, whole = judge.is_grammar(target), read(case).is_whole
    # Drift and quotes reach a parser where no grammar holds the model, and take no further damage.
    whole = whole and property_named(mismatch.property).has_one_right_result
    must_be_possible = not on_grammar and whole and judge.can_happen(case)

    def same(other: Mismatch) -> bool:
        return other.kind() == mismatch.kind() or names_same_cause(mismatch, other)

    def related(other: Mismatch) -> bool:
        return could_follow(other, mismatch)

    def reduced(
        start: Case, wanted: Callable[[Mismatch], bool], keeping: Sequence[str] = ()
    ) -> Reduction:
        def still_fails(candidate: Case) -> bool:
            if judge.timeouts - timeouts >= _MOST_TIMEOUTS:
                raise OutOfTime
            if keeping and not any(traits.has(candidate, name) for name in keeping):
                return False
            shown = next(filter(wanted, judge.mismatches(candidate, target)), None)
            if not shown or judge.in_plain_turn(candidate, target, shown):
                return False
            return not must_be_possible or judge.can_happen(candidate)

        return reduce(start, still_fails, may_mangle=on_grammar or whole, deadline=deadline)

    wanted, reduction = same, reduced(case, same)
    derailing = [n for n in traits.cause_of(reduction.case) if traits.derails(case.family, (n,))]
    if derailing and not mismatch.cause:
        # Any symptom of a derailed parse will do, as long as the same trait derails it.
        wanted, reduction = related, reduced(reduction.case, related, derailing)
    shown = next(filter(wanted, judge.mismatches(reduction.case, target)), mismatch)
    return name_fault(reduction.case, target, shown, shrunk=reduction.finished)
