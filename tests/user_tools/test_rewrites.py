"""The promise of the rewrites, held against the plain `jsonschema` validator."""

import copy
from collections import Counter

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from callfuzz.user_tools.fixing.changes import Change, changed
from callfuzz.user_tools.fixing.rewrites import FLATTEN_ROOT, REWRITES, SUMMARIES
from callfuzz.user_tools.probes.contents import Slot

STRING, NULL, INTEGER = ({"type": kind} for kind in ("string", "null", "integer"))
STRINGS, OBJECT = {"type": "array", "items": STRING}, {"type": "object"}
A, B = {"$ref": "#/$defs/A"}, {"$ref": "#/$defs/B"}
CLOSED = {"properties": {"a": STRING}, "additionalProperties": False}
# Few enough that every call made of them can be tried.
VALUES = [None, True, 1, 1.5, "", "x", "=x", "x\n=", "x$", [], ["x"], [1], {}, {"a": "x"}, {"c": 1}]
CALLS = [
    {},
    *({key: value} for key in "abc" for value in VALUES),
    *({"a": a, "b": b} for a in VALUES for b in (None, "x")),
]
LEAVES = [
    *(STRING, NULL, INTEGER, STRINGS, OBJECT, {"type": "array"}, {}, {"not": {}}, B, B),
    *({"enum": members} for members in (["x", "=x"], [1, 1.5], ["x", None], [None])),
    *({"type": kinds, "items": STRING} for kinds in (["string", "null"], ["string", "array"])),
    *(STRING | {"pattern": p} for p in ("^=", "=$", "x", r"x\$", "^=|x$", "^(=|x)", "[|$]")),
    *({"anyOf": [STRING, other]} for other in (NULL, STRINGS, OBJECT)),
    *({"type": ["string", "null"], "enum": members} for members in (["x"], ["x", None], [None])),
    CLOSED,
]
AN_ID = (("a", "id"),)
BESIDE = [
    *[{}] * 4,
    {"default": None},
    {"description": "As JSON"},
    {"properties": {"c": INTEGER}},
    {"maxLength": 1},
]


def schemas_of(leaves):
    def wrapping(inner):
        keywords = st.sampled_from(["anyOf", "anyOf", "oneOf", "allOf"])
        wrapped = st.builds(lambda k, v: {k: v}, keywords, st.lists(inner, min_size=1, max_size=3))
        return wrapped | wrapped | inner.map(lambda schema: {"not": schema})

    plain = st.recursive(st.sampled_from(leaves), wrapping, max_leaves=4)
    unions = st.builds(
        lambda keyword, other, more: {keyword: [STRING, other, *more]},
        st.sampled_from(["anyOf", "oneOf"]),
        st.sampled_from([NULL, STRINGS, OBJECT, INTEGER]),
        st.lists(plain, max_size=1),
    )
    return st.builds(dict.__or__, plain | unions, st.sampled_from(BESIDE))


@st.composite
def objects(draw, keys):
    pointing = [{"$ref": "#/properties/a"}] if keys == "ab" else []
    members = {key: draw(schemas_of([*LEAVES, A, A, *pointing * (key == "b")])) for key in keys}
    closing = draw(st.sampled_from([{}, {}, {"additionalProperties": False}]))
    required = draw(st.sampled_from([[], [], [keys[0]]]))
    return {"type": "object", "properties": members, "required": required, **closing}


@st.composite
def roots(draw):
    definitions = {"A": draw(schemas_of(LEAVES)), "B": draw(st.sampled_from(LEAVES[:6]))}
    if draw(st.integers(0, 3)):
        return draw(objects("ab")) | {"$defs": definitions}
    first, second = draw(objects("a")), draw(objects(draw(st.sampled_from(["a", "b", "ba"]))))
    return {"allOf": [first, {"$ref": "#/$defs/C"}], "$defs": definitions | {"C": second}}


def taken_by(schema):
    validator = Draft202012Validator(schema)
    return {index for index, call in enumerate(CALLS) if validator.is_valid(call)}


def test_every_value_of_the_new_schema_is_valid_under_the_old():
    made = Counter()

    @settings(max_examples=80, derandomize=True, deadline=None, suppress_health_check=HealthCheck)
    @given(roots(), st.permutations(list(REWRITES)), st.sampled_from([(), AN_ID]))
    @example({"properties": {"a": {"enum": [1, 1.5]}}}, ["add-type"], ())
    @example(
        {"properties": {"a": {"oneOf": [STRING, OBJECT], "format": "json"}}}, ["json-only"], ()
    )
    @example(
        {"properties": {"a": {"type": ["string", "array"], "items": STRING}}}, ["list-only"], ()
    )
    @example({"properties": {"a": {"type": "array"}}}, ["describe-contents"], ())
    @example({"properties": {"a": {"oneOf": [STRING, INTEGER]}}}, ["text-only"], AN_ID)
    @example(
        {"properties": {"a": {"type": ["string", "null"], "enum": ["x"]}}}, ["split-types"], ()
    )
    @example({"properties": {"a": {"oneOf": [NULL, {}]}}}, ["drop-null"], ())
    @example({"properties": {"a": {"allOf": [CLOSED], "properties": {"c": {}}}}}, ["inline"], ())
    def promise(schema, order, holds):
        changes = [Change(FLATTEN_ROOT), *(Change(name, "a") for name in order)]
        before = None
        for change in changes:
            kept = copy.deepcopy(schema)
            new = changed(schema, [change], Slot("f", holds))
            assert schema == kept
            if new != schema:
                made[change.rewrite] += 1
                before, after = taken_by(schema) if before is None else before, taken_by(new)
                narrows = change.argument and REWRITES[change.rewrite].narrows
                assert after <= before if narrows else after == before, change
                schema, before = new, after

    promise()
    assert made.keys() == SUMMARIES.keys()


def rewritten(name, schema, **root):
    whole = {"type": "object", "properties": {"a": schema}, **root}
    return changed(whole, [Change(name, "a")], Slot("f"))


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("drop-null", {"anyOf": [STRING, NULL], "default": None, "title": "A"}, {"title": "A"}),
        ("drop-null", {"type": ["string", "null"], "enum": ["x", None]}, {"enum": ["x"]}),
        ("drop-null", STRING | {"nullable": True}, {}),
        ("add-type", {"enum": ["1", "2"]}, {"enum": ["1", "2"]}),
        ("anchor-pattern", STRING | {"pattern": "^="}, {"pattern": r"^=[\s\S]*$"}),
        ("inline", {"anyOf": [{"not": {}}, STRING]}, {}),
    ],
)
def test_a_string_comes_out_plain(name, old, new):
    assert rewritten(name, old)["properties"]["a"] == STRING | new


def test_a_lone_default_becomes_a_list_too():
    new = rewritten("list-only", {"anyOf": [STRING, STRINGS], "default": "eu"})
    assert new["properties"]["a"] == STRINGS | {"default": ["eu"]}


def test_a_pattern_is_anchored_in_the_definitions_that_the_argument_uses():
    formula = STRING | {"pattern": "^="}
    definitions = {"A": {"items": B}, "B": formula, "other": formula}
    new = rewritten("anchor-pattern", A, **{"$defs": definitions})["$defs"]
    assert (new["B"]["pattern"], new["other"]) == (r"^=[\s\S]*$", formula)


def test_a_definition_goes_with_its_last_use():
    definitions = {"A": {"type": "array", "items": B}, "B": STRING, "unused": NULL}
    new = rewritten("inline", A | {"description": "Mine"}, **{"$defs": definitions})
    assert new["properties"]["a"] == {"type": "array", "items": B, "description": "Mine"}
    assert list(new["$defs"]) == ["B", "unused"]


@pytest.mark.parametrize(
    ("name", "schema", "root"),
    [
        ("drop-null", {"anyOf": [INTEGER, NULL]}, {"required": ["a"]}),
        ("drop-null", {"anyOf": [INTEGER, NULL]}, {"anyOf": [{"required": ["a"]}]}),
        ("drop-null", {"anyOf": [INTEGER, NULL], "default": 10}, {}),
        ("drop-null", {"anyOf": [STRING, NULL], "description": "Pass null to clear it"}, {}),
        ("list-only", {"anyOf": [STRING, {"type": "array", "items": {"enum": ["x"]}}]}, {}),
        ("list-only", {"anyOf": [STRING, STRINGS | {"minItems": 2}]}, {}),
        ("list-only", {"anyOf": [{"type": "string", "enum": ["all"]}, STRINGS]}, {}),
        ("json-only", {"anyOf": [STRING, OBJECT], "description": "A name, or settings"}, {}),
    ],
)
def test_what_only_the_old_schema_can_say_is_not_taken_away(name, schema, root):
    assert rewritten(name, schema, **root)["properties"]["a"] == schema
