"""The example tools, and a few more, on the real parsers and grammars."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from callfuzz.case import Tool
from callfuzz.runner.pipeline import Pipeline
from callfuzz.runner.plan import Unit
from callfuzz.targets.dynamo.engine import DYNAMO_PARSERS
from callfuzz.targets.options import EngineOptions
from callfuzz.user_tools.modes import in_mode
from callfuzz.user_tools.reading.own_tool import OwnTool
from callfuzz.user_tools.reading.toolbox import load_tools
from callfuzz.user_tools.remedies import NONE_FOUND, find_remedies, in_words
from callfuzz.user_tools.tasks import fixed_pass, to_explain

EXAMPLE = Path(__file__).parents[2] / "examples" / "tools.json"
TOOLS = {own.label: own for own in load_tools([EXAMPLE]).tools}
V1, ALL = {"v1-batch", "v1-stream"}, set(DYNAMO_PARSERS)
V41, QWEN, GLM = "deepseek_v41", "qwen3_coder", "glm47"


@pytest.fixture(scope="module")
def rows(engines):
    @cache
    def survey(tool, family, mode="auto"):
        own = in_mode(TOOLS.get(tool, tool), mode)
        pipeline, targets = Pipeline(engines, (), print), {family: engines.serving(family)}
        done = fixed_pass(pipeline, Unit(0), own=own, targets=targets)
        return {row.target: row for row in done.rows}

    return survey


def tool_with(schema, name="f", strict=None):
    parameters = {"type": "object", "properties": {"a": schema}}
    return OwnTool(Tool(name, parameters, strict), name, "test")


def having(rows, argument, cause):
    return {
        t: row.worst[argument, cause] for t, row in rows.items() if (argument, cause) in row.worst
    }


@pytest.mark.parametrize(
    ("tool", "argument", "family", "cause", "targets", "arrives"),
    [
        ("commit", "branch", QWEN, "null-as-none", ALL, lambda sent: "None"),
        ("apply_patch", "patch", QWEN, "edge-whitespace", V1, str.strip),
        ("apply_patch", "patch", V41, "edge-whitespace", {"v1-batch"}, str.strip),
        ("list_prices", "region", GLM, "ambiguous-type", ALL, lambda sent: f'["{sent[0]}"]'),
        (
            "publish_page",
            "html",
            QWEN,
            "entities",
            V1,
            lambda _: '<p class="note">Use <b> for "bold" & more</p>',
        ),
    ],
)
def test_an_everyday_value_breaks_the_tool(rows, tool, argument, family, cause, targets, arrives):
    found = having(rows(tool, family), argument, cause)
    assert found.keys() == targets
    for target, problem in found.items():
        assert (problem.arrived, problem.effect) == (arrives(problem.sent), "silent")
        assert rows(tool, family)[target].verdict == "broken"


def test_an_object_that_turns_into_a_string_would_be_caught(rows):
    found = having(rows("publish_page", QWEN), "banner", "entities-in-json")
    assert {target: problem.effect for target, problem in found.items()} == dict.fromkeys(
        V1, "invalid"
    )


def test_a_hostile_value_only_puts_a_tool_at_risk(rows):
    assert having(rows("commit", QWEN), "message", "string-as-null")["v1-batch"].sent == "NULL"
    assert having(rows("commit", GLM), "message", "marker-in-value").keys() >= V1
    assert rows("commit", GLM)["v1-batch"].verdict == "at-risk"


def test_a_tool_without_free_text_is_safe_everywhere(rows, engines):
    for family in (V41, QWEN, GLM, "kimi_k3", "minimax_m2", "gemma4", "hermes", "nemotron3"):
        assert {row.verdict for row in rows("set_volume", family).values()} == {"safe"}, family


@pytest.mark.parametrize("family", [V41, QWEN, GLM])
def test_v2s_grammar_forbids_formulas_and_other_orders_only_when_strict(rows, family):
    assert rows("set_formula", family)["v2-grammar"].verdict == "safe"
    strict = rows("set_formula", family, "strict")
    for target in ("v2-grammar", "v2-unified"):
        assert strict[target].worst["formula", "pattern-whole-string"].sent == "=SUM(A1:A9)"
        assert strict[target].verdict == "broken"
    ordered = rows("set_volume", family, "strict")["v2-grammar"]
    assert (None, "argument-order") in ordered.worst and ordered.verdict == "safe"


def test_a_grammar_keeps_a_strict_tool_from_pythons_none_unless_it_is_off(rows):
    strict = tool_with({"anyOf": [{"type": "integer"}, {"type": "null"}]}, strict=True)
    assert not having(rows(strict, QWEN), "a", "null-as-none")
    assert having(rows(strict, QWEN, "off"), "a", "null-as-none").keys() == ALL


def test_a_default_of_null_is_sent_but_never_held_against_a_grammar(rows):
    own = tool_with({"type": "string", "default": None})
    assert having(rows(own, QWEN), "a", "null-as-none").keys() == ALL
    assert having(rows(own, GLM), "a", "null-not-in-type").keys() == ALL
    assert rows(own, GLM)["xgrammar"].verdict == "safe"
    flag = tool_with({"type": "boolean", "default": None})
    assert having(rows(flag, QWEN), "a", "null-as-false")["v2-unified"].arrived is False


def test_a_fault_is_the_deployments_if_the_plainest_schema_has_it_too(rows):
    plain = having(rows("commit", QWEN), "message", "string-as-null")
    optional = having(rows("commit", QWEN), "branch", "string-as-null")
    assert plain["v1-batch"].scope == optional["v1-batch"].scope == "deployment"
    assert "v2-tool" not in plain and optional["v2-tool"].scope == "tool"
    assert having(rows("commit", QWEN), "branch", "null-as-none")["v1-batch"].scope == "tool"


def test_a_lost_newline_breaks_a_patch_but_not_a_message(rows):
    assert having(rows("apply_patch", QWEN), "patch", "edge-whitespace")["v1-batch"].everyday
    assert not having(rows("commit", QWEN), "message", "edge-whitespace")["v1-batch"].everyday


def test_a_lost_call_is_not_blamed_on_each_argument(rows):
    row = rows(tool_with({"type": "string"}, name="files/read"), "kimi_k2")["v2-unified"]
    assert [(p.argument, p.cause, p.instead) for p in row.problems] == [
        (None, "call-lost", "no call")
    ]


PROSE = {"type": "string", "maxLength": 500, "format": "markdown"}
NULLABLE = {"anyOf": [{"type": "integer"}, {"type": "null"}], "default": 10}


@pytest.mark.parametrize(
    ("own", "family", "target", "cause", "expected"),
    [
        (TOOLS["apply_patch"], QWEN, "v1-batch", "edge-whitespace", "use v2-tool or v2-unified"),
        (tool_with(PROSE), "hermes", "xgrammar", "length-bound", 'say "strict": false'),
        (tool_with(NULLABLE), QWEN, "v2-unified", "null-as-none", "serve v2-unified with its gr"),
        (tool_with({}, name="files/read"), "kimi_k2", "v2-unified", "call-lost", "name the tool"),
        (TOOLS["list_prices"], GLM, "v2-unified", "ambiguous-type", NONE_FOUND),
    ],
    ids=range(5),
)
def test_a_remedy_is_one_that_was_tried_and_passes(
    rows, engines, own, family, target, cause, expected
):
    row = rows(own, family)[target]
    given = {"tools": {own.label: own}, "options": EngineOptions()}
    remedies = find_remedies(Pipeline(engines, (), print), rows=[row], **given)
    assert row.problems[0].cause == cause
    assert in_words(remedies.of(row, row.problems[0])).startswith(expected)


@pytest.mark.parametrize(
    ("family", "tool", "cause"),
    [(QWEN, "commit", "null-as-none"), (GLM, "list_prices", "ambiguous-type")],
)
def test_a_value_with_two_readings_is_no_finding(rows, engines, family, tool, cause):
    row = rows(tool, family)["v2-unified"]
    row = replace(row, worst={key: p for key, p in row.worst.items() if p.cause == cause})
    events = []
    for unit in to_explain([row]):
        unit.task(Pipeline(engines, (), events.append), unit)
    assert row.verdict == "broken"
    assert events == []
