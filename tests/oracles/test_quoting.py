"""Prose that quotes markup: what still has one reading is judged, and the rest blames nobody."""

import pytest
from planting import written

from callfuzz.case import Case
from callfuzz.formats import FAMILIES
from callfuzz.oracles import read
from callfuzz.oracles.parser_properties import judge_parser
from callfuzz.oracles.risks import other_readings
from callfuzz.policy import EXACT
from callfuzz.result import Call, Result
from callfuzz.strategies.drawing import examples
from callfuzz.strategies.samples import sample_batches
from callfuzz.triage.judge import Judge

PLAIN = written({"a": "x"}, "qwen3_coder")
CALL = Call("f", '{"a": "x"}')
MENTION = "Names go in a tag such as `<function=sample>` and it ends at `</function>` later on."
FENCED = f"It is spelt like so:\n\n```xml\n{PLAIN.text}\n```\n\nI have not sent it."


def case_of(text, family="qwen3_coder"):
    return Case(family, PLAIN.tools, (text,))


def symptoms(case, result):
    return [mismatch.symptom for mismatch in judge_parser(case, read(case), result, EXACT)]


def test_a_mention_is_no_call_and_dynamos_v1_makes_it_one(engines):
    case, judge = case_of(MENTION), Judge(engines)
    assert read(case).result == Result(content=MENTION)
    found = {
        t: [m.symptom for m in judge.mismatches(case, t)] for t in engines.parsers(case.family)
    }
    wrong = ["invented-call"]
    assert found == {"v1-batch": wrong, "v1-stream": wrong, "v2-tool": [], "v2-unified": []}


@pytest.mark.parametrize(
    "quote", ["`<tool_call>`", "<tool_call>", '"</tool_call>"', "\n```\n<tool_call>\n```\n"]
)
@pytest.mark.parametrize("family", ["qwen3_coder", "glm47", "hermes"])
def test_the_prose_and_the_real_call_after_a_mention_must_arrive(family, quote):
    case = written({"a": "x"}, family, content=f"Look for {quote} in the log.")
    best = read(case).result
    assert (best.content.strip(), best.calls) == (f"Look for {quote} in the log.", (CALL,))
    assert symptoms(case, best) == []
    assert symptoms(case, Result(content="Look for  in the log.", calls=(CALL,))) == []
    assert symptoms(case, Result(content=case.text)) == ["lost-call"]
    assert symptoms(case, Result(content="Look for", calls=(CALL,))) == ["lost-text"]
    assert symptoms(case, Result(calls=(Call("log", "{}"), CALL))) == ["invented-call"]


def test_a_fenced_example_may_be_text_or_a_call_and_the_second_is_a_risk():
    case = case_of(FENCED)
    results = {"as-text": Result(content=FENCED), "as-call": read(case).literal}
    assert [symptoms(case, result) for result in results.values()] == [[], []]
    assert symptoms(case, Result(content="It is spelt like so:")) == ["lost-text"]
    (risk,) = other_readings(read(case), results)
    assert risk.endswith("a quoted example is run as a call by as-call")


def test_a_reasoning_tag_is_text_or_opens_reasoning():
    case = case_of("It starts at <think> and goes on.", "deepseek_v4")
    assert symptoms(case, Result(content=case.text)) == []
    assert symptoms(case, Result(" and goes on.", "It starts at ")) == []
    assert symptoms(case, Result(content="It starts at  and goes on.")) == ["lost-text"]


@pytest.mark.parametrize("value", ["`", "```\n<tool_call>\n```", "see <tool_call> here"])
def test_backticks_and_markers_in_a_value_quote_nothing(value):
    assert read(written({"a": value}, "qwen3_coder", content="Run `ls` or `")).meant is None


@pytest.mark.parametrize(
    "family", [f for f in FAMILIES.values() if f.is_quotable], ids=lambda f: f.name
)
def test_drawn_quotes_are_seen_for_what_they_are(family):
    batches = examples(sample_batches(family, size=3, sources=("quoting",)), 1, 6)
    samples = [sample for batch in batches for sample in batch]
    seen = [(s, meant) for s in samples if (meant := read(s.case).meant) and meant.quotes]
    assert len(seen) > 0.5 * len(samples)
    for sample, meant in seen:
        names = [call.name for call in meant.verdict.turn.calls]
        assert names in ([], [call.name for call in sample.turn.calls])
