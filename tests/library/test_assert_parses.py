import json
from dataclasses import replace

import pytest
from hypothesis import given, settings

from callfuzz import Call, Case, Result, Tool, files
from callfuzz.corpus.entry import Entry, Pin, SavedCase
from callfuzz.formats import FAMILIES
from callfuzz.oracles import read
from callfuzz.strategies import cases
from callfuzz.testing import assert_parses
from callfuzz.turn import Invocation, Turn

SEEDED = settings(derandomize=True, database=None, deadline=None)


def case_of(value, schema, family="qwen25", content=""):
    text = FAMILIES[family].write(Turn((Invocation("f", {"a": value}),), content))
    return Case(family, (Tool("f", {"type": "object", "properties": {"a": schema}}),), (text,))


def correct(case):
    return read(case).result


def test_a_correct_parser_passes():
    @settings(SEEDED, max_examples=30)
    @given(cases("deepseek_v41"))
    def holds(case):
        assert_parses(correct, case, exact_prose=True)

    holds()


def test_a_failure_under_given_is_shrunk_readable_and_replayable():
    def drops_the_second_call(case):
        return replace(correct(case), calls=correct(case).calls[:1])

    @SEEDED
    @given(cases("qwen25", tools=[Tool("f", {"type": "object"})], hazards=False))
    def holds(case):
        assert_parses(drops_the_second_call, case)

    with pytest.raises(AssertionError) as failure:
        holds()
    first, *_, got, replay = str(failure.value).splitlines()
    assert first == 'calls: expected "f", "f"; got "f"'
    assert got.endswith("f({})  ← drops_the_second_call")
    case = Case.from_json(json.loads(replay.split(maxsplit=1)[1]))
    assert correct(case).calls == (Call("f", "{}"),) * 2


def test_an_exception_is_a_failure_that_keeps_its_traceback():
    with pytest.raises(AssertionError, match="ZeroDivisionError") as failure:
        assert_parses(lambda _: 1 / 0, case_of("x", {"type": "string"}))
    assert isinstance(failure.value.__cause__, ZeroDivisionError)


def test_trimmed_prose_fails_only_if_prose_must_be_exact():
    def trims(case):
        return replace(correct(case), content=correct(case).content.strip())

    case = case_of("x", {"type": "string"}, content=" Hello ")
    assert_parses(trims, case)
    with pytest.raises(AssertionError, match="content"):
        assert_parses(trims, case, exact_prose=True)


def test_an_ambiguous_argument_may_be_read_either_way_but_not_by_its_chunks():
    case = case_of(5, {"type": ["string", "integer"]}, "qwen3_coder")
    case = replace(case, chunks=("", case.text))
    as_text, as_number = (Result(calls=(Call("f", f'{{"a": {v}}}'),)) for v in ('"5"', "5"))
    assert_parses(lambda _: as_text, case)
    assert_parses(lambda _: as_number, case)
    with pytest.raises(AssertionError, match="chunked"):
        assert_parses(lambda sent: as_text if len(sent.chunks) > 1 else as_number, case)


@pytest.mark.parametrize("returned", [{"calls": []}, Result(calls=(Call("f", {"a": "x"}),))])
def test_a_result_of_the_wrong_type_is_the_callers_mistake(returned):
    with pytest.raises(TypeError, match="must"):
        assert_parses(lambda _: returned, case_of("x", {"type": "string"}))


def with_arguments(change):
    def parser(case):
        calls = (replace(call, arguments=change(call.arguments)) for call in correct(case).calls)
        return replace(correct(case), calls=tuple(calls))

    return parser


def test_a_corpus_excuses_its_open_faults_and_no_other(tmp_path):
    def drops_backslashes(text):
        return text.replace("\\\\", "")

    known = with_arguments(drops_backslashes)
    filed, larger = (case_of(value, {"type": "string"}) for value in ("\\", "C:\\quux"))
    for name, is_open in (("open", True), ("fixed", False)):
        saved = SavedCase(filed, correct(filed), pins={"mine": Pin("1", known(filed), is_open)})
        files.write_json(tmp_path / name / "e.json", Entry("e", "", (saved,)).to_json())

    assert_parses(known, larger, corpus=tmp_path / "open")
    assert_parses(correct, larger, corpus=str(tmp_path / "open"))
    for corpus in (None, tmp_path / "fixed"):
        with pytest.raises(AssertionError, match="argument a"):
            assert_parses(known, larger, corpus=corpus)
    also_shouts = with_arguments(lambda text: drops_backslashes(text).replace("q", "Q"))
    with pytest.raises(AssertionError, match="Quux"):
        assert_parses(also_shouts, larger, corpus=tmp_path / "open")


def test_a_corpus_that_is_not_there_is_named(tmp_path):
    with pytest.raises(ValueError, match="nowhere"):
        assert_parses(lambda _: Result(), case_of("x", {}), corpus=tmp_path / "nowhere")
