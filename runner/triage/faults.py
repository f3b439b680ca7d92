"""Faults that are already known: from the corpus, or from earlier in the run."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from callfuzz.case import Case
from callfuzz.corpus.entry import Entry, Pin
from callfuzz.finding import slug
from callfuzz.formats import family_named
from callfuzz.oracles import read
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.runner.triage.bench import Bench
from callfuzz.runner.triage.pins import Standing, standing
from callfuzz.runner.triage.traits import cause_of, has, is_sole_cause, say_little, view_of
from callfuzz.runner.triage.traits.grammars import broaden

# Under these properties one trait brings about unrelated faults, so the symptom is in the name.
_MANY_SYMPTOMS = ("sound", "no-crash")


@dataclass(frozen=True)
class Fault:
    """A case that fails on a target, and the name of why."""

    case: Case
    target: str
    mismatch: Mismatch
    # The traits that the case needs. Empty if the mismatch names its own cause, or none is left.
    traits: tuple[str, ...]
    cause: str
    entry: Entry | None = None
    shrunk: bool = True

    def identity(self) -> tuple[str, str, str]:
        return self.mismatch.property, self.mismatch.symptom, self.cause

    def needs_nothing(self) -> bool:
        """Whether the plainest call shows it, so that any case with its symptom shrinks to it."""
        plain = self.cause == self.mismatch.symptom and not self.mismatch.cause
        return plain and self.shrunk and read(self.case).is_native and not cause_of(self.case)


def name_fault(
    case: Case, target: str, mismatch: Mismatch, entry: Entry | None = None, *, shrunk: bool = True
) -> Fault:
    if mismatch.cause and not has(case, "split-token"):
        return Fault(case, target, mismatch, (), "+".join(mismatch.cause), entry, shrunk)
    traits = cause_of(case)
    if not is_sole_cause(traits):
        traits = broaden(traits, mismatch, family_named(case.family))
    words = list(traits)
    if not traits:
        # No trait tells it from another fault with this symptom, so its odd strings must.
        odd = [slug(v)[:12] for v in view_of(case).values if isinstance(v, str) and v != "x"]
        words = ["-".join([mismatch.symptom, *odd[:1]])]
    elif say_little(traits) or (mismatch.property in _MANY_SYMPTOMS and not is_sole_cause(traits)):
        words.insert(0, mismatch.symptom)
    return Fault(case, target, mismatch, traits, "+".join(words), entry, shrunk)


class KnownFaults:
    """The corpus's open pins. One explains nothing unless the engine still fails as pinned."""

    def __init__(self, entries: Sequence[Entry], bench: Bench) -> None:
        self._bench = bench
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
            pins, faults = self._pins[family, target], []
            outcomes = self._bench.outcomes([case for _, case, _ in pins], target)
            for (entry, case, pin), outcome in zip(pins, outcomes, strict=True):
                state = self._standing(case, target, pin)
                if state == "open":
                    worst = self._bench.mismatches(case, target, outcome)[0]
                    faults.append(name_fault(case, target, worst, entry))
                elif state == "fixed":
                    self.fixed.add((entry.id, family, target))
            self._confirmed[family, target] = faults
        return self._confirmed[family, target]

    def contradicts(self, case: Case, target: str) -> bool:
        """Whether this very case is pinned to another result than it gets now."""
        pinned = (pin for _, saved, pin in self._pins[case.family, target] if saved == case)
        return any(self._standing(case, target, pin) == "changed" for pin in pinned)

    def _standing(self, case: Case, target: str, pin: Pin) -> Standing:
        outcome = self._bench.outcome(case, target)
        return standing(outcome, pin, lambda result: self._bench.mismatches(case, target, result))
