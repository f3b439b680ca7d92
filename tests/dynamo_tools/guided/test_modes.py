from random import Random

import pytest
from planting import PLANTED, Planted, among, written

from callfuzz.case import Case, Tool
from callfuzz.dynamo_tools.guided.inputs import Input
from callfuzz.dynamo_tools.guided.raw import Raw
from callfuzz.dynamo_tools.guided.structured import Structured
from callfuzz.formats import FAMILIES
from callfuzz.oracles import read
from callfuzz.result import Failure, Result
from callfuzz.strategies.samples import sample_batches
from callfuzz.triage.judge import Judge
from callfuzz.triage.mangled import MangledJudge, is_a_turn
from callfuzz.triage.rewriting import splits_a_token, with_text
from callfuzz.turn import Invocation, Turn


def flip_a_byte(data):
    at = len(data) // 2
    return data[:at] + b"\xff" + data[at + 1 :]


def raw_cases(seed_case, count):
    """Each is a mutant of the seed or of one of its first mutants."""
    mode, random = Raw(lambda *_: seed_case, {}), Random(1)
    inputs = [mode.fresh(seed_case.family, random) for _ in range(5)]
    for _ in range(count):
        inputs.append(mode.mutant(random.choice(inputs[:20]), random, flip_a_byte))
    return [sample.case for data in inputs for sample in mode.decode(data)[1]]


@pytest.mark.parametrize("family", FAMILIES)
def test_raw_mutants_are_cases_that_can_be_saved_and_keep_tokens_whole(family):
    cases = raw_cases(written({"a": "x", "b": 1}, family), 100)
    assert len({case.text for case in cases}) > 50
    for case in cases:
        assert Case.from_json(case.to_json()) == case
        assert not splits_a_token(case)


def test_raw_mutants_bring_in_markers_and_other_schemas():
    seed = written({"a": "x", "b": 1})
    cases = raw_cases(seed, 400)
    assert any("</think>" in case.text for case in cases)
    assert any(case.tools != seed.tools for case in cases)
    assert {read(case).status for case in cases} >= {"valid", "truncated", "malformed"}


def test_raw_text_is_not_cut_inside_a_token_that_the_family_does_not_list():
    seed = with_text(written({}, "hermes"), "ab<|im_end|>cd")
    cases = [case for case in raw_cases(seed, 100) if case.text == seed.text]
    assert ("a", "b", "<|im_end|>", "c", "d") in {case.chunks for case in cases}


@pytest.mark.parametrize("body", [b"", b"\xff\n1\nx", b"{}\n1\nx", b"[\n1\nx"])
def test_a_raw_input_of_another_release_spells_nothing(body):
    assert Raw(lambda *_: None, {}).decode(Input("hermes", body))[1] == []


def test_a_structured_input_is_cut_down_to_the_bytes_that_it_uses():
    mode, random = Structured(lambda name: sample_batches(FAMILIES[name], size=2)), Random(1)
    for _ in range(20):
        fresh = mode.fresh("deepseek_v4", random)
        trimmed, samples = mode.decode(fresh)
        assert len(trimmed.body) < len(fresh.body)
        assert mode.decode(trimmed) == (trimmed, samples)


def test_only_a_valid_turn_is_left_to_the_oracle():
    case = written({"a": 1})
    assert is_a_turn(case)
    assert not is_a_turn(with_text(case, case.text.replace(">1<", ">true<")))
    assert not is_a_turn(with_text(case, case.text[:-5]))
    assert not is_a_turn(written({"a": 1}, tool_choice="none"))


@pytest.mark.parametrize(
    ("family", "turn"),
    [
        ("jamba", Turn((Invocation("f", {}),), epilogue="x")),
        ("mistral", Turn((Invocation("f", {}),), content="x")),
    ],
)
def test_prose_where_the_model_never_writes_it_is_not_left_to_the_oracle(family, turn):
    def case(turn):
        return Case(family, (Tool("f"),), (FAMILIES[family].write(turn),))

    assert is_a_turn(case(Turn(turn.calls)))
    assert read(case(turn)).status == "valid"
    assert not is_a_turn(case(turn))


def properties(kind, engines, behave, case):
    judge = Judge(among(engines, Planted(behave)))
    judge = judge if kind is Judge else kind(judge)
    return [mismatch.property for mismatch in judge.mismatches(case, PLANTED)]


def test_mangled_text_is_held_to_no_crash_but_not_to_drift(engines):
    case = written({"a": "x"})
    broken = with_text(case, case.text.removesuffix("</｜DSML｜tool_calls>") + "junk")
    assert properties(Judge, engines, lambda _: Result(), broken) == ["drift"]
    assert properties(MangledJudge, engines, lambda _: Result(), broken) == []
    assert properties(MangledJudge, engines, lambda _: Failure("crash", ""), broken) == ["no-crash"]


def test_mangled_text_must_not_depend_on_its_chunks(engines):
    case = Case("deepseek_v4", written({}).tools, ("a", "</｜DSML｜invoke>"))
    found = properties(MangledJudge, engines, lambda c: Result(content=c.chunks[-1]), case)
    assert found == ["chunking"]
