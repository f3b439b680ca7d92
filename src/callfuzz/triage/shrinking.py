"""Shrinks one mismatch on one target into a named fault."""

from collections.abc import Callable
from itertools import chain

from callfuzz.case import Case
from callfuzz.oracles import read
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.properties import property_named
from callfuzz.triage.faults import Fault, name_fault
from callfuzz.triage.judge import Judge
from callfuzz.triage.matching.ways import ANY_PARSE, goes_wrong_as, way_of
from callfuzz.triage.reducer import OutOfTime, reduce

# Each trial of a hang costs a whole timeout.
_MOST_TIMEOUTS = 3


def shrink(
    case: Case,
    target: str,
    mismatch: Mismatch,
    judge: Judge,
    deadline: float | None,
    keeps: Callable[[Case], bool] = lambda _: True,
    *,
    in_any_way: bool = False,
) -> Fault:
    timeouts, way = judge.timeouts, frozenset([way_of(mismatch), *[ANY_PARSE] * in_any_way])
    on_grammar, whole = judge.is_grammar(target), read(case).is_whole
    # Drift and quotes reach a parser where no grammar holds the model, and take no further damage.
    whole = whole and property_named(mismatch.property).has_one_right_result
    must_be_possible = not on_grammar and whole and judge.can_happen(case, target)

    def shown_by(candidate: Case) -> Mismatch | None:
        found = judge.mismatches(candidate, target)
        # Text can be ambiguous for several reasons, and only the first names such a mismatch.
        alike = (m for m in found if m.property == mismatch.property == "chunking")
        return next(chain((m for m in found if goes_wrong_as(m, way)), alike), None)

    def still_fails(candidate: Case) -> bool:
        if judge.timeouts - timeouts >= _MOST_TIMEOUTS:
            raise OutOfTime
        shown = shown_by(candidate)
        if not shown or judge.in_plain_turn(candidate, target, shown) or not keeps(candidate):
            return False
        return not must_be_possible or judge.can_happen(candidate, target)

    reduction = reduce(case, still_fails, may_mangle=on_grammar or whole, deadline=deadline)
    shown = shown_by(reduction.case) or mismatch
    return name_fault(reduction.case, target, shown, shrunk=reduction.finished)
