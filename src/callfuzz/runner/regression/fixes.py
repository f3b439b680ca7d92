"""Whether a fault is fixed: gone from its saved cases, and from their neighbours too."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

from callfuzz import schemas
from callfuzz.case import Case, Tool
from callfuzz.corpus.entry import Entry, SavedCase
from callfuzz.corpus.pattern import Place
from callfuzz.exact_json import JsonObject
from callfuzz.formats import family_named
from callfuzz.formats.family import SPELLINGS
from callfuzz.oracles import read
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.properties import property_named
from callfuzz.result import Acceptance, Outcome, Result
from callfuzz.runner.regression.generated import replay_pattern, unexplained
from callfuzz.runner.regression.replaying import can_come_from, replay_case
from callfuzz.triage.explaining import Explainer
from callfuzz.triage.faults import Fault
from callfuzz.triage.judge import Judge
from callfuzz.triage.known import KnownFaults
from callfuzz.triage.matching.ways import (
    ANY_PARSE,
    goes_wrong_as,
    is_loose,
    named,
    stands_apart,
    way_of,
)
from callfuzz.triage.traits import cause_of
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
        self._entries, self.judge = entries, judge
        self.explainer = Explainer(judge, KnownFaults(entries, judge))
        self._gone: dict[Place, list[str]] = {}
        self.neighbours_tried = 0

    def gone_from(self, place: Place, among: Callable[[Entry], bool]) -> list[str]:
        """The ids of the faults that are fixed on one family and target."""
        if place not in self._gone:
            open_here = (
                entry for entry in self._entries if among(entry) and place in entry.open_on()
            )
            self._gone[place] = [entry.id for entry in open_here if self._is_gone(entry, place)]
        return self._gone[place]

    def _is_gone(self, entry: Entry, place: Place) -> bool:
        target, passing = place[1], []
        saved = (
            replay_case(entry, index, target, self.judge)
            for index, one in enumerate(entry.cases)
            if one.case.family == place[0] and target in one.pins and one.pins[target].is_open
        )
        patterns = (pattern for pattern in entry.open_patterns() if place in pattern.places)
        generated = (replay_pattern(entry, pattern, place, self.explainer) for pattern in patterns)
        for one in chain(saved, generated):
            if one.standing != "fixed":
                return False
            passing.append(one.saved)
        return not any(
            self.refused_control(one, target) or self.wrong_neighbour(entry, one, target)
            for one in passing
        )

    def refused_control(self, saved: SavedCase, target: str) -> StillWrong | None:
        """Whoever turns down every text passes each case that is about a text to turn down."""
        judge, verdict = self.judge, read(saved.case)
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
            for fault in unexplained(case, target, self.explainer):
                problem = f"a plain valid turn fails: {fault.mismatch.detail}"
                return StillWrong(case, target, problem, judge.outcome(case, target), "control")
        return None

    def wrong_neighbour(self, entry: Entry, saved: SavedCase, target: str) -> StillWrong | None:
        judge, case = self.judge, saved.case
        ways = _ways(entry, saved, target, judge)
        pinned = [other.case.family for other in entry.cases]
        families = [f for f in dict.fromkeys([*siblings(case.family), *pinned]) if f != case.family]
        served = [family for family in families if judge.engines.serving(family, [target])]
        for kind, other in islice(neighbours(case, families=served), _MOST_NEIGHBOURS):
            if kind == "chunking" and judge.engines.targets[target].about.mode != "stream":
                continue
            self.neighbours_tried += 1
            if not any(_is_akin(m, ways) for m in judge.mismatches(other, target)):
                continue
            is_whole_parse = not judge.is_grammar(target) and read(other).is_whole
            if is_whole_parse and not judge.can_happen(other, target):
                continue
            for found in unexplained(other, target, self.explainer, entry):
                if _is_akin(found.mismatch, ways) and _share_a_cause(found, case, ways):
                    # A fault that was met before may stand for this one, with a case of its own.
                    shown = found.case if judge.mismatches(found.case, target) else other
                    detail = judge.mismatches(shown, target)[0].detail
                    return StillWrong(shown, target, detail, judge.outcome(shown, target), kind)
        return None


def _ways(entry: Entry, saved: SavedCase, target: str, judge: Judge) -> frozenset[str]:
    """How the fault went wrong."""
    patterns = (p for p in entry.patterns if (saved.case.family, target) in p.places)
    ways = frozenset[str]().union(*(named(pattern.wrong) for pattern in patterns))
    if (pin := saved.pins.get(target)) and can_come_from(pin.result, judge.is_grammar(target)):
        ways |= set(map(way_of, judge.mismatches(saved.case, target, pin.result)[:1]))
    return ways


def _is_akin(seen: Mismatch, ways: frozenset[str]) -> bool:
    """Half a fix may go wrong in another way, or for another kind of the same value."""
    if stands_apart(seen):
        return any(way.split("/")[:2] == [seen.property, seen.symptom] for way in ways)
    of_parsers = (way for way in ways if not property_named(way.split("/")[0]).of_grammars)
    return goes_wrong_as(seen, ways | {ANY_PARSE for way in of_parsers if is_loose(way)})


def _share_a_cause(found: Fault, saved: Case, ways: frozenset[str]) -> bool:
    """A variation may run into a fault of its own, which is no part of this one."""
    if found.entry or found.mismatch.cause:
        return True
    if not (filed := cause_of(saved)):
        return goes_wrong_as(found.mismatch, ways)
    ours, theirs = ({_class_of(name) for name in names} for names in (filed, found.traits))
    return _class_of(filed[0]) in theirs or (bool(theirs) and theirs <= ours)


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
        text = family.write(turn, spelling, in_reasoning=case.starts_in_reasoning)
        yield request.with_chunks((text,))
