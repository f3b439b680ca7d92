from dataclasses import replace
from itertools import pairwise

import pytest

from callfuzz.case import Case, Tool
from callfuzz.corpus import store
from callfuzz.finding import DELIBERATE, Finding
from callfuzz.ranking import measuring
from callfuzz.ranking.examples import measured_example
from callfuzz.ranking.harm import harm
from callfuzz.ranking.measurements import UNFILED, shipped
from callfuzz.ranking.order import ALL, Rank, Scope, measured_rank, rank_of, worst_first
from callfuzz.ranking.population import everyday_cases
from callfuzz.result import Call, Failure, Result, same_outcome
from callfuzz.triage.judge import Judge

STATUS = everyday_cases("hermes")["git_status-1"]


def status(arguments, name="git_status"):
    return Result(calls=(Call(name, arguments),))


def finding(cause, observed=None, **changes):
    observed = observed or status('{"repo_path": "/srv"}')
    found = Finding("v1-batch", "arguments", cause, "cut", "", STATUS, Result(), observed)
    return replace(found, **changes)


@pytest.mark.parametrize(
    ("property_", "symptom", "observed", "expected"),
    [
        ("arguments", "cut", status('{"repo_path": "/srv"}'), "wrong-call"),
        ("arguments", "coerced", status('{"repo_path": 1}'), "invalid-call"),
        ("arguments", "invalid-json", status('{"repo_path'), "invalid-call"),
        ("calls", "wrong-name", status("{}", "git"), "lost-call"),
        ("no-crash", "crash", Failure("crash", ""), "lost-call"),
        ("content", "leaked-markup", status('{"repo_path": "/srv"}'), "wrong-text"),
        ("content", "added-whitespace", Result(), "minor"),
    ],
)
def test_harm_is_what_the_client_gets(property_, symptom, observed, expected):
    assert harm(STATUS, property_, symptom, observed) == expected


def test_an_integer_that_became_a_double_is_a_wrong_call():
    text = '<tool_call>\n{"name": "f", "arguments": {"a": 18446744073709551616}}\n</tool_call>'
    case, rounded = (
        Case("hermes", (Tool("f"),), (text,)),
        status('{"a": 1.8446744073709552e19}', "f"),
    )
    assert harm(case, "arguments", "rounded", rounded) == "wrong-call"


def test_tier_comes_first_then_the_server_then_reach_times_harm():
    ranks = [
        Rank("everyday", "lost-call", 0.96),
        Rank("everyday", "wrong-call", 0.05),
        Rank("everyday", "minor", 0.96),
        Rank("occasional", "wrong-text", 0),
        Rank("occasional", "wrong-call", 0.5, served=False),
        Rank("exotic", "wrong-call", 0),
        Rank("by-design", "wrong-call", 1),
    ]
    assert all(worse.key() < better.key() for worse, better in pairwise(ranks))


def test_a_fault_is_ranked_by_what_it_does_on_the_families_asked_for():
    def tier(*families):
        return measured_rank("xml-none-stays-string", False, Scope(families)).tier

    assert (tier(), tier("qwen3_coder"), tier("hermes")) == ("everyday", "everyday", "exotic")


def test_new_findings_lead_and_only_a_measurement_makes_one_exotic():
    met = finding("met", reach=0.03, example=finding("patch"))
    findings = [met, finding("unmeasured"), finding("odd", reach=0.0)]
    findings += [finding("known", fault="xml-trims-strings"), finding("mine", fault="mine")]
    findings += [finding("meant", fault="meant", labels=(DELIBERATE,))]
    tiers = ["everyday", "occasional", "exotic", "everyday", "occasional", "by-design"]
    assert [rank_of(each, ALL).tier for each in findings] == tiers
    assert worst_first(findings[::-1], ALL) == findings
    # The same cause on a target that there was no time for does not lift it.
    late = finding("odd", target="v1-stream")
    assert worst_first([late, *findings[:3]], ALL)[1].cause == "unmeasured"
    assert Finding.from_json(met.to_json()).example.observed == met.example.observed


def test_a_grammar_loses_a_call_only_if_it_rules_out_a_value(engines):
    found = measuring.spoiled(Judge(engines), "qwen3_coder", "xgrammar")
    harms = {each.name: each.harm for each in found}
    # `=SUM(B2:B9)` under the pattern `^=`, and `True`, for which the grammar wants `true`.
    assert (harms["set_formula-1"], harms["edit_file-5"]) == ("lost-call", "minor")


def test_the_shipped_measurements_are_current(engines):
    """If not, run `python docs/measure.py`."""
    judge, measured = Judge(engines), shipped()
    assert measured.faults.keys() <= {entry.id for entry in store.shipped()}
    assert measured.hits.keys() - {UNFILED} <= measured.faults.keys()
    for pair in measured.pairs:
        for hit in pair.hits:
            example = measured_example(pair, hit)
            assert example, (pair.family, hit.case)
            if pair.target in engines.targets and hit.spoiled:
                now = judge.outcome(example.case, pair.target)
                assert same_outcome(now, example.observed), (pair.family, pair.target, hit.case)
