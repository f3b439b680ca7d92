"""Replays generated pins: each pattern's examples, on every family and target that it names."""

from collections.abc import Iterator, Sequence

from callfuzz.case import Case
from callfuzz.corpus.entry import Entry, SavedCase
from callfuzz.corpus.pattern import Pattern, Place
from callfuzz.formats import FAMILIES
from callfuzz.oracles import read
from callfuzz.oracles.grammar_properties import must_accept
from callfuzz.result import is_unsupported
from callfuzz.runner.regression.replaying import Replayed
from callfuzz.triage.explaining import Explainer
from callfuzz.triage.faults import Fault
from callfuzz.triage.judge import Judge
from callfuzz.triage.matching.witnesses import failing_witness, witnesses
from callfuzz.triage.pins import Standing


def generated_pins(entry: Entry, judge: Judge) -> Iterator[tuple[Pattern, Place]]:
    """On the selected targets. One that a saved case stands for is left out."""
    saved = {(s.case, target) for s in entry.cases for target in s.pins}
    for pattern in entry.open_patterns():
        for family, target in sorted(pattern.places):
            is_served = family in FAMILIES and target in judge.engines.serving(family)
            if is_served and any(
                (case, target) not in saved for case in witnesses(pattern, family)
            ):
                yield pattern, (family, target)


def replay_generated(entries: Sequence[Entry], explainer: Explainer) -> Iterator[Replayed]:
    for entry in entries:
        for pattern, place in generated_pins(entry, explainer.judge):
            yield replay_pattern(entry, pattern, place, explainer)


def replay_pattern(entry: Entry, pattern: Pattern, place: Place, explainer: Explainer) -> Replayed:
    judge, (family, target) = explainer.judge, place

    def replayed(case: Case, state: Standing, problem: str = "") -> Replayed:
        outcome = judge.outcome(case, target)
        state = "skipped" if is_unsupported(outcome) else state
        saved = expecting(case, judge.is_grammar(target))
        return Replayed(entry, 0, target, state, outcome, problem, saved)

    if witness := failing_witness(pattern, family, target, judge):
        return replayed(witness[0], "open", witness[1].detail)
    # A result that another fault accounts for says nothing against the fix of this one.
    for case in witnesses(pattern, family):
        for fault in unexplained(case, target, explainer, entry):
            problem = judge.mismatches(case, target)[0].detail
            return replayed(case, "open" if fault.entry else "changed", problem)
    return replayed(next(witnesses(pattern, family)), "fixed")


def unexplained(
    case: Case, target: str, explainer: Explainer, own: Entry | None = None
) -> Iterator[Fault]:
    """The case's faults that no entry explains, other than `own`."""
    if mismatches := explainer.judge.mismatches(case, target):
        for fault in explainer.explain(case, target, mismatches):
            if not fault.entry or (own and fault.entry.id == own.id):
                yield fault


def expecting(case: Case, of_grammar: bool) -> SavedCase:
    """With what the oracle expects of it."""
    verdict = read(case)
    if of_grammar:
        return SavedCase(case, accepts=must_accept(case, verdict))
    return SavedCase(case, verdict.result)
