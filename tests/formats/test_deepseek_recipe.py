"""The V4 and V4.1 writer and reader against DeepSeek's own encoder and stream parser."""

import json

import deepseek_recipe as recipe
import pytest

from callfuzz import exact_json
from callfuzz.case import Case
from callfuzz.formats import FAMILIES
from callfuzz.formats.family import SPELLINGS
from callfuzz.oracles import read
from callfuzz.result import Call, Result, same_outcome
from callfuzz.turn import Invocation, Turn

ENCODINGS = {"deepseek_v4": recipe.DeepseekV4Encoding, "deepseek_v41": recipe.DeepseekV41Encoding}
STRINGS = {"edges": " x\n", "empty": "", "quotes": '"\\ &amp; é😀', "null": "null", "tag": "</a>"}
OTHERS = {
    "n": -7,
    "x": exact_json.Number("1.5"),
    "on": True,
    "no": None,
    "deep": {"k": [1, "é", {}]},
}
TURNS = {
    "strings": Turn((Invocation("f", STRINGS),)),
    "other-types": Turn((Invocation("a.b-c", OTHERS),), "Hi."),
    "no-arguments": Turn((Invocation("f", {}),)),
    "parallel": Turn((Invocation("f", {"a": "x"}), Invocation("g", {"b": 1})), "Hi.", "So.\nYes."),
    "no-calls": Turn((), "Hi.", "So."),
}

pytestmark = [
    pytest.mark.parametrize("family", ENCODINGS),
    pytest.mark.parametrize("turn", TURNS.values(), ids=TURNS),
]


def encoded(family, turn):
    """What the encoder adds to the prompt for the turn, less the end-of-sentence token."""
    calls = [recipe.ToolCall("id", c.name, exact_json.dumps(c.arguments)) for c in turn.calls]
    question = recipe.UserMessage("?")
    answer = recipe.AssistantMessage(turn.content, turn.reasoning, calls or None)
    options = {"thinking_mode": turn.reasoning is not None, "tools": [recipe.ToolDefinition("f")]}
    prompt, whole = (
        ENCODINGS[family]().render_conversation(recipe.Conversation(messages, **options)).prompt
        for messages in ([question], [question, answer])
    )
    end = recipe.SpecialToken.Eos.default_str()
    return whole.removeprefix(prompt).partition(end)[0]


def parsed(text, in_reasoning):
    body = {"model": "DeepSeek-V4-Pro", "messages": [{"role": "user", "content": "?"}]}
    request = recipe.ChatCompletionRequest(body).convert(recipe.ConversionOptions())
    stage = recipe.ThinkingInitialStage.ReasoningStart if in_reasoning else None
    processor = recipe.StreamProcessor(
        recipe.ChatCompletionRequest.chunk_generator(request, "id", "model"),
        recipe.ParsingOptions(thinking_initial_stage=stage),
    )
    response = recipe.ChatCompletionResponse("id", "model", 0, 0, 0)
    for step in (
        recipe.InferenceChunk.ready(),
        recipe.InferenceChunk.text(text),
        recipe.InferenceChunk.finish(recipe.InferenceFinishReason.Stop),
    ):
        for chunk in processor.push(step):
            response.accumulate(chunk)
    message = json.loads(response.to_json())["choices"][0]["message"]
    calls = tuple(Call(**call["function"]) for call in message.get("tool_calls") or ())
    return Result(message.get("reasoning_content") or "", message["content"] or "", calls)


def test_the_writer_gives_what_the_encoder_does(family, turn):
    text = FAMILIES[family].write(turn, in_reasoning=turn.reasoning is not None)
    assert text == encoded(family, turn)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_reader_agrees_with_the_stream_parser(family, turn, spelling):
    opened = turn.reasoning is not None
    text = FAMILIES[family].write(turn, spelling, in_reasoning=opened)
    ours = read(Case(family, (), (text,), starts_in_reasoning=opened)).result
    theirs = parsed(text, opened)
    assert same_outcome(ours, theirs), (ours, theirs)
