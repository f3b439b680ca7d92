"""A schema is judged as JSON Schema defines it, or refused by name within the limit of time."""

from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from itertools import product

import jsonschema
import pytest

from callfuzz import cpu_limit, patterns
from callfuzz.case import Tool
from callfuzz.errors import UsageError
from callfuzz.exact_json import Number
from callfuzz.validation import check_patterns, check_schema, schema_errors


def is_valid(schema, value):
    return not schema_errors(Tool("f", schema), value)


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        (r"^\p{L}+$", "é字", True),
        (r"^\p{L}+$", "p{L}", False),
        (r"^[\p{Lu}\_\-\ ]+$", "É_- ", True),
        (r"^[\w-.]+$", "a-b.c", True),
        (r"^[.-\w]+$", "/", False),
        (r"^\\d-$", "\\d-", True),
        (r"^\d$", "٣", False),
        (r"^a$", "a\n", False),
        (r"^.$", "\r", False),
        (r"^.$", "😀", True),
        (r"^.$", "\ud800", True),
        (r"^[^]$", "\n", True),
        (r"^(?<n>a)\k<n>$", "aa", True),
        (r"^x{1,99999999999}$", "xx", True),
        (r"(?i)\A(?P<n>a)\Z", "A", True),
        (r"\Aa", "Aa", False),
        (r"(", "", None),
        (r"[[:alpha:]]", "a", None),
    ],
)
def test_a_pattern_is_read_as_ecmascript(pattern, text, expected):
    assert patterns.matches(pattern, text) is expected


def test_a_match_is_found_in_part_or_in_whole():
    assert patterns.first_match(r"\p{Lu}+", "éÉA字") == "ÉA"
    assert patterns.matches("a|ab", "ab", whole=True)
    assert patterns.matches("a", "ab", whole=True) is False


def test_the_approximation_of_a_pattern_takes_what_the_pattern_takes():
    near = patterns.approximation(r"^(?<n>\p{Lu})[\p{Ll}\u{2d}]+$")
    assert near.search("Éa-ж") and not near.search("aa")
    assert patterns.approximation("x{1,99999999999}") is None


@pytest.mark.parametrize("schema", [{"patternProperties": {"(": {}}}, {"items": {"pattern": "("}}])
def test_a_pattern_that_cannot_be_read_is_named(schema):
    with pytest.raises(UsageError, match=r"the pattern '\(' is no regular expression"):
        check_patterns(Tool("f", schema))


@pytest.mark.parametrize(
    ("schema", "problem"),
    [
        ({"$ref": "#/required/0", "required": ["a"]}, "'#/required/0' names no schema"),
        ({"$ref": "#/required/x", "required": ["a"]}, "'#/required/x' names no schema"),
        ({"$ref": "#/a", "a": {"$ref": "#/b"}, "b": {"anyOf": 1}}, "#/b.anyOf is not valid"),
        ({"items": {"$id": "http://["}}, "names no schema"),
    ],
)
def test_a_reference_to_what_is_no_schema_is_refused(schema, problem):
    with pytest.raises(UsageError, match=problem):
        check_schema(Tool("f", schema))


@pytest.mark.parametrize("others", ["additionalProperties", "unevaluatedProperties"])
def test_keys_are_matched_as_ecmascript(others):
    inner = {"patternProperties": {r"^\p{L}+$": {"type": "integer"}}, others: False}
    inner["$schema"] = "https://json-schema.org/draft/2020-12/schema"
    values = [{"é": 1}, {"é": "1"}, {"1": 1}]
    assert [is_valid({"properties": {"a": inner}}, {"a": v}) for v in values] == [
        True,
        False,
        False,
    ]


def test_unevaluated_keys_are_those_that_jsonschema_finds():
    def has(key, value=True):
        return {"properties": {key: value}, "required": [key]}

    schema = {
        "$defs": {"a": {"patternProperties": {"^a": True}}},
        "$ref": "#/$defs/a",
        "anyOf": [has("b", {"const": 1}), True],
        "if": has("c", {"const": 1}),
        "then": {"properties": {"d": True}},
        "else": {"properties": {"e": True}},
        "dependentSchemas": {"a": {"allOf": [{"properties": {"f": True}}]}},
        "unevaluatedProperties": False,
    }
    theirs = jsonschema.Draft202012Validator(schema)
    for values in product((None, 1, 2), (None, 1, 2), *[(None, 1)] * 4):
        value = {key: v for key, v in zip("bcadef", values, strict=True) if v}
        assert is_valid(schema, value) == theirs.is_valid(value), value


def test_draft_4_is_known_whichever_of_its_spellings_comes_first():
    schema = {"items": [{"minimum": 1, "exclusiveMinimum": True}]}
    check_schema(Tool("f", schema))
    assert is_valid(schema, [2]) and not is_valid(schema, [1])


def test_a_multiple_is_exact_whatever_the_exponents():
    numbers = [f"{n}e{e}" for n in (0, 1, 3, 8, 25, -120, 1024) for e in (-12, -2, 0, 1, 17)]
    for value, step in product(numbers, (n for n in numbers if Fraction(n) > 0)):
        expected = not Fraction(value) % Fraction(step)
        assert is_valid({"multipleOf": Number(step)}, Number(value)) == expected, (value, step)
    assert is_valid({"multipleOf": Number("1e-999999999")}, 7)
    assert not is_valid({"multipleOf": 3}, Number("1e999999999"))
    assert not is_valid({"multipleOf": 1}, Number("0." + "1" * 9000))


DOUBLING = {
    "$defs": {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(40)}
    | {"d40": {"type": "string"}},
    "$ref": "#/$defs/d0",
}


@pytest.fixture
def short_limit(monkeypatch):
    monkeypatch.setattr(cpu_limit, "SECONDS", 0.1)


@pytest.mark.parametrize("in_thread", [False, True])
@pytest.mark.parametrize(
    ("schema", "cause"), [({"pattern": "^(a+)+$"}, "pattern .* backtracks"), (DOUBLING, r"\$ref")]
)
def test_endless_validation_is_refused_in_any_thread(short_limit, schema, cause, in_thread):
    with pytest.raises(UsageError, match=f"tool 'f' takes longer than the limit .*{cause}"):
        if in_thread:
            with ThreadPoolExecutor() as pool:
                pool.submit(is_valid, schema, "a" * 50 + "!").result()
        else:
            is_valid(schema, "a" * 50 + "!")
    assert not is_valid({"pattern": "^after$"}, f"{cause} {in_thread}")


def test_a_union_may_have_the_branch_false():
    assert not is_valid({"anyOf": [False, {"type": "string"}]}, 1)


def test_a_cycle_of_references_constrains_nothing_however_deep_the_stack_is():
    def at_depth(frames):
        schema = {"oneOf": [{"if": {"type": "string"}}, {"not": {"$ref": "#"}}]}
        return at_depth(frames - 1) if frames else is_valid(schema, 1)

    assert all(map(at_depth, range(12)))
