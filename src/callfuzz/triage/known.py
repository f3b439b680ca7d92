"""The faults that the corpus makes known."""

from collections import defaultdict
from collections.abc import Sequence

from callfuzz.case import Case
from callfuzz.corpus.entry import Entry, Pin
from callfuzz.triage.faults import Fault, name_fault
from callfuzz.triage.judge import Judge
from callfuzz.triage.pins import Standing, standing


class KnownFaults:
    """The corpus's open pins. One explains nothing unless the engine still fails as pinned."""

    def __init__(self, entries: Sequence[Entry], judge: Judge) -> None:
        self._judge = judge
        self._pins: dict[tuple[str, str], list[tuple[Entry, Case, Pin]]] = defaultdict(list)
        self._confirmed: dict[tuple[str, str], list[Fault]] = {}
        # By family and target, the entry that says that its time is superlinear.
        self.slow: dict[tuple[str, str], Entry] = {}
        # Open pins that were found to pass, as (entry id, family, target).
        self.fixed: set[tuple[str, str, str]] = set()
        for entry in entries:
            for saved in () if entry.suite else entry.cases:
                for target, pin in saved.pins.items():
                    if pin.is_open and saved.slow:
                        self.slow[saved.case.family, target] = entry
                    elif pin.is_open:
                        self._pins[saved.case.family, target].append((entry, saved.case, pin))

    def on(self, family: str, target: str) -> list[Fault]:
        if (family, target) not in self._confirmed:
            pins = self._pins[family, target]
            faults: list[Fault] = []
            outcomes = self._judge.outcomes([case for _, case, _ in pins], target)
            for (entry, case, pin), outcome in zip(pins, outcomes, strict=True):
                state = self._standing(case, target, pin)
                if state == "open":
                    # A lesser symptom that names its own cause is another fault's, standing by.
                    worst, *lesser = self._judge.mismatches(case, target, outcome)
                    symptoms = (worst, *(mismatch for mismatch in lesser if not mismatch.cause))
                    faults += (name_fault(case, target, symptom, entry) for symptom in symptoms)
                elif state == "fixed":
                    self.fixed.add((entry.id, family, target))
            self._confirmed[family, target] = faults
        return self._confirmed[family, target]

    def contradicts(self, case: Case, target: str) -> bool:
        """Whether this very case is pinned to another result than it gets now."""
        pinned = (pin for _, saved, pin in self._pins[case.family, target] if saved == case)
        return any(self._standing(case, target, pin) == "changed" for pin in pinned)

    def _standing(self, case: Case, target: str, pin: Pin) -> Standing:
        outcome = self._judge.outcome(case, target)
        return standing(outcome, pin, lambda result: self._judge.mismatches(case, target, result))
