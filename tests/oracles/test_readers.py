"""What readers make of text that no writer gives."""

from dataclasses import replace

import pytest
from planting import written

from callfuzz.case import Case
from callfuzz.formats import FAMILIES
from callfuzz.formats.minimax_m3 import TOKEN
from callfuzz.oracles import read
from callfuzz.turn import Invocation, Turn

CALL = Invocation("f", {"a": "x"})
K3_CALL = (
    '<|open|>tools<|sep|><|open|>call tool="f" index="7"<|sep|>\n<|open|>argument key="a" '
    'type="string"<|sep|>x<|close|>argument<|sep|> <|close|>call<|sep|><|close|>tools<|sep|>'
)


def verdict_on(family, text):
    return read(Case(family, (), (text,)))


@pytest.mark.parametrize(
    ("family", "text"),
    [
        (
            "qwen3_coder",
            "<tool_call>\n<function=f>\n\t<parameter=a>x</parameter> </function></tool_call>",
        ),
        ("glm47", "<tool_call>f\n<arg_key>a</arg_key>\n<arg_value>x</arg_value>\n</tool_call>"),
        ("kimi_k3", K3_CALL),
        ("gemma4", '<|tool_call>call:f{ a\n: <|"|>x<|"|> }<tool_call|>'),
        ("hermes", '<tool_call>{"arguments":{"a":"x"},"name":"f"}</tool_call>'),
        ("llama3_json", '<|python_tag|>{"name":"f","parameters":{"a":"x"}}'),
        ("pythonic", "<|python_start|>[f(a = '\\x78')]<|python_end|>"),
    ],
)
def test_other_framing_reads_the_same(family, text):
    verdict = verdict_on(family, text)
    assert (verdict.status, verdict.turn, verdict.spelling) == ("valid", Turn((CALL,)), None)


@pytest.mark.parametrize(
    ("family", "text"),
    [
        ("qwen3_coder", "Use <tool_call> for that."),
        ("kimi_k3", "a<|close|>response<|sep|>b"),
        ("gemma4", "call:f{a:1}"),
        ("hermes", 'Say {"name": "f", "arguments": {}}'),
        ("llama3_json", '{"name": "f", "parameters": {}} and more'),
        ("pythonic", "Try [f(a=1)]."),
        ("deepseek_v4", "<｜DSML｜ calls>"),
        ("inkling", "stray words<|content_text|>"),
    ],
)
def test_markup_that_a_grammar_allows_in_prose_leaves_nothing_to_judge(family, text):
    verdict = verdict_on(family, text)
    assert (verdict.status, verdict.markup_in_prose) == ("ambiguous", True)


@pytest.mark.parametrize(
    ("family", "text"),
    [
        ("glm47", "<tool_call><tool_call>f</tool_call>"),
        ("kimi_k3", K3_CALL.replace("string", "number")),
        ("minimax_m3", f'{TOKEN}<tool_call>{TOKEN}<invoke name="f">{TOKEN}<a>x{TOKEN}</b>'),
        ("minimax_m3", f'{TOKEN}<tool_call>{TOKEN}<invoke name="f">' + f"{TOKEN}<a>" * 2000),
        ("gemma4", "<|tool_call>call:f{a:x}<tool_call|>"),
        ("gemma4", "<|tool_call>call:f{a:" + "[" * 2000),
        ("hermes", '<tool_call>{"name": "f"}</tool_call>'),
        ("pythonic", '[f(a="\\UFFFFFFFF")]'),
        ("pythonic", "[f(a=" + "[" * 2000),
    ],
    ids=lambda value: value[:30],
)
def test_text_that_no_continuation_mends_is_malformed(family, text):
    assert verdict_on(family, text).status == "malformed"


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_a_cut_inside_a_value_keeps_the_arguments_before_it(family):
    text = family.write(Turn((Invocation("f", {"a": "x", "b": "cut here"}),)))
    verdict = verdict_on(family.name, text.partition(" here")[0])
    assert (verdict.status, verdict.turn.calls, verdict.open_call) == ("truncated", (), CALL)


def test_text_between_calls_is_prose():
    text = FAMILIES["hermes"].write(Turn((CALL, replace(CALL, name="g")), "Hi.", epilogue="Bye."))
    assert verdict_on("hermes", text).prose == ("Hi.\n", "\n", "Bye.")


def test_a_lone_closer_is_empty_reasoning_in_minimax_m3():
    verdict = verdict_on("minimax_m3", "</mm:think>Hi.")
    assert (verdict.turn, verdict.is_native) == (Turn((), "Hi.", ""), True)


def test_a_doubled_opener_is_damage_and_no_part_of_a_name():
    text = "<tool_call>\n<function=<function=f>\n</function>\n</tool_call>"
    assert verdict_on("qwen3_coder", text).status == "malformed"


def test_a_name_does_not_run_on_into_the_next_marker():
    text = "<tool_call>\n<function=f\n</parameter>\n</function>\n</tool_call>"
    assert not verdict_on("qwen3_coder", text).is_whole


def test_whitespace_around_a_name_makes_no_call_to_another_tool():
    case = written({"a": "x"})
    verdict = read(replace(case, chunks=(case.text.replace('"f"', '"f\r\n"'),)))
    assert "f\r\n" not in [call.name for call in verdict.turn.calls]


def test_a_stray_quote_makes_no_call_to_another_tool():
    text = '<tool_call>\n<function=f">\n</function>\n</tool_call>'
    assert not verdict_on("qwen3_coder", text).is_whole
