import pytest

from callfuzz import exact_json
from callfuzz.case import Tool
from callfuzz.formats import FAMILIES
from callfuzz.user_tools.probes import fixed
from callfuzz.user_tools.probes.drawn import Drawing, drawn_probes
from callfuzz.user_tools.probes.samples import DIFF, samples_for
from callfuzz.user_tools.reading.own_tool import OwnTool
from callfuzz.validation import schema_errors

QWEN = FAMILIES["qwen3_coder"]
STRING = {"type": "string"}
NODE = {
    "type": "object",
    "properties": {"text": STRING, "next": {"anyOf": [{"$ref": "#/$defs/N"}, {"type": "null"}]}},
    "required": ["text", "next"],
}
# As Pydantic, Zod and older drafts write them.
BUILDABLE = {
    "recursive": {"$ref": "#/$defs/N"},
    "wrapped-reference": {"allOf": [{"$ref": "#/$defs/N"}], "description": ""},
    "zod-optional": {"anyOf": [{"not": {}}, STRING]},
    "zod-email": {"type": "string", "format": "email", "pattern": r"^(?!\.)[\w.]+@[\w.]+$"},
    "type-list": {"type": ["integer", "null"], "minimum": 1000},
    "tuple": {"type": "array", "items": [STRING, {"type": "number"}], "minItems": 2},
    "set": {"type": "array", "items": STRING, "uniqueItems": True, "minItems": 2},
    "record": {"type": "object", "additionalProperties": {"type": "number"}, "minProperties": 3},
    "narrow-range": {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 0.0001},
    "draft-4-range": {"type": "number", "minimum": 100, "exclusiveMinimum": True},
    "pattern": {"type": "string", "pattern": r"^v\d+\.\d+$"},
    "pattern-with-tab": {"type": "string", "pattern": r"^a\tb$"},
    "pattern-with-property": {"type": "string", "pattern": r"^\p{Lu}+$"},
    "anything": {},
}


def survey_of(properties, **root):
    schema = {"type": "object", "properties": properties, "$defs": {"N": NODE}, **root}
    tool = Tool("f", exact_json.loads(exact_json.dumps(schema)), strict=None)
    fixed_pass = fixed.FixedPass(OwnTool(tool, "f", "test"))
    return tool, fixed_pass, fixed_pass.probes(samples_for(QWEN))


def values_of(probes, key, *, everyday=True):
    return [p.arguments[key] for p in probes if p.varied.get(key) is everyday]


@pytest.mark.parametrize("name", BUILDABLE)
def test_each_kind_of_schema_gets_valid_values_fixed_and_drawn(name):
    tool, fixed_pass, probes = survey_of({"a": BUILDABLE[name]}, required=["a"])
    drawn = drawn_probes(QWEN, Drawing(tool, {}), "seed", 4)
    assert values_of(probes, "a") and drawn and not fixed_pass.skipped
    assert [p.arguments for p in probes + drawn if schema_errors(tool, p.arguments)] == []


def test_samples_reach_every_branch_and_depth():
    union = {"anyOf": [STRING, {"type": "array", "items": {"$ref": "#/$defs/N"}}, {"type": "null"}]}
    values = [probe.arguments.get("a") for probe in survey_of({"a": union})[2][1:]]
    assert DIFF in values and None in values and "007" in values
    assert [{"text": DIFF, "next": {"text": DIFF, "next": None}}] in values


def test_only_a_pattern_that_is_meant_for_a_part_gets_more_than_it_matches():
    patterns = {"url": "^https://", "digits": "[0-9]+"}
    probes = survey_of({key: STRING | {"pattern": p} for key, p in patterns.items()})[2]
    assert "https://report" in values_of(probes, "url")
    assert all(value.isdigit() for value in values_of(probes, "digits"))


def test_arguments_that_exclude_each_other_are_tried_apart():
    either = [{"required": ["a"]}, {"required": ["b"]}]
    probes = survey_of({"a": STRING, "b": STRING}, oneOf=either)[2]
    assert {tuple(probe.arguments) for probe in probes} == {("a",), ("b",)}


@pytest.mark.parametrize(
    ("schema", "argument", "keyword"),
    [
        ({"$ref": "https://example.invalid/a.json"}, "a", "$ref"),
        ({"$ref": "#/properties/a"}, "a", "$ref"),
        ({"type": "object", "properties": {"in": {"$ref": "#/nowhere"}}}, "a.in", "$ref"),
        ({"type": "string", "pattern": "^(unclosed$"}, "a", "pattern"),
        ({"type": "string", "pattern": "^(.*)*(.*)*!$"}, "a", "pattern"),
        ({"type": "integer", "minimum": 5, "maximum": 4}, "a", "minimum"),
        ({"type": "number", "minimum": exact_json.Number("1e999999999")}, "a", "minimum"),
        ({"type": "string", "minLength": 10**9, "maxLength": 10**9}, "a", "minLength"),
        ({"type": "array", "minItems": 10**9, "maxItems": 10**9}, "a", "minItems"),
    ],
)
def test_what_cannot_be_built_is_named_and_the_rest_is_tried(
    monkeypatch, schema, argument, keyword
):
    monkeypatch.setattr(fixed, "_SECONDS", 0.5)
    _, fixed_pass, probes = survey_of({"a": schema, "b": STRING})
    assert [(s.argument, s.keyword) for s in fixed_pass.skipped.values()] == [(argument, keyword)]
    assert DIFF in values_of(probes, "b", everyday=False)


def test_an_invalid_schema_is_named_and_never_sent():
    _, fixed_pass, probes = survey_of({"a": {"type": "str"}})
    assert probes == []
    assert "properties.a.type" in fixed_pass.skipped[None].reason
