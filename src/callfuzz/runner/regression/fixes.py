"""Whether a fault is fixed: gone from its saved cases, and from their neighbours too."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from callfuzz import schemas
from callfuzz.case import Case, Tool
from callfuzz.corpus.entry import Entry, SavedCase
from callfuzz.exact_json import JsonObject
from callfuzz.formats import family_named
from callfuzz.formats.family import SPELLINGS
from callfuzz.oracles import read
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.result import Acceptance, Failure, Outcome, Result
from callfuzz.runner.regression.replaying import replay_case
from callfuzz.triage.explaining import Explainer
from callfuzz.triage.faults import Fault, name_fault
from callfuzz.triage.judge import Judge
from callfuzz.triage.known import KnownFaults
from callfuzz.triage.same_fault import could_follow
from callfuzz.triage.variations import neighbours, siblings
from callfuzz.turn import Invocation, Turn

# For each saved case and target.
_MOST_NEIGHBOURS = 150


@dataclass(frozen=True)
class StillWrong:
    """A case that shows that a fault is not gone."""

    case: Case
    target: str
    problem: str
    observed: Outcome
    # `saved`, `control` for a plain valid turn, or what was varied in a saved case.
    origin: str

    def to_json(self) -> JsonObject:
        return {
            "family": self.case.family,
            "target": self.target,
            "problem": self.problem,
            "origin": self.origin,
            "case": self.case.to_json(),
            "observed": self.observed.to_json(),
        }


class FixChecker:
    """A neighbour may fail for another open fault of `entries`, which says nothing of this one."""

    def __init__(self, entries: Sequence[Entry], judge: Judge) -> None:
        self._entries, self._judge = entries, judge
        self._explainer = Explainer(judge, KnownFaults(entries, judge))
        self._held: dict[tuple[str, str, str], bool] = {}
        self.neighbours_tried = 0

    def holds(self, entry_id: str, family: str, target: str) -> bool:
        """Whether the fault is gone from one family and target, where a saved case now passes."""
        if (key := (entry_id, family, target)) not in self._held:
            entry = next(entry for entry in self._entries if entry.id == entry_id)
            pinned = [
                (index, saved)
                for index, saved in enumerate(entry.cases)
                if saved.case.family == family
                and target in saved.pins
                and saved.pins[target].is_open
            ]
            self._held[key] = all(
                replay_case(entry, index, target, self._judge).standing == "fixed"
                and not self.refused_control(saved, target)
                and not self.wrong_neighbour(entry, saved, target)
                for index, saved in pinned
            )
        return self._held[key]

    def refused_control(self, saved: SavedCase, target: str) -> StillWrong | None:
        """Whoever turns down every text passes each case that is about a text to turn down."""
        judge, verdict = self._judge, read(saved.case)
        must_reject = judge.is_grammar(target) and not saved.accepts
        if not must_reject and (judge.is_grammar(target) or verdict.status == "valid"):
            return None  # Passing it took a right answer to valid text.
        controls = list(_controls(saved.case))
        for case in controls:
            outcome = judge.outcome(case, target)
            if outcome == Acceptance(True) or (
                isinstance(outcome, Result) and not judge.mismatches(case, target)
            ):
                return None
        for case in controls:
            for fault in self._unexplained(case, target):
                problem = f"a plain valid turn fails: {fault.mismatch.detail}"
                return StillWrong(case, target, problem, judge.outcome(case, target), "control")
        return None

    def wrong_neighbour(self, entry: Entry, saved: SavedCase, target: str) -> StillWrong | None:
        judge, case = self._judge, saved.case
        was = (
            judge.mismatches(case, target, saved.pins[target].result)
            if _fits(saved, target, judge.is_grammar(target))
            else []
        )
        if not was:
            return None
        fault = name_fault(case, target, was[0])
        pinned = [other.case.family for other in entry.cases]
        families = [f for f in dict.fromkeys([*siblings(case.family), *pinned]) if f != case.family]
        served = [family for family in families if judge.engines.serving(family, [target])]
        for kind, other in islice(neighbours(case, families=served), _MOST_NEIGHBOURS):
            if kind == "chunking" and judge.engines.targets[target].about.mode != "stream":
                continue
            self.neighbours_tried += 1
            if not any(_is_akin(m, fault.mismatch) for m in judge.mismatches(other, target)):
                continue
            if (
                not judge.is_grammar(target)
                and read(other).is_whole
                and not judge.can_happen(other)
            ):
                continue
            for found in self._unexplained(other, target, entry):
                if _is_akin(found.mismatch, fault.mismatch) and _share_a_cause(found, fault):
                    # A fault that was met before may stand for this one, with a case of its own.
                    shown = found.case if judge.mismatches(found.case, target) else other
                    detail = judge.mismatches(shown, target)[0].detail
                    return StillWrong(shown, target, detail, judge.outcome(shown, target), kind)
        return None

    def _unexplained(self, case: Case, target: str, own: Entry | None = None) -> Iterator[Fault]:
        if mismatches := self._judge.mismatches(case, target):
            for fault in self._explainer.explain(case, target, mismatches):
                if not fault.entry or (own and fault.entry.id == own.id):
                    yield fault


def _fits(saved: SavedCase, target: str, is_grammar: bool) -> bool:
    pinned = saved.pins[target].result
    return isinstance(pinned, Failure) or isinstance(pinned, Acceptance) == is_grammar


def _is_akin(seen: Mismatch, filed: Mismatch) -> bool:
    if filed.cause:  # It names its own cause, and a nested value only adds a word to that.
        return (seen.property, seen.symptom) == (filed.property, filed.symptom)
    return could_follow(seen, filed)


def _share_a_cause(found: Fault, filed: Fault) -> bool:
    """A variation may run into a fault of its own, which is no part of this one."""
    if filed.mismatch.cause or not filed.traits:
        return found.mismatch.symptom == filed.mismatch.symptom
    ours, theirs = ({_class_of(name) for name in fault.traits} for fault in (filed, found))
    return _class_of(filed.traits[0]) in theirs or (bool(theirs) and theirs <= ours)


def _class_of(trait: str) -> str:
    return "marker" if trait.startswith("embedded-") else trait


def _controls(case: Case) -> Iterator[Case]:
    """Plain turns that the request allows, but with a plain tool."""
    family, name = family_named(case.family), "f"
    calls = () if case.tool_choice == "none" else (Invocation(name, {"a": "x"}),)
    turn = Turn(calls, "" if calls else "Hello.", "Hm." if case.starts_in_reasoning else None)
    choice = "required" if case.forces_call else case.tool_choice
    request = replace(
        case.request, tools=(Tool(name, schemas.infer({"a": "x"})),), tool_choice=choice
    )
    for spelling in SPELLINGS[:2]:
        yield replace(
            request, chunks=(family.write(turn, spelling, in_reasoning=case.starts_in_reasoning),)
        )
