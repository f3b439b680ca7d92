"""The schema decides what a value without a type on the wire is."""

import pytest
from planting import written

from callfuzz.case import Case, Tool
from callfuzz.exact_json import Number, same
from callfuzz.formats import FAMILIES
from callfuzz.oracles import read
from callfuzz.turn import Invocation, Turn

UNTYPED = [name for name, family in FAMILIES.items() if family.untyped]
STRING, INTEGER = {"type": "string"}, {"type": "integer"}
STRINGS = {"type": "array", "items": STRING}
DEFS = {"n": INTEGER, "alias": {"$ref": "#/$defs/n"}, "loop": {"$ref": "#/$defs/loop"}}


def verdict_on(family, root, arguments):
    text = FAMILIES[family].write(Turn((Invocation("f", arguments),)))
    return read(Case(family, (Tool("f", root),), (text,)))


def with_a(schema):
    return {"type": "object", "properties": {"a": schema}, "$defs": DEFS}


@pytest.mark.parametrize("family", UNTYPED)
@pytest.mark.parametrize(
    ("root", "text", "value"),
    [
        (with_a(STRING), "5", "5"),
        (with_a(STRING), "null", "null"),
        (with_a(INTEGER), "5", 5),
        (with_a(INTEGER), "5.0", Number("5.0")),
        (with_a({"type": ["string", "integer"]}), "007", "007"),
        (with_a({"type": ["string", "integer"]}), "1.5", "1.5"),
        (with_a({"type": ["string", "integer"]}), '"5"', '"5"'),
        (with_a({"$ref": "#/$defs/alias"}), "5", 5),
        (with_a({"enum": ["5", 6]}), "5", "5"),
        (with_a({"enum": ["5", 6]}), "6", 6),
        (with_a({"const": True}), "true", True),
        (with_a({"anyOf": [{"type": "string", "minLength": 2}, INTEGER]}), "5", 5),
        (with_a({"allOf": [{"type": ["string", "integer"]}, {"not": STRING}]}), "5", 5),
        ({"additionalProperties": INTEGER}, "5", 5),
        ({"patternProperties": {"^a": INTEGER}, "additionalProperties": STRING}, "5", 5),
        ({"allOf": [{"properties": {"a": INTEGER}}]}, "5", 5),
        ({"$ref": "#/$defs/o", "$defs": {"o": {"properties": {"a": INTEGER}}}}, "5", 5),
        ({"const": {"a": 5}}, "5", 5),
        ({}, "word", "word"),
    ],
)
def test_one_reading_validates(family, root, text, value):
    verdict = verdict_on(family, root, {"a": text})
    assert (verdict.status, verdict.errors) == ("valid", ())
    assert same(verdict.turn.calls[0].arguments, {"a": value})


@pytest.mark.parametrize("family", UNTYPED)
@pytest.mark.parametrize(
    ("schema", "text"),
    [
        ({"type": ["string", "integer"]}, "5"),
        ({"type": ["string", "null"]}, "null"),
        ({"type": "string", "nullable": True}, "null"),
        ({}, "true"),
        ({"$ref": "#/$defs/loop"}, "5"),
        ({"$ref": "#/nowhere"}, "5"),
        (INTEGER, "word"),
        ({"enum": ["x", 1]}, "5"),
    ],
)
def test_several_readings_or_none_are_ambiguous_and_read_as_the_string(family, schema, text):
    verdict = verdict_on(family, with_a(schema), {"a": text, "b": "word"})
    assert (verdict.status, verdict.reason) == ("ambiguous", "untyped-value")
    assert verdict.ambiguous_arguments == {(0, "a")}
    assert verdict.turn.calls[0].arguments["a"] == text


@pytest.mark.parametrize("family", UNTYPED)
@pytest.mark.parametrize(
    ("schema", "value", "keyword"),
    [
        ({"enum": ["x"]}, " x", "enum"),
        ({"type": "string", "minLength": 1}, "", "minLength"),
        ({"type": "integer", "maximum": 3}, 5, "maximum"),
    ],
)
def test_the_declared_type_settles_an_invalid_value(family, schema, value, keyword):
    verdict = verdict_on(family, with_a(schema), {"a": value})
    assert (verdict.status, verdict.turn.calls[0].arguments) == ("valid", {"a": value})
    assert [error.keyword for _, error in verdict.errors] == [keyword]


@pytest.mark.parametrize("family", UNTYPED)
@pytest.mark.parametrize("arguments", [{"v": "5", "kind": "text"}, {"v": 5, "kind": "count"}])
def test_a_later_argument_picks_the_branch_of_a_root_union(family, arguments):
    kinds = {"text": STRING, "count": INTEGER}
    root = {"oneOf": [{"properties": {"kind": {"const": k}, "v": v}} for k, v in kinds.items()]}
    verdict = verdict_on(family, root, arguments)
    assert (verdict.status, verdict.turn.calls[0].arguments) == ("valid", arguments)


def test_python_constants_are_readings_only_where_the_template_writes_them():
    optional = with_a({"type": ["integer", "null"]})
    assert verdict_on("qwen3_coder", optional, {"a": None}).turn.calls[0].arguments == {"a": None}
    either = with_a({"type": ["string", "null"]})
    assert verdict_on("qwen3_coder", either, {"a": "None"}).status == "ambiguous"
    assert verdict_on("glm47", either, {"a": "None"}).status == "valid"


@pytest.mark.parametrize("family", ["qwen3_coder", "glm47", "minimax_m2"])
def test_a_closer_in_nested_json_is_data_unless_the_value_may_be_a_string(family):
    arguments = {"a": [FAMILIES[family].raw_closer]}
    verdict = verdict_on(family, with_a(STRINGS), arguments)
    assert (verdict.status, verdict.turn.calls[0].arguments) == ("valid", arguments)
    verdict = verdict_on(family, with_a({"anyOf": [STRING, STRINGS]}), arguments)
    assert (verdict.reason, verdict.markup_in_prose) == ("closer-in-json", True)


def test_strings_that_would_join_into_json_stay_apart_when_the_schema_says_string():
    arguments = {"a": '["', "b": '"]'}
    verdict = verdict_on("glm47", with_a(STRING), arguments)
    assert (verdict.status, verdict.turn.calls[0].arguments) == ("valid", arguments)


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        (STRING, ""),
        ({"type": "array"}, []),
        ({"type": "object"}, {}),
        (STRINGS, ["5"]),
        ({"type": "object", "properties": {"item": INTEGER}}, {"item": 5}),
        ({"type": "array", "prefixItems": [STRING], "items": INTEGER}, ["5", 5]),
        ({"type": "array", "items": {"type": ["integer", "null"]}}, [None, 1]),
        ({"type": "object", "properties": {"a": {"$ref": "#"}}}, {"a": {"a": {}}}),
        ({"enum": [[1, "2"]]}, [1, "2"]),
    ],
)
def test_the_schema_types_nested_elements(schema, value):
    verdict = verdict_on("minimax_m3", with_a(schema), {"a": value})
    assert verdict.status == "valid"
    assert same(verdict.turn.calls[0].arguments["a"], value)


def test_too_many_readings_to_try_raise_no_schema_error():
    schema = {"type": "array", "not": {"prefixItems": [STRING]}}
    verdict = verdict_on("minimax_m3", with_a(schema), {"a": list(range(40))})
    assert (verdict.status, verdict.errors) == ("ambiguous", ())


@pytest.mark.parametrize(("kind", "is_whole"), [("object", True), ("string", False)])
def test_a_minimax_m3_string_that_holds_its_own_closer_has_no_reading(kind, is_whole):
    case = written({"a": {"a": "x"}}, "minimax_m3", schema={"properties": {"a": {"type": kind}}})
    assert read(case).is_whole == is_whole
