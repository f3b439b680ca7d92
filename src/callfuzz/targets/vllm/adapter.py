"""vLLM's parsers, driven as `entrypoints/openai/chat_completion/serving.py` drives them."""

import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from transformers import PreTrainedTokenizerFast
from vllm.entrypoints.openai.chat_completion.message_assembly import assemble_chat_message_fields
from vllm.entrypoints.openai.chat_completion.protocol import ChatCompletionRequest
from vllm.entrypoints.openai.chat_completion.stream_processor import ChatStreamProcessor
from vllm.exceptions import VLLMValidationError
from vllm.parser import ParserManager
from vllm.tokenizers.hf import get_cached_tokenizer

from callfuzz.targets.python_engines.events import call, prose
from callfuzz.targets.python_engines.profile import Data, Profile, Unsupported, forces_call
from callfuzz.targets.python_engines.vocabulary import END_OF_OUTPUT, Vocabulary

ENGINE = "vllm"
# The text and the token ids of each step.
Steps = list[tuple[str, list[int]]]


def note(profile: Profile) -> str:
    return f"As served with --enable-auto-tool-choice {profile.flags}; one chunk is not streamed."


class Server:
    def __init__(self, profile: Profile, vocabulary: Vocabulary) -> None:
        self._profile, self._vocabulary = profile, vocabulary
        self._tokenizer = get_cached_tokenizer(
            PreTrainedTokenizerFast(tokenizer_object=vocabulary.tokenizer, eos_token=END_OF_OUTPUT)
        )
        self._parser_class = ParserManager.get_parser(
            profile.tool_parser,
            profile.reasoning_parser,
            enable_auto_tools=True,
            tokenizer=self._tokenizer,
        )
        self._prompts = {k: vocabulary.encode([text])[0] for k, text in profile.prompts.items()}
        self._adjusted = lru_cache(maxsize=64)(self._adjust)

    def tag(self, case: Data) -> str | None:
        outputs = self._request(case).structured_outputs
        return outputs.structural_tag if outputs else None

    def parse(self, case: Data) -> Iterator[Data]:
        request = self._request(case)
        parser = self._parser(request)
        as_json = request.structured_outputs and request.structured_outputs.json is not None
        if forces_call(case) and (as_json or parser.tool_parser.supports_required_and_named):
            raise Unsupported("vLLM has the model write this forced call as plain JSON")
        skip = request.skip_special_tokens is not False
        steps = [
            (self._vocabulary.decode(ids, skip_special_tokens=skip), ids)
            for ids in self._vocabulary.output(case)
        ]
        if case["finish"] == "stop" or not steps:
            # The end token is a step of its own, with an id and no text.
            steps.append(("", [self._vocabulary.end]))
        prompt = self._prompts[self._profile.thinking(case)]
        if len(case["chunks"]) == 1:
            return self._batch(parser, request, prompt, steps)
        return self._stream(parser, request, prompt, steps, case["finish"])

    def _request(self, case: Data) -> Any:
        return self._adjusted(json.dumps(self._profile.request(case)), self._profile.thinking(case))

    def _adjust(self, body: str, thinking: str) -> Any:
        try:
            request = ChatCompletionRequest(**json.loads(body))
            parser = self._parser(request)
            parser.set_prompt_token_ids(self._prompts[thinking])
            return parser.adjust_request(request)
        except (ValueError, VLLMValidationError) as error:
            raise Unsupported(f"vLLM rejects the request: {error}") from None

    def _parser(self, request: Any) -> Any:
        switches = dict(request.chat_template_kwargs)
        return self._parser_class(self._tokenizer, request.tools, chat_template_kwargs=switches)

    def _batch(self, parser: Any, request: Any, prompt: list[int], steps: Steps) -> Iterator[Data]:
        parser.set_prompt_token_ids(prompt)
        text, ids = "".join(text for text, _ in steps), [n for _, ids in steps for n in ids]
        parsed = parser.parse(text, request, enable_auto_tools=True, model_output_token_ids=ids)
        message = assemble_chat_message_fields(
            request, *parsed, enable_auto_tools=True, parser_cls=self._parser_class
        )
        yield from prose(message.reasoning, message.content)
        for index, made in enumerate(message.tool_calls):
            yield call(index, made.function.name, made.function.arguments, made.id)

    def _stream(
        self, parser: Any, request: Any, prompt: list[int], steps: Steps, finish: str
    ) -> Iterator[Data]:
        processor = ChatStreamProcessor(
            request, parser, enable_auto_tools=True, parser_cls=self._parser_class
        )
        # Every step that a server takes has a token.
        steps = [step for step in steps if step[1]]
        for number, (text, ids) in enumerate(steps, 1):
            delta, _ = processor.step(text, ids, finish if number == len(steps) else None, prompt)
            if delta:
                yield from prose(delta.reasoning, delta.content)
                for part in delta.tool_calls or ():
                    name, arguments = (getattr(part.function, k, "") for k in ("name", "arguments"))
                    yield call(part.index, name, arguments, part.id)
