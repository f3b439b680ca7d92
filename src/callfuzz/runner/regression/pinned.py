"""A corpus entry's open pins as findings again, with no engine running."""

from callfuzz.corpus.entry import Entry, Pin, SavedCase
from callfuzz.errors import UsageError
from callfuzz.finding import DELIBERATE, Finding
from callfuzz.oracles import read
from callfuzz.oracles.growth import too_slow
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.result import Acceptance, Failure, Outcome
from callfuzz.targets.registry import BUILT_IN
from callfuzz.triage.faults import name_fault
from callfuzz.triage.judge import mismatches_as_saved


def open_pins(entry: Entry) -> list[tuple[SavedCase, str]]:
    """Each with its target, in the order of the file."""
    return [(s, target) for s in entry.cases for target, pin in s.pins.items() if pin.is_open]


def pinned_finding(entry: Entry, saved: SavedCase, target: str) -> Finding:
    pin = saved.pins[target]
    expected = _expected(saved, pin)
    if not (mismatches := _mismatches(saved, target, expected)):
        raise UsageError(f"the result that {entry.id} pins for {target} breaks no property")
    fault = name_fault(saved.case, target, mismatches[0], entry)
    engine = BUILT_IN[target].package if target in BUILT_IN else target
    return Finding(
        target=target,
        property=fault.mismatch.property,
        cause=fault.cause,
        symptom=fault.mismatch.symptom,
        summary=fault.mismatch.detail,
        case=saved.case,
        expected=expected,
        observed=pin.result,
        fault=entry.id,
        results={target: pin.result},
        engines={target: f"{engine} {pin.version}".strip()},
        labels=(DELIBERATE,) if entry.deliberate else (),
        note=entry.summary,
    )


def _expected(saved: SavedCase, pin: Pin) -> Outcome:
    """A case may be saved for parsers and grammars at once."""
    of_grammar = isinstance(pin.result, Acceptance) or (
        isinstance(pin.result, Failure) and saved.result is None
    )
    return (
        Acceptance(bool(saved.accepts)) if of_grammar else saved.result or read(saved.case).result
    )


def _mismatches(saved: SavedCase, target: str, expected: Outcome) -> list[Mismatch]:
    if saved.slow:
        return [too_slow("time is superlinear in the length of output like this")]
    return mismatches_as_saved(saved.case, target, saved.pins[target].result, expected)
