"""Of two faults that lie close together, neither makes the other's cases known."""

import pytest
from planting import written

from callfuzz.corpus import store
from callfuzz.corpus.entry import Entry, Pin, SavedCase
from callfuzz.exact_json import Number
from callfuzz.result import Acceptance
from callfuzz.triage import traits
from callfuzz.triage.explaining import Explainer
from callfuzz.triage.judge import Judge
from callfuzz.triage.known import KnownFaults
from callfuzz.triage.matching.measuring import measured


def call(value, family="glm47", **schema):
    return written({"a": value}, family, schema={"type": "object", "properties": {"a": schema}})


def names(case, target, entries, judge):
    explainer = Explainer(judge, KnownFaults(entries, judge))
    faults = explainer.explain(case, target, judge.mismatches(case, target))
    return {fault.entry and fault.entry.id for fault in faults}


def test_two_faults_of_a_lax_grammar_under_one_keyword_are_told_apart(engines):
    judge, pins = Judge(engines), {"xgrammar": Pin("1", Acceptance(True))}
    padded = call("xxxx ", type="string", maxLength=4)
    members = {"a": {"type": "string", "minLength": 3}, "b": {"type": "string"}}
    runs_on = written({"a": "x", "b": "x"}, "glm47", schema={"properties": members})
    filed = [
        Entry(name, "", (SavedCase(case, accepts=False, pins=pins),))
        for name, case in (("padded", padded), ("runs-on", runs_on))
    ]
    first, second = measured(filed, [], judge)
    assert names(call("yyyy\t", type="string", maxLength=4), "xgrammar", [first], judge) == {
        "padded"
    }
    assert names(runs_on, "xgrammar", [first], judge) == {None}
    assert names(padded, "xgrammar", [second], judge) == {None}


ARRAY_OR_NUMBER = [{"type": "array", "items": {"type": "string"}}, {"type": "integer"}]


@pytest.mark.parametrize(
    ("fault", "case", "target"),
    [
        (
            "grammar-constrained-string-rejects-escapes",
            call('"', "qwen25", type="string", pattern="^[^0-9]*$"),
            "xgrammar",
        ),
        ("v1-rounds-big-integers", call(Number("5e400"), type="number"), "v1-batch"),
        # The key alone is the simplest route, though only the value is a whole marker.
        (
            "xml-closer-in-string",
            written({"</function": "<function="}, "nemotron_nano"),
            "v1-batch",
        ),
        (
            "v1-minimax-m3-union-tries-one-type",
            call([], "minimax_m3", anyOf=ARRAY_OR_NUMBER),
            "v1-batch",
        ),
        (
            "v2-muse-spark-misses-indirect-string",
            call("5", "muse_spark", allOf=[{"type": "string"}]),
            "v2-tool",
        ),
    ],
)
def test_a_shipped_fault_is_new_without_its_entry(engines, fault, case, target):
    judge, shipped = Judge(engines), store.shipped([case.family])
    assert names(case, target, shipped, judge) == {fault}
    assert names(case, target, [e for e in shipped if e.id != fault], judge) == {None}


@pytest.mark.parametrize(
    ("schema", "arguments", "is_partial"),
    [
        ({"properties": {"a": {"pattern": "^v"}}}, {"a": "vx"}, True),
        ({"properties": {"a": {"pattern": "^v"}}}, {"a": "v"}, False),
        ({"properties": {"a": {"pattern": "^v"}}}, {"a": "x", "b": "vx"}, False),
        ({"patternProperties": {"^a": {}}}, {"ab": 1}, True),
    ],
)
def test_a_partial_match_is_of_a_string_or_key_under_its_own_pattern(schema, arguments, is_partial):
    case = written(arguments, schema=schema)
    assert traits.has(case, "partial-match") == is_partial
    assert not is_partial or not traits.has(traits.without(case, "partial-match"), "partial-match")
