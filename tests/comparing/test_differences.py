import json

import pytest
from planting import written

from callfuzz.comparing.differences import Difference
from callfuzz.policy import LENIENT
from callfuzz.result import Call, Result
from callfuzz.triage.judge import mismatches_of


@pytest.mark.parametrize(
    ("sent", "base", "head", "change"),
    [
        (" x", " x", "x", "broken"),
        (" x", "x", " x", "fixed"),
        (" x", "x", "y", "broken"),
        (" x", "y", "x", "changed"),
        ("\n ", "", " ", "changed"),
        ("\n x \n", "x", " x ", "changed"),
    ],
)
def test_only_more_harm_is_broken(sent, base, head, change):
    case = written({"a": sent})
    sides = [Result(calls=(Call("f", json.dumps({"a": value})),)) for value in (head, base)]
    wrong = [mismatches_of(case, side, LENIENT, lambda side=side: side) for side in sides]
    assert Difference(case, *sides, *wrong).change == change
