"""Failures that a run met, and had no time left to tell from the known faults."""

from collections.abc import Iterable
from dataclasses import replace

from callfuzz.case import Case
from callfuzz.finding import Finding
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.properties import property_named
from callfuzz.triage import same_fault
from callfuzz.triage.describing import describe
from callfuzz.triage.faults import Fault
from callfuzz.triage.judge import Judge

# The labels of such a failure.
UNIDENTIFIED = "unidentified"
MAY_BE_KNOWN = "may-be-known"


def unidentified(
    case: Case, target: str, mismatch: Mismatch, judge: Judge, known: Iterable[Fault] | None
) -> Finding:
    """`known` is None if there was no time even to confirm the corpus's pins."""
    # Traits that shrinking never got to are no cause.
    cause = "+".join(mismatch.cause) or mismatch.symptom
    finding = describe(Fault(case, target, mismatch, (), cause, shrunk=False), judge, briefly=True)
    may_be_known = known is None or any(_could_explain(fault, mismatch) for fault in known)
    return replace(finding, labels=(UNIDENTIFIED, *[MAY_BE_KNOWN] * may_be_known))


def _could_explain(fault: Fault, mismatch: Mismatch) -> bool:
    # The finished calls of damaged text may be lost to a fault that needs no damage.
    undamaged = mismatch.property == "recovery" and fault.mismatch.property in (
        "calls",
        "arguments",
    )
    # So may those of text with drift or quotes, and its prose.
    strayed = not property_named(mismatch.property).has_one_right_result
    return (
        (strayed and not fault.mismatch.cause)
        or same_fault.could_cause(fault, mismatch)
        or same_fault.names_same_cause(mismatch, fault.mismatch)
        or (undamaged and mismatch.symptom in ("lost-call", "changed-call"))
    )
