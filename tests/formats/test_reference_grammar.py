"""The reference grammar, compiled and matched by real XGrammar."""

import random
import re
from decimal import Decimal
from itertools import product

import pytest

from callfuzz import exact_json
from callfuzz.case import Case, Named, Tool
from callfuzz.errors import UsageError
from callfuzz.exact_json import Number
from callfuzz.formats.dsml import TOKEN, V4, V41
from callfuzz.formats.family import NATIVE, SPELLINGS
from callfuzz.formats.reference_grammar import reference_grammar
from callfuzz.oracles import read
from callfuzz.result import Acceptance, is_unsupported
from callfuzz.targets.reference.engine import reference_target
from callfuzz.targets.xgrammar.client import XGrammar
from callfuzz.turn import Invocation, Turn
from callfuzz.validation import schema_errors
from callfuzz.walk import Walk

CLOSER = V41.raw_closer
INTEGER, STRING = {"type": "integer"}, {"type": "string"}


@pytest.fixture(scope="module")
def target():
    xgrammar = XGrammar()
    yield reference_target(xgrammar)
    xgrammar.worker.close()


def closed(**properties):
    return {"type": "object", "properties": properties, "additionalProperties": False}


def tool_of(schema):
    return Tool("f", closed(a=schema))


def call(arguments, spelling=NATIVE):
    return V41.write(Turn((Invocation("f", arguments),)), spelling)


def accepted(target, tools, texts, **options):
    outcomes = target.run([Case(V41.name, tuple(tools), (text,), **options) for text in texts])
    assert all(isinstance(outcome, Acceptance) for outcome in outcomes), outcomes
    return [outcome.accepts for outcome in outcomes]


def admitted(target, schema, values):
    verdicts = accepted(target, [tool_of(schema)], [call({"a": value}) for value in values])
    return [value for value, verdict in zip(values, verdicts, strict=True) if verdict]


def named(tool):
    unenforced = reference_grammar(Case(V41.name, (tool,))).unenforced
    return {(record.keyword, record.direction) for record in unenforced}


F, G = Invocation("f", {}), Invocation("g", {})
TURNS = {
    "prose": Turn(content="a < b"),
    "f": Turn((F,)),
    "g": Turn((G,)),
    "two": Turn((F, F)),
    "content": Turn((F,), content="Hello"),
    "epilogue": Turn((F,), epilogue="Done"),
    "undeclared": Turn((Invocation("h", {}),)),
}
TOOLS = (Tool("f", closed()), Tool("g", closed()))


@pytest.mark.parametrize("in_reasoning", [False, True])
@pytest.mark.parametrize(
    ("choice", "parallel", "expected"),
    [
        ("auto", True, "prose f g two content epilogue"),
        ("auto", False, "prose f g content epilogue"),
        ("required", True, "f g two"),
        ("required", False, "f g"),
        (Named("f"), True, "f"),
        ("none", True, "prose"),
    ],
)
def test_choice_and_call_limit_hold(target, choice, parallel, expected, in_reasoning):
    texts = [V41.write(turn, in_reasoning=in_reasoning) for turn in TURNS.values()]
    options = {"parallel_tool_calls": parallel, "starts_in_reasoning": in_reasoning}
    verdicts = accepted(target, TOOLS, texts, tool_choice=choice, **options)
    assert [name for name, ok in zip(TURNS, verdicts, strict=True) if ok] == expected.split()


@pytest.mark.parametrize("choice", ["auto", "none"])
def test_prose_and_reasoning_hold_no_marker(target, choice):
    markup = [*V41.all_markers.values(), TOKEN, "<<think>", V4.write(TURNS["f"])]
    texts = [f"{a}</think>{b}" for text in markup for a, b in ((text, ""), ("", text))]
    near = f"</think</think><{TOKEN[:-1]}"
    verdicts = accepted(
        target,
        TOOLS,
        [near, "open", call({}), *texts],
        tool_choice=choice,
        starts_in_reasoning=True,
    )
    assert verdicts == [True] + [False] * (2 + len(texts))


def test_a_forced_call_starts_with_exactly_two_newlines(target):
    texts = ["\n" * count + call({}).lstrip() for count in range(4)]
    assert accepted(target, TOOLS, texts, tool_choice="required") == [False, False, True, False]


def test_a_tool_without_parameters_takes_one_blank_line_at_most(target):
    texts = [call({}).replace(">\n\n", ">" + "\n" * count) for count in (1, 2, 3)]
    assert accepted(target, [Tool("f")], [*texts, call({"a": 1})]) == [True, True, False, False]


@pytest.mark.parametrize("strict", [False, None])
def test_a_tool_that_is_not_strict_takes_any_well_formed_parameters(target, strict):
    text = call({"b": [{"c": None}], "a": "text"})
    tools = [Tool("f", closed(a=INTEGER), strict)]
    assert accepted(target, tools, [text, text.replace("null", "None")]) == [True, False]


def test_flag_agrees_with_value_and_whitespace_is_bounded(target):
    text = call({"a": [1, 2]})
    texts = [text, text.replace("false", "true"), text.replace(", ", ",  ")]
    assert accepted(target, [tool_of({"type": "array"})], texts) == [True, False, False]


@pytest.mark.parametrize(
    "bounds",
    [
        {},
        {"maxLength": 8192},
        {"minLength": 2},
        {"minLength": 2, "maxLength": 60},
        {"pattern": "^.*$"},
        {"pattern": "^x", "maxLength": 8192},
        {"pattern": "(?=x)"},
    ],
)
def test_a_raw_string_may_end_in_a_prefix_of_the_closer_but_not_hold_it(target, bounds):
    prefixes = ["xx" + CLOSER[:length] for length in range(len(CLOSER))]
    holding = [f"xx{CLOSER}", f"x<{CLOSER}y", f"x{CLOSER[:5]}{CLOSER}"]
    assert admitted(target, STRING | bounds, prefixes + holding) == prefixes


@pytest.mark.parametrize(
    "bounds",
    [
        {"minLength": 0, "maxLength": 8192},
        {"minLength": 1000, "maxLength": 1001},
        {"minLength": 3, "maxLength": 8192, "pattern": "^[^a]+$"},
        {"minLength": 3, "maxLength": 200, "pattern": "😀$"},
    ],
)
def test_long_raw_strings_keep_their_bounds(target, bounds):
    least, most = bounds["minLength"], bounds["maxLength"]
    lengths = [max(least - 1, 0), least, most, most + 1]
    values = ["😀" * length for length in lengths] + [CLOSER.rjust(least, "😀") + "😀"]
    found = admitted(target, STRING | bounds, values)
    assert set(map(len, found)) == {least, most}


def tagged(tag, value):
    return closed(tag={"const": tag}, x=value) | {"required": ["tag"]}


ODD = 'é😀"\\\n\0' + TOKEN
# A schema that is enforced in full, its valid values, and its invalid ones.
EXACT = {
    "search": (STRING | {"pattern": "^=|b"}, ["=SUM(A1)", "abc"], ["a=", ""]),
    "soft-limit": (STRING | {"pattern": "^a+b", "maxLength": 2}, ["ab"], ["aab", "aa"]),
    "enum": ({"enum": [" a", ODD, 1, None]}, [" a", ODD, 1, Number("1.0")], ["a", "1", True]),
    "const": ({"const": {ODD: [1, ODD]}}, [{ODD: [1, ODD]}], [{ODD: [1]}]),
    "beside-enum": ({"enum": ["a", "bc", 1], "type": "string", "minLength": 2}, ["bc"], ["a", 1]),
    "beside-anyOf": ({"anyOf": [STRING, INTEGER], "maxLength": 1}, ["a", 10], ["ab", None]),
    "allOf": ({"allOf": [INTEGER | {"minimum": 2}, {"maximum": 3}]}, [2, 3], [1, 4]),
    "oneOf": (
        {"oneOf": [tagged("i", INTEGER), tagged("s", STRING), STRING]},
        [{"tag": "i", "x": 1}, "a"],
        [{"tag": "s", "x": 1}],
    ),
    "integer": (INTEGER, [10**40, Number("1.5e+20"), Number("2.0")], [Number("1.55e1"), "1"]),
    "number": ({"type": ["number", "null"]}, [Number("1e400"), None], ["null", True]),
    "nested-length": (
        closed(s=STRING | {"minLength": 2, "maxLength": 3}),
        [{"s": '"\n😀'}, {"s": "\0\\"}],
        [{"s": "😀"}, {"s": "\n"}, {"s": "abcd"}],
    ),
    "nested-pattern": (
        closed(s=STRING | {"pattern": '^["é-😀]', "maxLength": 2}),
        [{"s": '"\n'}, {"s": "😀"}, {"s": "é"}],
        [{"s": "😁"}, {"s": "è"}, {"s": '"ab'}],
    ),
    "nested-closer": (closed(**{ODD: STRING}), [{ODD: CLOSER}, {}], [{"b": ""}]),
    "tuple": (
        {"type": "array", "prefixItems": [STRING], "items": INTEGER, "minItems": 2, "maxItems": 3},
        [["a", 1], ["a", 1, 2]],
        [[], ["a"], [1, 1], ["a", 1, 2, 3]],
    ),
    "long-array": ({"type": "array", "items": INTEGER, "maxItems": 10_000}, [[1] * 200], [["a"]]),
    "recursion": (
        closed(next={"$ref": "#/properties/a", "minProperties": 1}, n=INTEGER),
        [{"next": {"next": {"n": 1}}}],
        [{"next": {"next": {}}}, {"next": {"n": "1"}}],
    ),
    "draft-4": (INTEGER | {"minimum": 1, "exclusiveMinimum": True}, [2], [1]),
}
# These leave keys undeclared, so the one thing to name is that such a key can repeat.
OPEN = {
    "untyped": ({"minimum": 3}, ["a", 3, [{"b": 1}], None], [2]),
    "required": ({"type": "object", "required": ["x"]}, [{"y": 1, "x": 1}], [{"y": 1}]),
    "additional": (
        closed(x=STRING) | {"additionalProperties": INTEGER, "maxProperties": 3},
        [{"": 1, "x": "a", "xx": 2}],
        [{"x": 1}, {"y": "a"}, dict.fromkeys("abcd", 1)],
    ),
    "key-patterns": (
        closed() | {"patternProperties": {"^n": INTEGER}, "propertyNames": {"maxLength": 2}},
        [{"n": 1, "n2": 2}],
        [{"n": "a"}, {"m": 1}, {"n22": 1}],
    ),
}


@pytest.mark.parametrize("name", [*EXACT, *OPEN])
def test_grammar_agrees_with_the_validator_in_every_spelling(target, name):
    schema, valid, invalid = (EXACT | OPEN)[name]
    tool, values = tool_of(schema), valid + invalid
    expected = [True] * len(valid) + [False] * len(invalid)
    assert [not schema_errors(tool, {"a": value}) for value in values] == expected
    for spelling in SPELLINGS:
        assert accepted(target, [tool], [call({"a": v}, spelling) for v in values]) == expected
    assert named(tool) == ({("additionalProperties", "wider")} if name in OPEN else set())


NUMBERS = exact_json.loads(
    "[0, -0, 0.0, 1, -1, 7, 10, 12, 99, 100, 101, 0.5, -0.5, 0.05, 0.50, 0.123456789, 0.12345679,"
    " 12.5, -12.5, 1e-07, 0.0000001, 1.1e-7, 1E2, 1.25e+1, -1.25e1, 1e400, 9223372036854775808]"
)


@pytest.mark.parametrize("keyword", ["minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum"])
def test_bounds_are_exact(target, keyword):
    for bound in exact_json.loads("[0, 100, -12.5, 0.123456789, 1e-07, 9223372036854775807]"):
        schema = {"type": "number", keyword: bound}
        valid = [n for n in NUMBERS if not schema_errors(tool_of(schema), {"a": n})]
        assert admitted(target, schema, NUMBERS) == valid


@pytest.mark.parametrize("divisor", [3, 10, Number("0.25"), Number("2.5")])
def test_multiples_are_exact_without_an_exponent(target, divisor):
    plain = [n for n in NUMBERS if "e" not in repr(n).lower()]
    found = admitted(target, {"type": "number", "multipleOf": divisor}, plain)
    assert found == [n for n in plain if Decimal(n) % divisor == 0]


@pytest.mark.parametrize("pattern", ["^a|b$", "^(a|bc)*$", "a{2,3}c", "(^|b)[^a]?$", r"^\w\W?$"])
def test_a_pattern_matches_as_a_search_does(target, pattern):
    texts = ["".join(letters) for size in range(5) for letters in product("abc-", repeat=size)]
    found = admitted(target, STRING | {"pattern": pattern}, texts)
    assert found == [text for text in texts if re.search(pattern, text)]


def test_a_pattern_must_match_in_both_dialects(target):
    schema = STRING | {"pattern": r"^\d\D$"}
    assert admitted(target, schema, ["1a", "1a\n", "٣a", "1٣"]) == ["1a"]
    assert named(tool_of(schema)) == {("pattern", "narrower")}


def test_a_surrogate_escape_needs_its_pair(target):
    text = call({"a": ["X"]})
    texts = [text.replace("X", escape) for escape in (r"\ud83d\uDE00", r"\ud83d", r"\ude00")]
    assert accepted(target, [tool_of({"type": "array"})], texts) == [True, False, False]


def test_a_declared_key_cannot_come_back_as_an_undeclared_one(target):
    text = call({"é": {"é": 1, "X": 2}, "Y": 3})
    inner = {"type": "object", "properties": {"é": INTEGER}}
    tools = [Tool("f", {"properties": {"é": inner}})]
    texts = [text, text.replace("X", "é"), text.replace("X", r"\u00e9"), text.replace("Y", "é")]
    assert accepted(target, tools, texts) == [True, False, False, False]


@pytest.mark.parametrize(
    ("schema", "keyword", "direction"),
    [
        ({"type": "array", "items": INTEGER, "uniqueItems": True}, "uniqueItems", "wider"),
        (STRING | {"not": {"const": "a"}}, "not", "wider"),
        ({"oneOf": [{"const": "a"}, STRING]}, "oneOf", "wider"),
        ({"oneOf": [INTEGER, {"type": "number"}]}, "oneOf", "wider"),
        (STRING | {"pattern": "(a|b)*a(a|b){30}$"}, "pattern", "wider"),
        (STRING | {"pattern": r"(a)\1"}, "pattern", "wider"),
        (STRING | {"pattern": "^(ab)+", "maxLength": 10**7, "format": "x"}, "format", "wider"),
        (STRING | {"pattern": r"^(ab)+\Z", "maxLength": 8191}, "maxLength", "wider"),
        (STRING | {"minLength": 1000}, "minLength", "narrower"),
        (INTEGER | {"maximum": Number("1e999")}, "maximum", "wider"),
        (INTEGER | {"multipleOf": 1_000_003}, "multipleOf", "wider"),
        (STRING | {"$ref": "#/nowhere"}, "$ref", "wider"),
    ],
)
def test_what_is_not_enforced_is_named_with_its_place(target, schema, keyword, direction):
    (record,) = reference_grammar(Case(V41.name, (tool_of(schema),))).unenforced
    assert (record.tool, record.path) == ("f", ("properties", "a"))
    assert (record.keyword, record.direction) == (keyword, direction)
    assert accepted(target, [tool_of(schema)], [call({})]) == [True]


def test_many_large_patterns_share_one_limit():
    def rules(count):
        patterns = {f"k{n}": STRING | {"pattern": f"^a{{{1000 + n}}}"} for n in range(count)}
        grammar = reference_grammar(Case(V41.name, (Tool("f", closed(**patterns)),)))
        return grammar.tag["format"]["grammar"].count("::=")

    assert rules(16) < 1.2 * rules(8)


@pytest.mark.parametrize(
    "impossible",
    [
        False,
        {"const": CLOSER},
        INTEGER | {"exclusiveMinimum": 1, "exclusiveMaximum": 2},
        STRING | {"pattern": "^abc", "maxLength": 2},
        closed(next={"$ref": "#/properties/a"}) | {"required": ["next"]},
    ],
)
def test_what_cannot_be_completed_cannot_be_begun(target, impossible):
    before, marker, _ = call({"a": 1}).partition(V41.markers["parameter-opener"])
    request = Case(V41.name, (tool_of(impossible),), tool_choice=Named("f"))
    endings = [V41.markers["invoke-closer"] + "\n", V41.markers["block-closer"]]
    assert target.follow(request, Walk([before, marker], endings)) == before + "".join(endings)
    needed = Tool("f", closed(a=impossible) | {"required": ["a"]})
    assert is_unsupported(target.tag(Case(V41.name, (needed,), tool_choice="required")))


def test_another_family_and_an_invalid_schema_are_usage_errors():
    with pytest.raises(UsageError, match="not deepseek_v4"):
        reference_grammar(Case(V4.name, ()))
    with pytest.raises(UsageError, match="not valid JSON Schema"):
        reference_grammar(Case(V41.name, (tool_of({"type": "text"}),)))


@pytest.mark.parametrize("name", EXACT)
def test_walks_end_in_valid_calls(target, name):
    tool = Tool("f", closed(a=EXACT[name][0]) | {"required": ["a"]})
    request = Case(V41.name, (tool,), tool_choice="required")
    opening = call({"a": 1}).partition('false">')[0]
    pieces = [*V41.markers.values(), *'0123456789.e-ab"\\,:[]{}\n😀', 'true">', 'false">', r"\u"]
    endings = ["]", "}", CLOSER + "\n", V41.markers["invoke-closer"], V41.markers["block-closer"]]
    pieces += [exact_json.dumps(value) for value in EXACT[name][1]] * 5
    rng = random.Random(0)
    walks = (Walk([opening, *rng.choices(pieces, k=80)], endings) for _ in range(15))
    texts = [text for walk in walks if (text := target.follow(request, walk)) is not None]
    assert texts
    for text in texts:
        verdict = read(Case(V41.name, (tool,), (text,), "required"))
        assert (verdict.status, verdict.errors) == ("valid", ()), text
