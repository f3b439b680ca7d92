"""The real parser and grammar of llama.cpp."""

import json
from dataclasses import replace

import pytest

from callfuzz import schemas
from callfuzz.case import Case, Named, Tool
from callfuzz.formats import FAMILIES
from callfuzz.formats.family import split
from callfuzz.result import Acceptance, Call, Failure, is_unsupported, same_calls
from callfuzz.targets.engines import Engines, prepare
from callfuzz.targets.llama_cpp.models import MODELS
from callfuzz.targets.target import NO_TAG
from callfuzz.turn import Invocation, Turn
from callfuzz.walk import Walk

pytestmark = [pytest.mark.slow, pytest.mark.peers]

PROPERTIES = {"a": {"type": "string"}, "n": {"type": "integer"}}
TOOL = Tool("f", {"type": "object", "properties": PROPERTIES, "required": ["a", "n"]})
PLAIN = Invocation("f", {"a": "café", "n": 5})
WRONG = Invocation("not_offered", PLAIN.arguments)
PARSED = (Call("f", '{"a": "café", "n": 5}'),)


@pytest.fixture(scope="module")
def targets():
    with Engines(prepare(["llama-cpp"])) as running:
        yield running.targets


@pytest.fixture
def parser(targets):
    return targets["llama-cpp"]


@pytest.fixture
def grammar(targets):
    return targets["llama-cpp-grammar"]


def case_of(name, *calls, content="", reasoning=None, tool=TOOL, **settings):
    rules = FAMILIES[name].reasoning
    opened = bool(rules and rules.always) or (bool(reasoning) and rules.opened_by != "model")
    text = FAMILIES[name].write(Turn(calls, content, reasoning), in_reasoning=opened)
    return Case(name, (tool,), (text,), starts_in_reasoning=opened, **settings)


def streamed(case):
    return replace(case, chunks=split(case.text, FAMILIES[case.family].legal_cuts(case.text)))


@pytest.mark.parametrize("choice", ["auto", "required"])
@pytest.mark.parametrize("family", MODELS)
def test_a_plain_call_is_admitted_and_read_whole_and_streamed(parser, grammar, family, choice):
    for reasoning in (None, "Hm.") if FAMILIES[family].reasoning else (None,):
        case = case_of(family, PLAIN, reasoning=reasoning, tool_choice=choice)
        assert grammar.run([case])[0] in (Acceptance(True), NO_TAG)
        for result in parser.run([case, streamed(case)]):
            assert same_calls(result.calls, PARSED)
            assert (result.reasoning.strip(), result.content.strip()) == (reasoning or "", "")
            assert not result.delta_errors


@pytest.mark.parametrize("family", MODELS)
def test_what_the_grammar_rules_out_never_reaches_the_parser(parser, grammar, family):
    case = case_of(family, WRONG, tool_choice="required")
    assert grammar.run([case]) == [Acceptance(False)]
    assert is_unsupported(parser.run([case])[0])


@pytest.mark.parametrize("length", [0, 50, 60, 100_000])
def test_a_lazy_grammar_wakes_after_any_length_of_prose(grammar, length):
    cases = [case_of("hermes", call, content="x" * length) for call in (PLAIN, WRONG)]
    assert grammar.run(cases) == [Acceptance(True), Acceptance(False)]


def test_a_lazy_grammar_rests_during_reasoning(grammar):
    text = "I could write <tool_call>\nhere."
    inside, outside = case_of("hermes", reasoning=text), case_of("hermes", content=text)
    assert grammar.run([inside, outside]) == [Acceptance(True), Acceptance(False)]


def test_a_call_can_be_cut_short_only_by_the_token_limit(parser):
    case = case_of("hermes", PLAIN)
    cut = replace(case, chunks=(case.text.partition("fé")[0],))
    stopped, limited = parser.run([cut, replace(cut, finish="length")])
    assert is_unsupported(stopped)
    assert limited.calls == ()


def test_a_closer_that_ends_generation_is_part_of_the_text(grammar):
    case = case_of("harmony", PLAIN)
    texts = case.text, case.text.removesuffix("<|call|>"), case.text + "x"
    outcomes = grammar.run([replace(case, chunks=(text,)) for text in texts])
    assert outcomes[:2] == [Acceptance(True), Acceptance(False)]
    assert is_unsupported(outcomes[2])


def test_the_parser_is_shown_an_end_token_only_if_it_asks_for_that(parser):
    for family in ("kimi_k3", "muse_glimmer", "harmony", "mistral", "deepseek_v3"):
        case = case_of(family, content="Hi.")
        ended = replace(case, chunks=(case.text + MODELS[family].eos,))
        assert [result.content for result in parser.run([case, ended])] == ["Hi.", "Hi."]


def test_a_control_token_is_hidden_from_the_parser(parser):
    case = case_of("llama3_json", PLAIN)
    (result,) = parser.run([replace(case, chunks=("<|python_tag|>", case.text))])
    assert (result.content, same_calls(result.calls, PARSED)) == ("", True)


def test_a_named_choice_is_served_as_auto(grammar):
    prose = case_of("hermes", content="No.", tool_choice=Named("f"))
    outcomes = grammar.run([prose, replace(prose, tool_choice="required")])
    assert outcomes == [Acceptance(True), Acceptance(False)]


def test_a_refused_request_counts_against_the_grammar_alone(parser, grammar):
    tool = Tool("f", {"type": "object", "properties": {"a": {"$ref": "#/nowhere"}}})
    case = case_of("hermes", Invocation("f", {}), tool=tool)
    (refusal,) = grammar.run([case])
    assert isinstance(refusal, Failure)
    assert (refusal.kind, refusal.error.partition(":")[0]) == ("refused", "cannot resolve $ref")
    assert is_unsupported(parser.run([case])[0])


@pytest.mark.parametrize(
    ("family", "arguments", "is_judged"),
    [
        ("deepseek_v4", {'a"b': 1}, False),
        ("deepseek_v4", {"o": {'a"b': 1}}, True),
        ("gemma4", {"o": {"a:b": 1}}, False),
    ],
)
@pytest.mark.parametrize("in_a_branch", [False, True])
def test_a_declared_key_that_the_format_cannot_carry_is_not_judged(
    grammar, family, arguments, is_judged, in_a_branch
):
    schema = schemas.infer(arguments)
    tool = Tool("f", {"type": "object", "allOf": [schema]} if in_a_branch else schema)
    case = case_of(family, Invocation("f", arguments), tool=tool)
    assert is_unsupported(grammar.run([case])[0]) != is_judged


def test_a_walk_skips_what_the_grammar_rules_out(grammar):
    case = case_of("hermes", PLAIN)
    before, after = case.text.split("5")
    assert grammar.follow(case.request, Walk([before, "5x", "5", after], ["}"])) == case.text


def test_a_tool_that_is_not_strict_meets_the_grammar_too(callfuzz, tmp_path):
    schema = {"type": "object", "properties": {"on": {"type": "boolean"}, "a": {"items": False}}}
    (tmp_path / "tools.json").write_text(json.dumps([{"name": "f", "parameters": schema}]))
    done = callfuzz("run", "--tools=tools.json", "--target=llama-cpp", "--family=hermes")
    assert done.returncode == 1
    assert "schema must be an object" in " ".join(done.stdout.split())


def test_the_shipped_corpus_replays_as_pinned(callfuzz):
    done = callfuzz("replay", "--strict", "--target=llama-cpp", "--target=llama-cpp-grammar")
    assert done.returncode == 0, done.stdout[-4000:]
