"""Each reader gives back what its family's writer was given, and knows a cut from a fault."""

from dataclasses import replace
from functools import cache

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from callfuzz import schemas
from callfuzz.case import Case, Tool
from callfuzz.exact_json import Number, same
from callfuzz.formats import FAMILIES
from callfuzz.formats.family import SPELLINGS
from callfuzz.oracles import read
from callfuzz.turn import Invocation, Turn

every_family = pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
quick = settings(
    max_examples=40,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
WORDS = [*" \n\t\"'\\<>/{}[](),:=&é😀x", "&amp;", "item", "null", "None", "True", "true", "5", '["']


# Cached, since building a strategy costs more than drawing from it.
@cache
def texts(family):
    markers = [*family.all_markers.values(), *family.special_tokens]
    pieces = [*WORDS, *markers, *(marker[:-1] for marker in markers)]
    return st.lists(st.sampled_from(pieces), max_size=3).map("".join)


@cache
def calls(family):
    keys = st.sampled_from(["a", "B", "item", "invoke"]) | texts(family)
    scalars = st.sampled_from([None, True, False, 0, -7, 2**70, Number("1.50"), Number("1e-7")])
    values = st.recursive(
        texts(family) | scalars,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=2),
        max_leaves=4,
    )
    names = st.sampled_from(["f", "a.b", "a-b", "a:1", "a/b"])
    arguments = st.dictionaries(keys, values, max_size=3)
    return st.builds(Invocation, names, arguments).filter(family.can_write)


@st.composite
def outputs(draw, family):
    """A turn, and a case that holds its text."""
    most = 2 if family.allows_parallel else 1
    drawn = draw(st.lists(calls(family), min_size=1, max_size=most, unique_by=lambda c: c.name))
    typed = draw(st.booleans())
    tools = tuple(Tool(c.name, schemas.infer(c.arguments) if typed else None) for c in drawn)
    prose = st.sampled_from(["", "Hi.", " a < b"])
    thinks = family.reasoning is not None and draw(st.booleans())
    turn = Turn(
        tuple(drawn),
        content=draw(prose) if family.allows_content else "",
        reasoning="So." if thinks else None,
        epilogue=draw(prose) if family.allows_epilogue else "",
    )
    opened = thinks and family.reasoning.opened_by != "model"
    text = family.write(turn, draw(st.sampled_from(SPELLINGS)), in_reasoning=opened)
    return turn, Case(family.name, tools, (text,), starts_in_reasoning=opened)


def assert_read_from(drawn, call, index, verdict):
    assert call.name == drawn.name
    for key, value in call.arguments.items():
        assert (index, key) in verdict.ambiguous_arguments or same(value, drawn.arguments[key])


@every_family
@quick
@given(st.data())
def test_a_written_turn_reads_back(family, data):
    turn, case = data.draw(outputs(family))
    verdict = read(case)
    assert verdict.is_whole, verdict.reason
    assert not verdict.errors
    assume(verdict.reason != "closer-in-json")
    assert not verdict.markup_in_prose
    assert replace(verdict.turn, calls=()) == replace(turn, calls=())
    for index, (drawn, call) in enumerate(zip(turn.calls, verdict.turn.calls, strict=True)):
        assert call.arguments.keys() == drawn.arguments.keys()
        assert_read_from(drawn, call, index, verdict)
    assert family.untyped or verdict.status == "valid"


@every_family
@settings(quick, max_examples=8)
@given(st.data())
def test_a_prefix_is_truncated_and_holds_only_what_was_finished(family, data):
    turn, case = data.draw(outputs(family))
    finished = 0
    for end in range(len(case.text)):
        verdict = read(replace(case, chunks=(case.text[:end],), finish="length"))
        assert verdict.status == "truncated", (case.text[:end], verdict.reason)
        if verdict.markup_in_prose:
            continue
        assert len(verdict.turn.calls) >= finished
        finished = len(verdict.turn.calls)
        for index, call in enumerate(filter(None, [*verdict.turn.calls, verdict.open_call])):
            assert_read_from(turn.calls[index], call, index, verdict)
            assert index == finished or call.arguments.keys() == turn.calls[index].arguments.keys()


@every_family
@quick
@given(st.data())
def test_damaged_text_gets_a_verdict_with_a_reason(family, data):
    _, case = data.draw(outputs(family))
    pieces = family.pieces(case.text)
    for _ in range(data.draw(st.integers(1, 3))):
        pieces[data.draw(st.integers(0, len(pieces) - 1))] = data.draw(texts(family))
    verdict = read(replace(case, chunks=("".join(pieces),)))
    assert (verdict.status == "valid") == (not verdict.reason)
