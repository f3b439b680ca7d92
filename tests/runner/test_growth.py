"""The decision, on made-up clocks. Only the slow test measures real time."""

import itertools
from dataclasses import replace

import pytest

from callfuzz.formats import FAMILIES
from callfuzz.oracles import read
from callfuzz.oracles.growth import SHOWN_SIZE, repeatable, shapes, superlinear
from callfuzz.triage.rewriting import splits_a_token


def test_quadratic_time_is_found_over_several_sizes():
    times = superlinear(lambda size: size, lambda size: (size / 20_000) ** 2)
    assert [size for size, _ in times] == [2000, 4000, 8000, 16000]


def test_a_fixed_cost_for_each_chunk_does_not_hide_quadratic_time():
    assert superlinear(lambda size: size, lambda size: size * 1.5e-6 + (size / 330_000) ** 2)


def test_one_jump_in_the_cost_of_a_character_raises_no_alarm():
    assert not superlinear(lambda size: size, lambda size: size * (5e-5 if size > 9000 else 1e-5))


@pytest.mark.parametrize("per_character", [1e-7, 1e-5, 1e-3])
def test_linear_time_raises_no_alarm(per_character):
    assert superlinear(lambda size: size, lambda size: size * per_character) is None


def test_a_suspect_that_the_deadline_leaves_unconfirmed_raises_no_alarm():
    in_time = itertools.chain([1] * 7, itertools.repeat(0))
    assert superlinear(lambda size: size, lambda size: (size / 20_000) ** 2 * next(in_time)) is None


def test_noise_that_does_not_repeat_raises_no_alarm():
    noise = itertools.chain([1, 2, 4, 8], itertools.repeat(1))
    assert superlinear(lambda size: size, lambda size: size * 1e-5 * next(noise)) is None


@pytest.mark.parametrize("family", FAMILIES.values(), ids=list(FAMILIES))
def test_every_shape_is_a_whole_turn_in_small_chunks(family):
    for _, case_of in shapes(family):
        case = case_of(400)
        assert read(case).is_whole
        assert len(case.chunks) > 20


@pytest.mark.parametrize("family", FAMILIES.values(), ids=list(FAMILIES))
def test_a_shown_case_says_how_to_lengthen_it(family):
    for _, case_of in shapes(family):
        case = case_of(SHOWN_SIZE)
        place, more = repeatable(case)
        longer = replace(case, chunks=case.chunks[:place] + more * 5 + case.chunks[place:])
        assert read(longer).is_whole
        assert len(longer.text) > len(case.text) + 200
        assert not splits_a_token(longer)


@pytest.mark.slow
def test_minimax_m2_is_superlinear_on_v2_and_deepseek_v41_is_not(callfuzz):
    flags = ("run", "--source", "growth", "--no-known", "--json", "--time", "2m")
    slow = callfuzz(*flags, "--family", "minimax_m2", "--target", "v2-tool")
    assert [finding["property"] for finding in slow.json["findings"]] == ["growth"]
    assert callfuzz(*flags, "--family", "deepseek_v41", "--target", "v2-unified").returncode == 0
