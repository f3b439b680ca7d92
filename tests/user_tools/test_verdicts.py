"""The example tools, and a few more, on the real parsers and grammars."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from callfuzz.case import Tool
from callfuzz.runner.pipeline import Pipeline
from callfuzz.runner.plan import Unit
from callfuzz.targets.dynamo.engine import DYNAMO_PARSERS
from callfuzz.user_tools.modes import in_mode
from callfuzz.user_tools.reading.own_tool import OwnTool
from callfuzz.user_tools.reading.toolbox import load_tools
from callfuzz.user_tools.remedies import find_remedies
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
        done = fixed_pass(pipeline, Unit(0), own=own, targets=targets, grammars=mode != "off")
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


@pytest.mark.parametrize(
    ("schema", "cause", "cured"),
    [
        (
            {"type": "string", "pattern": "^="},
            "pattern-whole-string",
            {"type": "string", "pattern": "^=.*$"},
        ),
        (
            {"type": "string", "maxLength": 500, "format": "markdown"},
            "length-bound",
            {"type": "string"},
        ),
        ({"type": "array"}, "undescribed-contents", {"type": "array", "items": {}}),
    ],
)
def test_the_advice_on_a_forbidden_value_cures_it(rows, schema, cause, cured):
    family = "hermes" if cause == "length-bound" else QWEN
    assert [p.cause for p in rows(tool_with(schema), family)["xgrammar"].problems] == [cause]
    assert rows(tool_with(cured), family)["xgrammar"].verdict == "safe"


def test_a_lost_call_is_not_blamed_on_each_argument(rows):
    row = rows(tool_with({"type": "string"}, name="files/read"), "kimi_k2")["v2-unified"]
    assert [(p.argument, p.cause, p.instead) for p in row.problems] == [
        (None, "call-lost", "no call")
    ]


def test_a_remedy_names_only_targets_that_were_tried_and_pass(rows, engines):
    row = rows("apply_patch", QWEN)["v1-batch"]
    remedies = find_remedies(Pipeline(engines, (), print), rows=[row], tools=TOOLS, grammars=True)
    remedy = remedies.of(row, row.worst["patch", "edge-whitespace"])
    assert remedy.targets == ("v2-tool", "v2-unified")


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
