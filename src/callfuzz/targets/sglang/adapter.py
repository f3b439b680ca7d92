"""SGLang's parsers, driven as `srt/entrypoints/openai/serving_chat.py` drives them.

That module cannot be imported without Triton and torchvision, so its steps are repeated here.
"""

import json
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from sglang.srt.entrypoints.openai.protocol import ChatCompletionRequest
from sglang.srt.function_call import utils
from sglang.srt.function_call.core_types import ToolCallParseError
from sglang.srt.function_call.function_call_parser import FunctionCallParser
from sglang.srt.parser.deepseek_recipe_output import DeepSeekRecipeOutputParser
from sglang.srt.parser.deepseek_recipe_renderer import DeepSeekRecipe
from sglang.srt.parser.reasoning_parser import ReasoningParser

from callfuzz.targets.python_engines.events import call, prose
from callfuzz.targets.python_engines.profile import Data, Profile, Refused, Unsupported, forces_call
from callfuzz.targets.python_engines.vocabulary import Vocabulary
from callfuzz.targets.sglang.tags import structural_tag

ENGINE = "sglang"
# The tool parsers whose output SGLang hands to its build of DeepSeek's parser, by token id.
_RECIPE_SPECS = {"deepseekv4": "dsv4", "deepseekv41": "dsv41"}


def note(profile: Profile) -> str:
    return f"As served with {profile.flags}; one chunk is not streamed."


class Server:
    def __init__(self, profile: Profile, vocabulary: Vocabulary) -> None:
        self._profile, self._vocabulary = profile, vocabulary

    def tag(self, case: Data) -> str | None:
        request = _validated(json.dumps(self._profile.request(case)))
        return structural_tag(request, self._profile, self._vocabulary.tokenizer)

    def parse(self, case: Data) -> Iterator[Data]:
        request = _validated(json.dumps(self._profile.request(case)))
        try:
            if self._profile.tool_parser in _RECIPE_SPECS:
                yield from self._by_token(case, request)
            else:
                yield from self._by_text(case, request)
        except ToolCallParseError as error:
            raise Refused(str(error)) from None

    def _by_text(self, case: Data, request: Any) -> Iterator[Data]:
        tools = self._tool_parser(case, request)
        streams = len(case["chunks"]) != 1
        reasoning = self._profile.reasoning_parser and ReasoningParser(
            self._profile.reasoning_parser,
            stream_reasoning=streams,
            force_reasoning=self._profile.forces_reasoning(case),
            request=request,
            tool_call_parser_active=tools is not None,
        )
        chunks, finish = case["chunks"], {"type": case["finish"]}
        if tools and self._profile.tool_parser == "kimi_k3":
            # The server makes the end of Kimi K3's calls a stop string, and trims it.
            stop = tools.detector.eot_token
            if (end := "".join(chunks).find(stop)) >= 0:
                chunks, finish = _first(end, chunks), {"type": "stop", "matched": stop}
        if not streams:
            return _batch(reasoning, tools, "".join(chunks), finish)
        # The end token is a step of its own, with no text.
        last = [""] if finish["type"] == "stop" or not chunks else []
        return _stream(reasoning, tools, [*chunks, *last], finish)

    def _tool_parser(self, case: Data, request: Any) -> Any:
        parser = FunctionCallParser(request.tools or [], self._profile.tool_parser)
        if not request.tools:
            return parser if parser.detector.parses_without_tools() else None
        if forces_call(case) and (
            not parser.owns_tool_format()
            or parser.detector.get_required_tool_parser(request.tool_choice)
        ):
            raise Unsupported("SGLang has the model write this forced call as plain JSON")
        return None if request.tool_choice == "none" else parser

    @cached_property
    def _recipe(self) -> Any:
        return DeepSeekRecipe(_RECIPE_SPECS[self._profile.tool_parser], self._vocabulary.tokenizer)

    def _by_token(self, case: Data, request: Any) -> Iterator[Data]:
        parser = DeepSeekRecipeOutputParser(
            self._recipe,
            thinking_stage=self._recipe.parse_start(thinking=case["starts_in_reasoning"]),
            parse_tool_calls=self._tool_parser(case, request) is not None,
        )
        steps = self._vocabulary.output(case)
        last = steps.pop() if len(steps) == 1 else []
        for delta in [*map(parser.feed, steps), parser.finish(last, {"type": case["finish"]})]:
            yield from prose(delta.reasoning, delta.content)
            yield from (call(part.index, part.name, part.arguments) for part in delta.tool_calls)


@lru_cache(maxsize=64)
def _validated(body: str) -> Any:
    try:
        request = ChatCompletionRequest(**json.loads(body))
        for tool in request.tools or ():
            if (schema := tool.function.parameters) is not None:
                utils.normalize_json_schema_types(schema)
                utils.hoist_json_schema_defs(schema)
                Draft202012Validator.check_schema(utils.without_schema_identifiers(schema))
    except (ValueError, SchemaError, RecursionError) as error:
        raise Unsupported(f"SGLang rejects the request: {error}") from None
    return request


def _first(count: int, chunks: list[str]) -> list[str]:
    """The chunks, cut off after `count` characters."""
    kept = []
    for chunk in chunks:
        if count > 0:
            kept.append(chunk[:count])
        count -= len(chunk)
    return kept


def _batch(reasoning: Any, tools: Any, text: str, finish: Data) -> Iterator[Data]:
    thought, text = reasoning.parse_non_stream(text) if reasoning else ("", text)
    calls = []
    if tools and tools.has_tool_call(text):
        try:
            text, calls = tools.parse_non_stream(text)
            tools.raise_for_unparsed_call(finish)
        except ToolCallParseError:
            raise
        except Exception:
            calls = []  # The server logs the exception, and returns the text as content.
    yield from prose(thought, text)
    yield from (call(index, made.name, made.parameters) for index, made in enumerate(calls))


def _stream(reasoning: Any, tools: Any, chunks: list[str], finish: Data) -> Iterator[Data]:
    for number, chunk in enumerate(chunks, 1):
        last = number == len(chunks)
        parts = [reasoning.parse_stream_chunk(chunk) if reasoning else ("", chunk)]
        if reasoning and last:
            parts.append(reasoning.parse_stream_end())
        thought, text = ("".join(filter(None, column)) for column in zip(*parts, strict=True))
        yield from prose(thought, None if tools else text)
        if tools:
            ending = {"finished": last, "finish_reason": finish if last else None}
            for content, calls in tools.parse_stream_segments(text, **ending):
                yield from prose(content=content)
                yield from (call(part.tool_index, part.name, part.parameters) for part in calls)
    if tools:
        yield from _unstreamed_arguments(tools.detector)


def _unstreamed_arguments(detector: Any) -> Iterator[Data]:
    """What the detector has parsed of the last call and not yet sent."""
    parsed, sent = detector.prev_tool_call_arr, detector.streamed_args_for_tool
    index = len(parsed) - 1
    if 0 <= index < len(sent) and index not in getattr(
        detector, "incomplete_tool_call_indices", ()
    ):
        arguments = parsed[index].get("arguments", {})
        if not isinstance(arguments, str):
            arguments = json.dumps(arguments, ensure_ascii=False)
        if arguments.startswith(sent[index]) and arguments != sent[index]:
            yield call(index, None, arguments.removeprefix(sent[index]))
