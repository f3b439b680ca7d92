"""A grammar may choose among the ways to write one turn, and is blamed only if it takes none."""

from dataclasses import replace

import pytest
from planting import written

from callfuzz.case import Named
from callfuzz.exact_json import Number
from callfuzz.oracles import read
from callfuzz.oracles.equivalents import equivalents
from callfuzz.result import same_calls
from callfuzz.triage.judge import Judge


def of(**properties):
    return {"type": "object", "properties": properties}


INTEGER, STRING = {"type": "integer"}, {"type": "string"}
BACKWARDS = of(b=STRING, a=STRING)
TWO = {"a": "x", "b": "y"}
HARMLESS = {
    "whole decimal": ("xgrammar", written({"a": Number("5.0")}, schema=of(a=INTEGER))),
    "integer past a double": ("xgrammar", written({"a": Number("5e400")}, schema=of(a=INTEGER))),
    "listed integer": (
        "xgrammar",
        written({"a": [Number("5e0")]}, schema=of(a={"type": "array", "items": {"enum": [5]}})),
    ),
    "key order": ("xgrammar", written(TWO, schema=BACKWARDS)),
    "nested key order": ("xgrammar", written({"c": TWO}, "hermes", schema=of(c=BACKWARDS))),
    "order in a branch": (
        "xgrammar",
        written({"c": TWO}, schema=of(c={"anyOf": [of(a=INTEGER), BACKWARDS]})),
    ),
    "sorted by the template": ("xgrammar", written(TWO, "gemma4", schema=BACKWARDS)),
    "required first": (
        "v2-grammar",
        written(TWO, "kimi_k3", schema=of(a=STRING, b=STRING) | {"required": ["b"]}),
    ),
    "required first, but not when nested": (
        "v2-grammar",
        written(
            {"a": "x", "c": TWO},
            "kimi_k3",
            schema=of(a=STRING, c=of(a=STRING, b=STRING) | {"required": ["b"]})
            | {"required": ["c"]},
        ),
    ),
    "last newline": ("v1-grammar", written(TWO, "nemotron_nano", parallel_tool_calls=False)),
    "newlines before a forced call": ("v1-grammar", written(TWO, tool_choice="required")),
    "newlines between reasoning and a forced call": (
        "v1-grammar",
        written(TWO, "qwen3_coder", tool_choice="required", starts_in_reasoning=True),
    ),
    "all at once": (
        "v1-grammar",
        written(
            {"a": Number("5.0"), "b": "x"},
            "nemotron_nano",
            schema=of(b=STRING, a=INTEGER),
            tool_choice=Named("f"),
        ),
    ),
}
HARMFUL = {
    "undeclared key": ("xgrammar", written(TWO | {"c": "z"}, schema=BACKWARDS)),
    "exponent in a number": (
        "xgrammar",
        written({"a": Number("5e0")}, schema=of(a={"type": "number", "maximum": 9})),
    ),
    "message closer": ("v1-grammar", written(TWO, "kimi_k3")),
    "no arguments": ("v1-grammar", written({}, "nemotron_nano", parallel_tool_calls=False)),
}


@pytest.mark.parametrize("name", HARMLESS | HARMFUL)
def test_a_grammar_is_incomplete_only_if_it_takes_no_equivalent(engines, name):
    grammar, case = (HARMLESS | HARMFUL)[name]
    judge = Judge(engines)
    assert not judge.outcome(case, grammar).accepts
    assert read(case).is_native
    blamed = [mismatch.property for mismatch in judge.mismatches(case, grammar)]
    assert blamed == ([] if name in HARMLESS else ["complete"])


@pytest.mark.parametrize("name", HARMLESS)
def test_an_equivalent_is_the_same_request_with_the_same_calls(name):
    _, case = HARMLESS[name]
    for other in equivalents(case):
        assert replace(other, chunks=case.chunks) == case
        assert same_calls(read(other).result.calls, read(case).result.calls)


def test_a_grammar_may_demand_the_newline_that_nemotron_writes_before_a_call():
    """After the prompt `<think></think>`, the template writes it before a call, not prose."""
    bare = written(TWO, "nemotron_nano")
    assert "\n" + bare.text in [other.text for other in equivalents(bare)]
    for opening, in_reasoning in (("Hi.\n", False), ("</think>\n", True)):
        case = replace(bare, chunks=(opening + bare.text,), starts_in_reasoning=in_reasoning)
        assert all(other.text.startswith(opening + "<tool_call>") for other in equivalents(case))


def test_a_grammar_may_demand_that_newline_before_prose_too():
    prose = replace(written({}, "nemotron_nano"), chunks=("Hello.",))
    assert [other.text for other in equivalents(prose)] == ["\nHello."]


@pytest.mark.parametrize(("schema", "may"), [({"const": [1, 2]}, True), ({"type": "array"}, False)])
def test_only_a_listed_array_may_be_held_to_its_compact_spelling(schema, may):
    case = written({"a": [1, 2]}, "glm47", schema=of(a=schema))
    assert any("[1,2]" in other.text for other in equivalents(case)) == may
