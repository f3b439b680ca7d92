from dataclasses import replace

import pytest
from planting import written

from callfuzz.formats import FAMILIES
from callfuzz.oracles import read
from callfuzz.triage.variations import in_family, neighbours, siblings

SPACED = written({"a": " x"})


def arguments(case):
    return [call.arguments for call in read(case).turn.calls]


def test_neighbours_are_seeded_and_distinct():
    first, again, other = ([n.case for n in neighbours(SPACED, seed)] for seed in (1, 1, 2))
    assert first == again != other
    assert len({SPACED, *first}) == len(first) + 1


def test_the_first_few_vary_every_kind():
    found = list(neighbours(SPACED, families=siblings("deepseek_v4")))[:12]
    kinds = {"chunking", "character", "position", "nesting", "context", "family"}
    assert {neighbour.kind for neighbour in found} == kinds


@pytest.mark.parametrize("value", ["\tx", "\u3000x", [" x"], {"k": " x"}, "x "])
def test_a_leading_space_has_this_neighbour(value):
    assert [{"a": value}] in [arguments(n.case) for n in neighbours(SPACED)]


def test_a_marker_becomes_the_other_familys_marker():
    case = written({"a": "</｜DSML｜invoke>"})
    (moved,) = (n.case for n in neighbours(case, families=["deepseek_v41"]) if n.kind == "family")
    assert (moved.family, arguments(moved)) == ("deepseek_v41", [{"a": "</｜DSML｜ invoke>"}])


@pytest.mark.parametrize("family", ["deepseek_v41", "glm47", "hermes"])
def test_a_cut_keeps_its_place_in_another_family(family):
    case = written({"a": "one two"})
    at = case.text.index(" two")
    moved = in_family(replace(case, chunks=(case.text[:at], case.text[at:])), family)
    assert [moved.chunks[0][-3:], moved.chunks[1][:4]] == ["one", " two"]


def test_an_escaped_half_of_a_surrogate_pair_is_not_written_raw():
    case = written({"a": "x"}, "hermes")
    escaped = replace(case, chunks=(case.text.replace('"x"', r'"\ud83d"'),))
    assert in_family(escaped, "gemma4") is None


@pytest.mark.parametrize("family", FAMILIES)
def test_the_neighbours_of_valid_text_are_valid(family):
    case = written({"a": "x & y", "n": 2**64}, family)
    if (tags := FAMILIES[family].reasoning) and tags.always:
        case = written({"a": "x & y", "n": 2**64}, family, starts_in_reasoning=True)
    found = [n.case for n in neighbours(case)]
    assert len(found) > 20
    assert {read(other).status for other in found} == {"valid"}


def test_cut_off_text_is_varied_too():
    cut_off = replace(SPACED, chunks=(SPACED.text[:-30],), finish="length")
    assert {"chunking", "context"} <= {n.kind for n in neighbours(cut_off)}


@pytest.mark.parametrize("framing", ["", "\n\n"])
def test_a_case_gets_empty_reasoning_in_a_family_that_always_reasons(framing):
    case = written({"a": "x"}, "qwen3_coder")
    moved = in_family(replace(case, chunks=(case.text + framing + case.text,)), "nemotron3")
    assert (read(moved).turn.reasoning, arguments(moved)) == ("", [{"a": "x"}] * 2)
