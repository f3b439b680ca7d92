"""Formats with one section of calls, each a header and a JSON object between special tokens.

Sources: the chat templates of Kimi-K2-Thinking, DeepSeek-R1 (which writes as V3 does) and V3.1.
"""

from collections.abc import Mapping, Sequence

from callfuzz.formats.family import Family, Reasoning, Spelling
from callfuzz.turn import Invocation

_KIMI = {
    "block-opener": "<|tool_calls_section_begin|>",
    "block-closer": "<|tool_calls_section_end|>",
    "invoke-opener": "<|tool_call_begin|>",
    "invoke-closer": "<|tool_call_end|>",
    "separator": "<|tool_call_argument_begin|>",
}
_DEEPSEEK = {
    "block-opener": "<｜tool▁calls▁begin｜>",
    "block-closer": "<｜tool▁calls▁end｜>",
    "invoke-opener": "<｜tool▁call▁begin｜>",
    "invoke-closer": "<｜tool▁call▁end｜>",
    "separator": "<｜tool▁sep｜>",
}


def _family(
    name: str, source: str, markers: Mapping[str, str], *, body: str, between: str = ""
) -> Family:
    def write_call(index: int, call: Invocation, spelling: Spelling) -> str:
        arguments = spelling.json(call.arguments)
        inside = body.format(
            name=call.name, index=index, separator=markers["separator"], arguments=arguments
        )
        return markers["invoke-opener"] + inside + markers["invoke-closer"]

    def write_calls(calls: Sequence[Invocation], spelling: Spelling) -> str:
        written = (write_call(index, call, spelling) for index, call in enumerate(calls))
        return markers["block-opener"] + between.join(written) + markers["block-closer"]

    return Family(
        name=name,
        source=source,
        verified=True,
        markers=markers,
        special_tokens=(*markers.values(), "<think>", "</think>"),
        write_calls=write_calls,
        can_write=lambda call: call.name != "" and not {"<", "\n"} & set(call.name),
        reasoning=Reasoning(),
    )


KIMI_K2 = _family(
    "kimi_k2",
    "the Kimi-K2-Thinking chat template",
    _KIMI,
    body="functions.{name}:{index}{separator}{arguments}",
)
DEEPSEEK_V3 = _family(
    "deepseek_v3",
    "the DeepSeek-R1-Distill chat template",
    _DEEPSEEK,
    body="function{separator}{name}\n```json\n{arguments}\n```",
    between="\n",
)
DEEPSEEK_V3_1 = _family(
    "deepseek_v3_1",
    "the DeepSeek-V3.1 chat template",
    _DEEPSEEK,
    body="{name}{separator}{arguments}",
)
