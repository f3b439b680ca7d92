from random import Random

import pytest

from callfuzz.case import Case
from callfuzz.formats import FAMILIES
from callfuzz.oracles import read
from callfuzz.runner.regression.loading import checked
from callfuzz.strategies.choices import RandomDraw
from callfuzz.strategies.scrambling import draw_scrambled
from callfuzz.triage.rewriting import splits_a_token


def scrambled(family, requests, literals=()):
    draw = RandomDraw(Random(family))
    return [c for _ in range(requests) for c in draw_scrambled(draw, FAMILIES[family], literals, 2)]


@pytest.mark.parametrize("family", FAMILIES)
def test_each_case_is_one_that_check_can_read_back(family):
    for case in scrambled(family, 6):
        assert checked(Case.from_json(case.to_json())) == case
        assert not splits_a_token(case)


def test_the_text_is_of_every_status_and_values_do_not_always_fit():
    verdicts = [read(case) for case in scrambled("glm47", 100)]
    assert {v.status for v in verdicts} == {"valid", "ambiguous", "truncated", "malformed"}
    assert {bool(v.errors) for v in verdicts if v.status == "valid" and v.turn.calls} == {
        True,
        False,
    }


def test_a_literal_stands_as_markup_and_as_a_whole_value():
    cases = scrambled("hermes", 100, ["<legacy>", "yes"])
    assert any("<legacy>" in case.text for case in cases)
    assert any("yes" in c.arguments.values() for case in cases for c in read(case).turn.calls)
