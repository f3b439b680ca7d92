import re
from functools import cache

import pytest

from callfuzz import exact_json
from callfuzz.formats import FAMILIES
from callfuzz.oracles import read
from callfuzz.oracles.grammar_properties import objections
from callfuzz.oracles.requests import broken_rule
from callfuzz.runner.pipeline import misreading
from callfuzz.strategies.drawing import examples
from callfuzz.strategies.samples import sample_batches
from callfuzz.strategies.swarm import FEATURES
from callfuzz.triage.judge import Judge
from callfuzz.triage.rewriting import cuts_of, splits_a_token
from callfuzz.triage.traits import traits_of
from callfuzz.validation import check_schema

V41 = FAMILIES["deepseek_v41"]


def draw(family=V41, requests=60, seed=1, **options):
    batches = examples(sample_batches(family, size=4, **options), seed, requests)
    return [sample for batch in batches for sample in batch]


@cache
def many():
    return draw(requests=600)


def test_every_feature_and_hazard_is_really_used():
    assert {feature for sample in many() for feature in sample.features} == set(FEATURES)


def test_the_samples_hold_what_parsers_are_known_to_trip_on():
    seen = {trait for sample in many() for trait in traits_of(sample.case)}
    assert {f"embedded-{role}" for role in V41.all_markers} <= seen
    assert {
        *("marker-prefix", "edge-whitespace", "entity", "quote", "backslash", "non-ascii"),
        *("null-word", "number-word", "json-text", "big-integer", "long-decimal", "odd-key"),
        *("reserved-key", "dashed-name", "no-arguments", "no-schema", "several-calls", "no-calls"),
        *("named-choice", "choice-none", "parallel-off", "non-strict", "reasoning", "epilogue"),
    } <= seen


@pytest.mark.parametrize("family", FAMILIES.values(), ids=list(FAMILIES))
def test_a_written_turn_is_valid_and_reads_as_it_was_drawn(family):
    for sample in draw(family, requests=25):
        assert misreading(sample) is None
        assert broken_rule(sample.case, sample.turn) is None
        assert not splits_a_token(sample.case)


def test_values_are_valid_for_their_schemas_by_construction():
    for tool in {tool for sample in many()[:300] for tool in sample.case.tools}:
        check_schema(tool)
    assert [s for s in many() if read(s.case).status == "valid" and read(s.case).errors] == []


def test_chunkings_run_from_whole_to_finest_and_cut_inside_markers():
    cases = [sample.case for sample in many()]
    assert any(len(case.chunks) == 1 for case in cases)
    assert any(cuts_of(case) == V41.legal_cuts(case.text) != [] for case in cases)
    assert any(case.chunks[0].endswith("</｜DSML｜ param") for case in cases)


def test_special_tokens_are_cut_only_on_request():
    assert any(splits_a_token(sample.case) for sample in draw(requests=10, split_tokens=True))


def test_without_hazards_no_value_holds_markup():
    arguments = [exact_json.dumps(read(s.case).result.to_json()) for s in draw(hazards=False)]
    assert not any(re.search("DSML|think>|&amp", text) for text in arguments)


@pytest.mark.parametrize("family", ["deepseek_v41", "deepseek_v4", "deepseek_v3_2"])
def test_nine_in_ten_samples_pass_the_gate(engines, family):
    judge, samples = Judge(engines), draw(FAMILIES[family], requests=120)
    # As in a run, a request for which no grammar can be built meets no gate.
    admitted = judge.admitted([sample.case for sample in samples])
    assert sum(admitted.values()) >= 0.9 * len(admitted) >= 0.85 * len(samples)


def test_near_misses_break_each_kind_of_rule():
    cases = [sample.case for sample in draw(requests=400, sources=("near-miss",))]
    broken = {objection.symptom for case in cases for objection in objections(case, read(case))}
    assert {
        *("invalid-type", "invalid-range", "invalid-length", "invalid-choice", "invalid-required"),
        *("invalid-additionalProperties", "unknown-tool", "too-many-calls", "missing-call"),
        *("unreadable", "endless-whitespace"),
    } <= broken


def test_walks_are_accepted_and_reach_text_that_the_writer_never_writes(engines):
    grammar = engines.grammar("xgrammar")
    cases = [sample.case for sample in draw(requests=30, sources=("walk",), matchers=[grammar])]
    assert all(outcome.accepts for outcome in grammar.run(cases))
    assert any(read(case).status == "valid" and read(case).spelling is None for case in cases)


def test_damaged_output_is_truncated_or_malformed():
    assert {read(s.case).status for s in draw(requests=20, sources=("cut-off",))} == {"truncated"}
    assert "malformed" in {read(s.case).status for s in draw(requests=20, sources=("broken",))}


def test_a_seed_gives_the_same_samples():
    assert draw(requests=5) == draw(requests=5) != draw(requests=5, seed=2)
