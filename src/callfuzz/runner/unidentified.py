"""Failures that a run met, and had no time left to tell from the known faults."""

from collections.abc import Iterable
from dataclasses import replace

from callfuzz.case import Case
from callfuzz.corpus.pattern import Pattern
from callfuzz.finding import Finding
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.properties import property_named
from callfuzz.triage.describing import describe
from callfuzz.triage.faults import Fault
from callfuzz.triage.judge import Judge
from callfuzz.triage.known import Known
from callfuzz.triage.matching.ways import goes_wrong_as

# The labels of such a failure.
UNIDENTIFIED = "unidentified"
MAY_BE_KNOWN = "may-be-known"


def unidentified(
    case: Case, target: str, mismatch: Mismatch, judge: Judge, known: Iterable[Known] | None
) -> Finding:
    """`known` is None if there was no time even to confirm the corpus's pins."""
    # Traits that shrinking never got to are no cause.
    cause = "+".join(mismatch.cause) or mismatch.symptom
    finding = describe(Fault(case, target, mismatch, (), cause, shrunk=False), judge, briefly=True)
    may_be_known = known is None or any(_could_explain(one.pattern, mismatch) for one in known)
    return replace(finding, labels=(UNIDENTIFIED, *[MAY_BE_KNOWN] * may_be_known))


def _could_explain(pattern: Pattern, mismatch: Mismatch) -> bool:
    # Damaged text, and text with drift or quotes, may fail for a fault of the plain turn.
    is_undamaged = mismatch.property == "recovery" and mismatch.symptom in (
        "lost-call",
        "changed-call",
    )
    has_plain_turn = is_undamaged or not property_named(mismatch.property).has_one_right_result
    return goes_wrong_as(mismatch, pattern.wrong) or (has_plain_turn and bool(pattern.needs))
