from dataclasses import replace

import pytest
from planting import written

from callfuzz import schemas
from callfuzz.case import Case, Named, Tool
from callfuzz.formats import FAMILIES
from callfuzz.formats.family import split
from callfuzz.oracles import read
from callfuzz.oracles.readers.untyped import json_readings
from callfuzz.triage import reducer
from callfuzz.triage.reducer import reduce
from callfuzz.triage.rewriting import splits_a_token, with_strings, with_turn
from callfuzz.triage.traits import cause_of, of_request, traits_of, without
from callfuzz.turn import Invocation

LARGE = written(
    {"count": 12, "options": {"tags": ["red", 'say "hi" now'], "deep": None}, "path": "src/a.py"},
    content="Let me check.",
    starts_in_reasoning=True,
)


def values(case):
    return [call.arguments for call in read(case).turn.calls]


def test_a_case_shrinks_to_what_its_fault_needs():
    small = reduce(LARGE, lambda case: '"' in str(values(case))).case
    assert values(small) == [{"a": '"'}]
    assert not small.starts_in_reasoning
    assert read(small).is_native
    assert not read(small).errors
    assert cause_of(small) == ("quote",)


def test_a_named_choice_stays_one_of_the_tools():
    case = written({"a": 1})
    case = replace(case, tools=(*case.tools, Tool("other", None)), tool_choice=Named("other"))
    small = reduce(
        case, lambda case: any(values(case)) and isinstance(case.tool_choice, Named)
    ).case
    assert Case.from_json(small.to_json()) == small


def test_shrinking_does_not_slide_to_a_cause_that_the_case_never_had():
    def fails(case):
        return "red" in case.text or values(case) in ([{}], [{"a": ""}])

    assert values(reduce(LARGE, fails).case) == [{"a": "red"}]


def test_a_cut_that_the_fault_needs_is_kept_and_the_others_go():
    family = FAMILIES[LARGE.family]
    finest = replace(LARGE, chunks=split(LARGE.text, family.legal_cuts(LARGE.text)))
    small = reduce(finest, lambda case: any(c.endswith("</") for c in case.chunks)).case
    assert len(small.chunks) == 2
    assert not splits_a_token(small)
    assert len(small.text) < len(LARGE.text) / 2


def test_a_reduction_that_is_stopped_says_so():
    assert reduce(LARGE, lambda _: True, deadline=1e-9).finished is False


def test_json_members_go_from_text_that_cannot_be_written_anew():
    def cut_off(members):
        text = f'<tool_call>{{"name":"f","arguments":{{{members}}}}}</tool_call><tool_call>{{'
        return Case("qwen25", (Tool("f"),), (text,), finish="length")

    large = cut_off('"b":"}, \\"", "c":[1, 2],"a":7,"d":{"e":null}')
    small = reduce(large, lambda case: values(case) and "a" in values(case)[0], may_mangle=False)
    assert small.case.text == cut_off('"a":7').text


@pytest.mark.parametrize(("needed", "most_trials"), [(0, 60), (4097, 400)])
def test_a_failure_in_100_kb_comes_down_quickly(needed, most_trials):
    trials = []

    def fails(case):
        trials.append(case)
        strings = [v for call in read(case).turn.calls for v in call.arguments.values()]
        return any(isinstance(s, str) and "\t" in s and len(s) >= needed for s in strings)

    filling = "a line of text\n" * 3400
    reduction = reduce(written({"a": filling + "\t" + filling * (not needed)}), fails)
    (value,) = read(reduction.case).turn.calls[0].arguments.values()
    assert reduction.finished and len(value) <= max(needed, 3)
    assert len(trials) < most_trials


def referring(key):
    properties = {key: {"type": "string"}, "b": {"$ref": f"#/properties/{key}"}}
    tools = (Tool("f", {"type": "object", "properties": properties}),)
    return replace(written({key: "x", "b": "x"}), tools=tools)


def test_a_reference_follows_its_renamed_key():
    assert with_strings(referring("é"), keys=lambda key: key.replace("é", "e")) == referring("e")


def test_no_step_leaves_a_reference_dangling():
    tried = []
    reduce(referring("ébody"), lambda case: tried.append(case) or "$ref" in case.tools[0].key)
    roots = [tool.parameters for case in tried for tool in case.tools]
    assert roots
    assert not any(schemas.dangling(root, root) for root in roots)


def test_a_declared_key_shrinks_though_the_text_has_no_reading():
    key = '<a href="/find?q=a&amp;page=2">Tom &amp; Jerry</a>\n' * 5
    text = written({"KEY": "x"}, "minimax_m2").text.replace("KEY", key)
    case = replace(written({"KEY": "x"}, "minimax_m2"), chunks=(text,))
    case = replace(case, tools=(Tool("f", schemas.infer({key: "x"})),))

    def copies_a_quote(case):
        keys = case.tools[0].parameters.get("properties", ())
        return any('"' in key and f'name="{key}">' in case.text for key in keys)

    reduction = reduce(case, copies_a_quote)
    assert reduction.finished
    assert list(reduction.case.tools[0].parameters["properties"]) == ['"']


def test_a_string_that_must_stay_json_becomes_the_simplest_json():
    def fails(case):
        texts = (v for call in values(case) for v in call.values() if isinstance(v, str))
        return any(t.endswith("\n") and json_readings(t)[0] for t in texts)

    assert values(reduce(written({"a": '{"x": "", "y": [null]}\n'}), fails).case) in (
        [{"a": f"{simplest}\n"}] for simplest in ("1", "[]", "{}")
    )


def test_a_cut_that_the_failure_needs_does_not_keep_the_case_large():
    case = written({"options": {"tags": ["one <b"]}}, "hermes")
    case = replace(case, chunks=split(case.text, [case.text.index("<b")]))
    small = reduce(case, lambda c: any(chunk.startswith("<b") for chunk in c.chunks[1:])).case
    assert "nested" not in cause_of(small)


def test_the_keys_of_every_call_and_item_can_be_declared():
    case = written({"a": [{"b": 1}, {"c": [2]}, {"c": []}]}, "hermes", schema=schemas.infer({}))
    turn = read(case).turn
    case = with_turn(case, replace(turn, calls=(*turn.calls, Invocation("f", {"d": "x"}))))
    declared = without(case, "undeclared-key")
    assert not {"undeclared-key", "union", "breaks-schema"} & set(traits_of(declared))


def test_the_test_of_a_condition_is_shrunk_too():
    condition = {"not": {"allOf": [{"type": "string"}, {"type": ["string", "array"]}]}}
    case = written({"a": 1}, schema={"type": "object", "properties": {"a": condition}})
    small = reduce(case, lambda case: '"not"' in case.tools[0].key and bool(values(case)[0])).case
    assert cause_of(small) == ("condition",)


@pytest.mark.parametrize(
    ("member", "is_untyped"),
    [
        ({"$ref": "#/$defs/Any"}, True),
        ({"anyOf": [{}, {"type": "integer"}]}, True),
        ({"allOf": [{"not": {"type": "null"}}]}, True),
        ({"anyOf": [{"type": "null"}, {"type": "integer"}]}, False),
        ({"allOf": [{"type": "integer"}, {"minimum": 0}]}, False),
    ],
)
def test_a_type_that_is_left_open_indirectly_is_the_same_trait(member, is_untyped):
    schema = {"properties": {"a": member}} | ({"$defs": {"Any": {}}} if "$ref" in member else {})
    assert ("untyped" in traits_of(written({"a": 1}, schema=schema))) == is_untyped


def test_a_declared_key_that_makes_the_text_read_as_other_arguments_is_a_trait():
    key = "a</arg_key><arg_value>"
    schema = {"properties": {key: {"type": "string"}}, "required": [key]}
    case = written({key: "x"}, "glm47", schema=schema)
    assert list(values(case)[0]) == ["a"]
    assert "odd-key" in of_request(case)


def test_a_large_case_gets_further_trials_each_time_that_it_is_halved(monkeypatch):
    def needs_most(case):
        return "red" in case.text and '"a"' not in case.text

    large = written({f"key{n}": "x" * 9 for n in range(60)} | {"last": "red"})
    trials = []
    assert reduce(large, lambda case: trials.append(case) or needs_most(case)).finished
    monkeypatch.setattr(reducer, "MOST_TRIALS", len(trials) - 1)
    assert reduce(large, needs_most).finished
    monkeypatch.setattr(reducer, "MOST_TRIALS", 1)
    assert not reduce(large, needs_most).finished
