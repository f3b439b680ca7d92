"""A fault, and how it gets its name."""

from dataclasses import dataclass

from callfuzz.case import Case
from callfuzz.corpus.entry import Entry
from callfuzz.finding import slug
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.properties import property_named
from callfuzz.triage.traits import cause_of, has, is_sole_cause, say_little, view_of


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


def name_fault(
    case: Case, target: str, mismatch: Mismatch, entry: Entry | None = None, *, shrunk: bool = True
) -> Fault:
    if mismatch.cause and not has(case, "split-token"):
        return Fault(case, target, mismatch, (), "+".join(mismatch.cause), entry, shrunk)
    traits = cause_of(case)
    words = list(traits)
    if not traits:
        # No trait tells it from another fault with this symptom, so its odd strings must.
        odd = [slug(v)[:12] for v in view_of(case).values if isinstance(v, str) and v != "x"]
        words = ["-".join([mismatch.symptom, *odd[:1]])]
    elif say_little(traits) or (
        property_named(mismatch.property).many_symptoms and not is_sole_cause(traits)
    ):
        words.insert(0, mismatch.symptom)
    return Fault(case, target, mismatch, traits, "+".join(words), entry, shrunk)
