"""Divergences: v1 and v2 return different calls, and the oracle blames neither."""

from collections.abc import Mapping
from itertools import product

from callfuzz.case import Case
from callfuzz.finding import Finding
from callfuzz.oracles import read
from callfuzz.properties import DIVERGENCE, property_named
from callfuzz.result import Outcome, Result, same_calls
from callfuzz.targets.registry import BUILT_IN
from callfuzz.triage.judge import Judge
from callfuzz.triage.reducer import reduce

_STACK_OF = {name: about.stack for name, about in BUILT_IN.items() if about.stack}
_STACKS = sorted(set(_STACK_OF.values()))


def why_undecided(case: Case) -> str:
    verdict = read(case)
    return verdict.reason if verdict.status == "ambiguous" else verdict.status


def diverging_pair(case: Case, outcomes: Mapping[str, Outcome], judge: Judge) -> list[str]:
    """A v1 target and a v2 target, or nothing."""
    results = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, Result)}
    stacks = ([name for name in results if _STACK_OF.get(name) == stack] for stack in _STACKS)
    for pair in product(*stacks):
        if not same_calls(*(results[name].calls for name in pair)):
            mismatches = (m for name in pair for m in judge.mismatches(case, name, results[name]))
            if not any(property_named(mismatch.property).about_calls for mismatch in mismatches):
                return list(pair)
    return []


def describe_divergence(
    case: Case, pair: list[str], judge: Judge, deadline: float | None
) -> Finding:
    why = why_undecided(case)

    def outcomes(of: Case, targets: list[str]) -> dict[str, Outcome]:
        return {name: judge.outcome(of, name) for name in targets}

    def still_diverges(candidate: Case) -> bool:
        return why_undecided(candidate) == why and bool(
            diverging_pair(candidate, outcomes(candidate, pair), judge)
        )

    reduction = reduce(case, still_diverges, may_mangle=False, deadline=deadline)
    results = outcomes(reduction.case, judge.engines.parsers(case.family))
    return Finding(
        target="-".join(_STACKS),
        property=DIVERGENCE,
        cause=why,
        symptom="different-calls",
        summary=f"{pair[0]} and {pair[1]} return different calls where the format allows either",
        case=reduction.case,
        expected=results[pair[0]],
        observed=results[pair[1]],
        shrunk=reduction.finished,
        admitted_by=tuple(name for name, admits in judge.gate(reduction.case).items() if admits),
        results=results,
        engines={name: judge.engines.targets[name].about.release for name in results},
    )
