"""DeepSeek's own stream parser, fed token ids."""

import json
from collections.abc import Iterator

import deepseek_recipe as recipe

from callfuzz.targets.python_engines.events import events_of
from callfuzz.targets.python_engines.profile import Data, Profile
from callfuzz.targets.python_engines.vocabulary import Vocabulary

ENGINE = "deepseek-recipe"


def note(profile: Profile) -> str:
    return (
        f"DeepSeek's StreamProcessor for {profile.tool_parser}. Under a forced tool choice the "
        "model opens the block, as in SGLang, whose own build of this parser may differ."
    )


class Server:
    def __init__(self, profile: Profile, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._tokenizer = recipe.Tokenizer.from_str(vocabulary.tokenizer.to_str())
        self._model = getattr(recipe.ModelVersion, profile.tool_parser)

    def parse(self, case: Data) -> Iterator[Data]:
        thinking = recipe.ThinkingInitialStage.ReasoningStart
        options = recipe.ParsingOptions(
            parse_tool_calls=bool(case["tools"]) and case["tool_choice"] != "none",
            thinking_initial_stage=thinking if case["starts_in_reasoning"] else None,
        )
        request = recipe.ConversationRequest(recipe.Conversation(), self._model)
        generator = recipe.ChatCompletionRequest.chunk_generator(request, "id", "model")
        processor = recipe.StreamProcessor(generator, options, self._tokenizer)
        reasons = recipe.InferenceFinishReason
        reason = reasons.Stop if case["finish"] == "stop" else reasons.Length
        steps = [recipe.InferenceChunk.tokens(ids) for ids in self._vocabulary.output(case) if ids]
        for step in (*steps, recipe.InferenceChunk.finish(reason)):
            # The processor ends the response by itself where the calls end.
            for chunk in () if processor.finished else processor.push(step):
                yield from events_of(json.loads(chunk.to_json())["choices"][0]["delta"])
