from types import SimpleNamespace

import pytest

from callfuzz.dynamo_tools.bisection.bisecting import Bisector
from callfuzz.dynamo_tools.bisection.probing import Failing, Probe
from callfuzz.errors import UsageError
from callfuzz.oracles.mismatch import Mismatch

TRIMMED = Mismatch("arguments", "trimmed", "lost a space")
LEAK = Mismatch("content", "leaked", "leaked a newline")
PROBES = {
    ".": Probe(),
    "x": Probe((TRIMMED,)),
    "X": Probe((TRIMMED, LEAK)),
    "o": Probe((LEAK,)),
    "?": Probe(skipped="does not build"),
}


def bisect(spelled, good=None, bad=None, seen_in=None, failing=("arguments", "trimmed")):
    """The revisions are named 0, 1, 2 and so on."""
    names = [str(position) for position in range(len(spelled))]
    history = SimpleNamespace(kind="release", revisions=names, resolve=str)
    bisector = Bisector(history, lambda r: PROBES[spelled[int(r)]], failing and Failing(*failing))
    return bisector.run(good, bad, seen_in).to_json()


@pytest.mark.parametrize(
    ("spelled", "given", "change", "revision"),
    [
        ("xxx...", {}, "fixed", "3"),
        ("..xxxx", {}, "introduced", "2"),
        ("..xx..", {"seen_in": "2"}, "fixed", "4"),
        ("..xx..", {"bad": "2"}, "fixed", "4"),
        ("..xx..", {"good": "0", "bad": "3"}, "introduced", "2"),
        ("x..xxx", {"good": "1"}, "introduced", "3"),
        ("xx....", {"good": "4"}, "fixed", "2"),
        ("x.....", {"seen_in": "3"}, "fixed", "1"),
        ("..xxx?", {"seen_in": "0.9.6+local"}, "introduced", "2"),
        ("xxxxxx", {}, None, None),
    ],
)
def test_the_change_is_named(spelled, given, change, revision):
    answer = bisect(spelled, **given)
    assert (answer["change"], answer["revision"]) == (change, revision)


def test_another_fault_in_the_same_case_does_not_count():
    answer = bisect("XXooo.")
    assert answer["revision"] == "2"
    assert {
        "revision": "2",
        "status": "good",
        "detail": f"wrong in another way: {LEAK.detail}",
    } in (answer["steps"])


def test_a_bare_case_means_the_most_harmful_fault_of_the_bad_revision():
    answer = bisect("XXooo.", bad="0", good="5", failing=None)
    assert (answer["symptom"], answer["revision"]) == ("trimmed", "2")


def test_skipped_revisions_are_named_and_leave_the_answer_open():
    answer = bisect("xx??..")
    assert (answer["revision"], answer["before"]) == (None, "1")
    assert answer["candidates"] == ["2", "3", "4"]
    assert [s["revision"] for s in answer["steps"] if s["status"] == "skipped"] == ["2", "3"]


@pytest.mark.parametrize(
    ("spelled", "given", "message"),
    [
        ("xx.", {"good": "1", "bad": "0"}, "--good 1 has the fault: lost a space"),
        ("xo.", {"bad": "1"}, "--bad 1 does not have the fault"),
        ("?x.", {"bad": "0"}, "--bad 0 does not build"),
        (".x.", {}, "name one that has it with --bad"),
        ("???", {}, "no release could be tested. The newest does not build"),
    ],
)
def test_a_wrong_premise_is_refused(spelled, given, message):
    with pytest.raises(UsageError, match=message):
        bisect(spelled, **given)
