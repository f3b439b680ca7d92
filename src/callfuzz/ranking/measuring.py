"""Runs the population on one family and target, and tells which fault spoils which case."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from callfuzz.case import Case
from callfuzz.exact_json import JsonObject
from callfuzz.finding import Finding
from callfuzz.formats import family_named
from callfuzz.formats.family import SPELLINGS
from callfuzz.oracles import read
from callfuzz.oracles.constrained import rewritten
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.ranking.harm import harm, weight
from callfuzz.ranking.population import everyday_cases, occasional_cases
from callfuzz.result import Acceptance, Outcome, is_unsupported
from callfuzz.triage.explaining import Explainer
from callfuzz.triage.faults import Fault
from callfuzz.triage.judge import Judge
from callfuzz.turn import Invocation, Turn


@dataclass(frozen=True)
class Spoiled:
    """One thing that is wrong with the result of one case of the population."""

    name: str
    case: Case
    observed: Outcome
    mismatch: Mismatch
    harm: str
    is_everyday: bool


def outcomes(judge: Judge, cases: Mapping[str, Case], target: str) -> dict[str, Outcome]:
    """By name, of the cases that the target takes."""
    found = zip(cases, judge.outcomes(list(cases.values()), target), strict=True)
    return {name: outcome for name, outcome in found if not is_unsupported(outcome)}


def spoiled(judge: Judge, family: str, target: str) -> Iterator[Spoiled]:
    everyday = everyday_cases(family)
    cases = everyday | occasional_cases(family)
    if judge.is_grammar(target):  # Drift and quotes are what a model writes without one.
        cases = {name: case for name, case in cases.items() if not read(case).meant}
    for name, outcome in outcomes(judge, cases, target).items():
        case = cases[name]
        for mismatch in judge.mismatches(case, target, outcome):
            steers = mismatch.property == "complete" and not blocks_a_value(judge, case, target)
            done = "minor" if steers else harm(case, mismatch.property, mismatch.symptom, outcome)
            yield Spoiled(name, case, outcome, mismatch, done, name in everyday)


def cause(explainer: Explainer, case: Case, target: str, mismatch: Mismatch) -> Fault | None:
    """The mismatch's own. Any further faults lie hidden behind it, and so spoil nothing more."""
    return next(explainer.explain(case, target, [mismatch]), None)


def sharing_a_fault(explainer: Explainer, finding: Finding, found: list[Spoiled]) -> list[Spoiled]:
    """Those that go wrong in the finding's way, and for its reason."""

    def is_alike(mismatch: Mismatch) -> bool:
        return (mismatch.property, mismatch.symptom) == (finding.property, finding.symptom)

    def name(case: Case, mismatch: Mismatch) -> str | None:
        fault = cause(explainer, case, finding.target, mismatch)
        return None if fault is None else fault.entry.id if fault.entry else fault.cause

    alike = [each for each in found if is_alike(each.mismatch)]
    own = filter(
        is_alike, explainer.judge.mismatches(finding.case, finding.target) if alike else ()
    )
    names = {name(finding.case, mismatch) for mismatch in own} - {None}
    return [each for each in alike if names and name(each.case, each.mismatch) in names]


def telling(found: list[Spoiled]) -> tuple[int, Spoiled]:
    """Of one fault: how many everyday cases it spoils, and the first of its most harmful."""
    count = len({each.name for each in found if each.is_everyday})

    def merit(each: Spoiled) -> tuple[bool, int, bool]:
        return each.is_everyday, weight(each.harm), not read(each.case).ambiguous_arguments

    return count, max(found, key=merit)


def blocks_a_value(judge: Judge, case: Case, grammar: str) -> bool:
    """Whether it rejects a call in every spelling, and admits it with plainer values.

    Any other rejection may only steer the model to another spelling of the same call.
    """

    def admits(call: Invocation) -> bool:
        family = family_named(case.family)
        thinks = bool(family.reasoning and family.reasoning.always)
        turn = Turn((call,), reasoning="So." if thinks else None)
        texts = (family.write(turn, spelling, in_reasoning=thinks) for spelling in SPELLINGS)
        ways = [replace(case, chunks=(text,), starts_in_reasoning=thinks) for text in texts]
        ways += filter(None, [rewritten(way, bare_json=False) for way in ways])
        return Acceptance(True) in judge.outcomes(ways, grammar)

    return any(
        not admits(call) and admits(replace(call, arguments=_plainer(call.arguments)))
        for call in read(case).turn.calls
    )


def _plainer(arguments: JsonObject) -> JsonObject:
    return {key: value[:1] if isinstance(value, str) else value for key, value in arguments.items()}
