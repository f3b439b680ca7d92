"""The most harmful case of the population that has a fault, as a finding."""

from collections import Counter

from callfuzz.case import Case
from callfuzz.finding import Finding
from callfuzz.oracles import read
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.properties import property_named
from callfuzz.ranking.measurements import Hit, Pair, shipped
from callfuzz.ranking.measuring import Spoiled
from callfuzz.ranking.order import Scope, damage, hits_of, reach_of
from callfuzz.ranking.population import case_named
from callfuzz.result import Acceptance, Outcome, outcome_from_json
from callfuzz.targets.registry import BUILT_IN
from callfuzz.triage.judge import mismatches_as_saved


def example_of(fault: str, *scopes: Scope, family: str = "") -> Finding | None:
    """From the shipped measurements, in the first of the scopes where the population meets it.

    Of equally bad ones, it takes that of `family`.
    """
    hits = next(filter(None, (hits_of(fault, scope) for scope in scopes)), [])
    worst = [(pair, hit) for pair, hit in hits if damage(hit) == damage(hits[0][1])]
    # A parser alone says more than its server, and a family more if several targets show it.
    targets = Counter(pair.family for pair, _ in shipped().hits.get(fault, ()))
    worst.sort(key=lambda found: (BUILT_IN[found[0].target].is_slow, -targets[found[0].family]))
    worst.sort(key=lambda found: found[0].family != family)
    return measured_example(*worst[0]) if worst else None


def measured_example(pair: Pair, hit: Hit) -> Finding | None:
    if not (case := case_named(pair.family, hit.case)):
        return None
    observed = outcome_from_json(shipped().results[hit.result])
    kind = Mismatch(hit.property, hit.symptom, hit.symptom.replace("-", " "))
    found = mismatches_as_saved(case, pair.target, observed, _expected(case, kind))
    alike = (m for m in found if (m.property, m.symptom) == (hit.property, hit.symptom))
    spoiled = Spoiled(hit.case, case, observed, next(alike, kind), hit.harm, bool(hit.spoiled))
    return example(spoiled, hit.spoiled, pair.target, shipped().releases[pair.target])


def example(spoiled: Spoiled, count: int, target: str, release: str) -> Finding:
    """`count` is the number of everyday cases that its fault spoils."""
    mismatch = spoiled.mismatch
    return Finding(
        target=target,
        property=mismatch.property,
        cause=spoiled.name,
        symptom=mismatch.symptom,
        summary=mismatch.detail,
        case=spoiled.case,
        expected=_expected(spoiled.case, mismatch),
        observed=spoiled.observed,
        engines={target: release},
        reach=reach_of(count),
        harm=spoiled.harm,
    )


def _expected(case: Case, mismatch: Mismatch) -> Outcome:
    broken = property_named(mismatch.property)
    return Acceptance(broken.wants_acceptance) if broken.of_grammars else read(case).result
