import json
from dataclasses import replace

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


@pytest.mark.parametrize("target", ["v1-stream", "v2-tool", "v2-unified"])
def test_the_bridge_tells_after_how_many_chunks_text_was_sent(engines, target):
    case = written({}, "qwen3_coder")
    cases = [replace(case, chunks=chunks) for chunks in (("a", "<", "b"), ("a<", "b"))]
    head, base = engines.targets[target].run(cases)
    # `<` may begin a marker, so it waits for the next chunk.
    assert (head.delivery.delay, base.delivery.delay) == (1 + 3 + 3, 1 + 2 + 2)
    assert Difference(case, head, base, (), ()).shape == "sent-later"
