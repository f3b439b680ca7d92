"""The functions with which `transformers serve` parses a chat completion, fed token ids."""

import asyncio
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

from tokenizers import Tokenizer
from transformers import PreTrainedTokenizerFast
from transformers.cli.serving import utils as serving

from callfuzz.targets.python_engines.events import call, prose
from callfuzz.targets.python_engines.profile import Data, Profile, Refused, Unsupported
from callfuzz.targets.python_engines.vocabulary import Vocabulary

ENGINE = "transformers"
# By model type: how a prompt opens the model's turn, and the token with which the model ends it.
_CHATML = ("<|im_start|>assistant\n", "<|im_end|>")
_TURNS = {"qwen2": _CHATML, "qwen3": _CHATML, "qwen3_5": _CHATML}
_TURNS["gemma4"] = ("<|turn>model\n", "<turn|>")


def note(profile: Profile) -> str:
    return (
        "As `transformers serve` parses it, with its own response template for the model type "
        f"{profile.tool_parser}."
    )


class Server:
    def __init__(self, profile: Profile, vocabulary: Vocabulary) -> None:
        self._profile, self._vocabulary = profile, vocabulary
        self._config = SimpleNamespace(model_type=profile.tool_parser)
        self._opener, end = _TURNS[profile.tool_parser]
        self._tokenizer = PreTrainedTokenizerFast(
            tokenizer_object=Tokenizer.from_str(vocabulary.tokenizer.to_str()),
            eos_token=end,
            # For a real model these are the added tokens that its chat template writes.
            chat_control_tokens=profile.special_tokens,
        )

    def parse(self, case: Data) -> list[Data]:
        tools = self._profile.request(case).get("tools")
        prompt = self._opener + self._profile.prompts[self._profile.thinking(case)]
        prompt_ids = self._tokenizer.encode(prompt, add_special_tokens=False)
        ids = [token for chunk in self._vocabulary.output(case) for token in chunk]
        ids += [self._tokenizer.eos_token_id] * (case["finish"] == "stop")
        if not ids:
            raise Unsupported("the server generates at least one token")
        respond = self._streamed if len(case["chunks"]) > 1 else self._whole
        try:
            return list(respond(prompt_ids, ids, tools))
        except ValueError as error:  # Its parsers raise this for text that they cannot read.
            raise Refused(str(error)) from None

    def _whole(self, prompt: list[int], ids: list[int], tools: Any) -> Iterator[Data]:
        content, reasoning, calls = serving.parse_assistant_message(
            self._tokenizer, self._config, ids, prompt, tools=tools
        )
        yield from prose(reasoning, content)
        for index, made in enumerate(calls or ()):
            yield _call(index, made)

    def _streamed(self, prompt: list[int], ids: list[int], tools: Any) -> Iterator[Data]:
        """The server parses each token alone, wherever the case's chunks end."""
        queue: asyncio.Queue[Any] = asyncio.Queue()
        parser = serving.build_response_parser(self._tokenizer, self._config, prompt, tools=tools)
        streamer = serving.Detokenizer(self._tokenizer.backend_tokenizer, queue, parser)
        for token in ids:
            streamer.put_token(token)
        streamer.end()
        calls = 0
        while (item := queue.get_nowait()) is not None:
            if isinstance(item, serving.ToolCall):
                yield _call(calls, item)
                calls += 1
            elif isinstance(item, serving.ReasoningText):
                yield from prose(reasoning=item)
            else:
                yield from prose(content=item)


def _call(index: int, made: Any) -> Data:
    if not isinstance(made.name, str | None):
        raise Refused("the response's model takes only a string for a function's name")
    return call(index, made.name, made.arguments)
