"""When two mismatches, or a mismatch and a fault, may be one and the same fault."""

from callfuzz.oracles.mismatch import Mismatch
from callfuzz.properties import property_named
from callfuzz.triage import traits
from callfuzz.triage.faults import Fault
from callfuzz.triage.traits.grammars import BOUNDED_STRING, BROKEN_BOUNDS

# A string that loses a character looks cut if that happens to be its last.
_LOST_CHARACTERS = {"cut", "changed-string"}


def names_same_cause(seen: Mismatch, known: Mismatch) -> bool:
    """What happens to a plain argument is taken to explain the same in a nested one."""
    alike = (seen.property, seen.symptom) == (known.property, known.symptom)
    return alike and bool(known.cause) and set(known.cause) <= set(seen.cause)


def stands_apart(mismatch: Mismatch) -> bool:
    """Never a side effect of another fault."""
    return bool(mismatch.cause) or mismatch.property == "no-crash"


def could_follow(seen: Mismatch, known: Mismatch) -> bool:
    """Whether what derails a parse with one symptom could show the other in another case."""
    if stands_apart(seen) or stands_apart(known):
        return seen.kind() == known.kind()
    return seen.property == known.property or not property_named(seen.property).of_grammars


def derails(fault: Fault) -> bool:
    return traits.derails(fault.case.family, fault.traits)


def could_cause(fault: Fault, mismatch: Mismatch) -> bool:
    if fault.traits == (BOUNDED_STRING,) and mismatch.symptom in BROKEN_BOUNDS:
        return False
    if fault.mismatch.kind() == mismatch.kind() or fault.traits == ("split-token",):
        return True
    if {fault.mismatch.symptom, mismatch.symptom} == _LOST_CHARACTERS:
        return True
    return derails(fault) and could_follow(mismatch, fault.mismatch)


def covers(known: Fault, shrunk: Fault) -> bool:
    """Whether a freshly shrunk fault is this known one."""
    if known.case == shrunk.case and known.mismatch.kind() == shrunk.mismatch.kind():
        return True
    if known.cause == shrunk.cause and derails(known):
        return could_follow(shrunk.mismatch, known.mismatch)
    return known.identity() == shrunk.identity()
