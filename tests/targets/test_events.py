import pytest

from callfuzz.result import Call, Result
from callfuzz.targets.events import fold


def delta(index=0, **fields):
    return {"call": {"index": index, **fields}}


def test_deltas_append():
    events = [
        {"reasoning": "a"},
        {"content": "b"},
        delta(name="f", arguments="{"),
        {"content": "c"},
    ]
    assert fold([*events, delta(arguments="}")]) == Result("a", "bc", (Call("f", "{}"),))


def test_a_call_that_is_never_complete_is_not_returned():
    assert fold([delta(name="f", arguments="{}", complete=False)]).calls == ()


@pytest.mark.parametrize(
    ("events", "error"),
    [
        ([delta(1, name="f")], "index-out-of-sequence"),
        ([delta(name="f"), delta(name="f")], "name-sent-twice"),
        ([delta(arguments="{}"), delta(name="f")], "arguments-before-name"),
        ([delta(name="f", id="x"), delta(1, name="g", id="x")], "repeated-id"),
    ],
)
def test_an_unsound_stream_is_named(events, error):
    assert fold(events).delta_errors == (error,)
