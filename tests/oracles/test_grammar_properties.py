"""Each property catches a deliberately broken grammar, compiled by real XGrammar."""

import json
from dataclasses import replace

import pytest
from planting import PLANTED, among, fuzz, written

from callfuzz import schemas
from callfuzz.formats import FAMILIES
from callfuzz.oracles import read
from callfuzz.oracles.grammar_properties import judge_grammar
from callfuzz.result import Acceptance
from callfuzz.targets.reference.engine import REFERENCE_GRAMMAR
from callfuzz.targets.target import GrammarTarget
from callfuzz.triage.judge import Judge
from callfuzz.turn import Invocation, Turn


def grammar(engines, build):
    reference = engines.grammar(REFERENCE_GRAMMAR)
    about = replace(reference.about, name=PLANTED)
    return among(engines, GrammarTarget(about, build, reference._matching))


def for_another_request(engines, change):
    return grammar(engines, lambda request: engines.grammar(REFERENCE_GRAMMAR).tag(change(request)))


def with_schemas(change):
    def changed(request):
        tools = (
            replace(t, parameters=schemas.rewrite(t.parameters, change)) for t in request.tools
        )
        return replace(request, tools=tuple(tools))

    return changed


def names(findings):
    """Less what the reference builder itself names as beyond it."""
    limits = ("condition", "repeated-key", "unclear-json", "unique-items", "no-schema", "pattern")
    return {f"{f.property}/{f.cause}" for f in findings if not any(n in f.cause for n in limits)}


def near_misses(engines, targets=(PLANTED,), **budget):
    return fuzz(engines, targets, sources=("near-miss",), hazards=False, **budget)


def test_a_sound_grammar_gives_no_finding(engines):
    assert names(near_misses(engines, [REFERENCE_GRAMMAR], cases=900)) == set()


@pytest.mark.parametrize(
    ("change", "name"),
    [
        (lambda request: replace(request, parallel_tool_calls=True), "sound/too-many-calls"),
        (lambda request: replace(request, tool_choice="auto"), "sound/missing-call"),
        (
            with_schemas(lambda s: {k: v for k, v in s.items() if k != "required"}),
            "sound/invalid-required",
        ),
        (
            with_schemas(lambda s: s | {"const": True} if s.get("type") == "boolean" else s),
            "complete/boolean",
        ),
    ],
)
def test_a_grammar_that_breaks_one_rule_is_caught(engines, change, name):
    # Twelve cases share a request, and only one request in seven limits its calls.
    broken = for_another_request(engines, change)
    found = (n for seed in range(15) for n in names(near_misses(broken, cases=60, seed=seed)))
    assert any(signature.startswith(name) for signature in found)


def tag(ebnf):
    return json.dumps({"type": "structural_tag", "format": {"type": "grammar", "grammar": ebnf}})


def broken_properties(engines, ebnf, case):
    mismatches = Judge(grammar(engines, lambda _: tag(ebnf))).mismatches(case, PLANTED)
    return [(mismatch.property, mismatch.symptom) for mismatch in mismatches]


def test_a_grammar_that_does_not_compile_is_caught(engines):
    case = written({"a": 1}, "deepseek_v41")
    assert broken_properties(engines, "root ::= missing", case) == [("compiles", "refused")]


def test_a_prefix_that_can_never_end_is_caught(engines):
    prefix = replace(written({}, "deepseek_v41"), chunks=("ab",), finish="length")
    nothing = r"[^\x00-\U0010ffff]"
    assert broken_properties(engines, 'root ::= "abc"', prefix) == []
    assert broken_properties(engines, f'root ::= "ab" {nothing}', prefix) == [
        ("can-end", "dead-end")
    ]


def test_endless_whitespace_is_a_fault_in_framing_and_not_in_a_string(engines):
    case = written({"a": 1}, "deepseek_v41")
    padded = replace(case, chunks=(case.text.replace(">1<", ">1" + " " * 300 + "<"),))
    anything = r"root ::= [^\x00]*"
    assert broken_properties(engines, anything, padded) == [("can-end", "endless-whitespace")]
    assert broken_properties(engines, anything, written({"a": " " * 300}, "deepseek_v41")) == []


@pytest.mark.parametrize(("value", "blamed"), [("2024-02-29", True), ("soon", False)])
def test_a_grammar_may_reject_a_string_that_breaks_its_format(engines, value, blamed):
    schema = {"type": "object", "properties": {"a": {"type": "string", "format": "date"}}}
    case = written({"a": value}, "deepseek_v41", schema=schema)
    assert bool(broken_properties(engines, 'root ::= "no"', case)) == blamed


@pytest.mark.parametrize("family", ["deepseek_v41", "gemma4"])
def test_a_number_too_large_for_the_oracle_is_not_held_against_a_grammar(family):
    case = written({"a": 7}, family)
    huge = replace(case, chunks=(case.text.replace("7", "7e" + "9" * 30),))
    assert judge_grammar(huge, read(huge), Acceptance(True)) == []


@pytest.mark.parametrize(
    ("family", "count", "content", "blamed"),
    [
        ("muse_glimmer", 1, "", True),
        ("muse_glimmer", 1, "Hi.", False),
        ("harmony", 1, "", True),
        ("harmony", 2, "", False),
    ],
)
def test_a_grammar_may_reject_a_turn_that_the_family_rules_out(family, count, content, blamed):
    turn = Turn((Invocation("f", {"a": 1}),) * count, content)
    case = replace(written({"a": 1}, family), chunks=(FAMILIES[family].write(turn),))
    assert read(case).is_native
    assert bool(judge_grammar(case, read(case), Acceptance(False))) == blamed


def test_a_grammar_may_reject_an_unknown_tool_whose_values_have_too_many_readings():
    turn = Turn((Invocation("other", {"a": [[1, 1, 1], [1], [1]]}),))
    case = replace(written({}, "minimax_m3"), chunks=(FAMILIES["minimax_m3"].write(turn),))
    assert judge_grammar(case, read(case), Acceptance(False)) == []


def test_a_grammar_may_space_a_forced_llama_call_otherwise():
    case = written({"a": 1}, "llama3_json")
    compact = replace(case, chunks=(case.text.replace(" ", ""),), tool_choice="required")
    assert judge_grammar(compact, read(compact), Acceptance(True)) == []


DECLARED = {"type": "object", "properties": {"a": {"type": "integer"}}}
NESTED = {"type": "object", "properties": {"b": DECLARED}}


@pytest.mark.parametrize(
    ("arguments", "schema", "strict", "blamed"),
    [
        ('{"a": 1, "a": 2}', DECLARED, True, ["repeated-key"]),
        ('{"a": 1, "a": 2}', DECLARED, False, []),
        ('{"c": 1, "c": 2}', DECLARED, True, []),
        ('{"b": {"a": 1, "a": 2}}', NESTED, True, ["unclear-json"]),
        ('{"b": {"c": 1, "c": 2}}', NESTED, True, []),
        (r'{"c": "\ud800"}', DECLARED, False, ["unclear-json"]),
        (r'{"\ud800": 1, "c": 1, "c": 2}', DECLARED, False, ["unclear-json"]),
    ],
)
def test_a_grammar_answers_for_a_repeated_key_only_if_it_is_declared_and_strict(
    arguments, schema, strict, blamed
):
    case = written({}, "hermes", schema=schema)
    tools = (replace(case.tools[0], strict=strict),)
    case = replace(case, tools=tools, chunks=(case.text.replace("{}", arguments),))
    assert [m.symptom for m in judge_grammar(case, read(case), Acceptance(True))] == blamed


@pytest.mark.parametrize(
    ("strict", "choice", "blamed"),
    [(True, "auto", True), (False, "required", True), (False, "auto", False)],
)
def test_unreadable_arguments_are_blamed_where_a_call_was_promised(strict, choice, blamed):
    case = written({"a": 1}, "hermes", tool_choice=choice)
    tools = (replace(case.tools[0], strict=strict),)
    case = replace(case, tools=tools, chunks=(case.text.replace("1", "?"),))
    assert bool(judge_grammar(case, read(case), Acceptance(True))) == blamed


@pytest.mark.parametrize(("items", "blamed"), [([4, 5], True), ([None, 5], False)])
def test_a_grammar_may_reject_a_call_that_the_template_never_writes(items, blamed):
    schema = {"properties": {"a": {"type": "array", "items": {"type": ["null", "integer"]}}}}
    case = written({"a": items}, "minimax_m3", schema=schema)
    assert read(case).is_native
    assert bool(judge_grammar(case, read(case), Acceptance(False))) == blamed
