"""Formats in which a call is a JSON envelope: an object with the name and the arguments.

Sources: as each family names them. All but Jamba and Phi-4 come from their chat templates.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

from callfuzz.formats.family import NATIVE, Family, Reasoning, Spelling
from callfuzz.turn import Invocation

Writer: TypeAlias = Callable[[Sequence[Invocation], Spelling], str]

# Parsers take an envelope for a call even without the markers around it.
_BARE_ENVELOPE = r'"name"\s*:'
_THINK = ("<think>", "</think>")


def _each(
    envelope: str = '{{"name": "{name}", "arguments": {arguments}}}',
    *,
    opener: str = "",
    between: str = ", ",
    closer: str = "",
) -> Writer:
    def write_calls(calls: Sequence[Invocation], spelling: Spelling) -> str:
        envelopes = (
            envelope.format(name=call.name, arguments=spelling.json(call.arguments), index=index)
            for index, call in enumerate(calls)
        )
        return opener + between.join(envelopes) + closer

    return write_calls


def _can_write(call: Invocation) -> bool:
    # The templates put the name between quotes without escaping it.
    return NATIVE.json(call.name) == f'"{call.name}"'


QWEN25 = Family(
    name="qwen25",
    source="the Qwen2.5-7B-Instruct chat template",
    verified=True,
    markers={"invoke-opener": "<tool_call>", "invoke-closer": "</tool_call>"},
    special_tokens=("<tool_call>", "</tool_call>"),
    write_calls=_each(
        opener="<tool_call>\n", between="\n</tool_call>\n<tool_call>\n", closer="\n</tool_call>"
    ),
    can_write=_can_write,
    lead="\n",
    foreign_markup=_BARE_ENVELOPE,
)
HERMES = replace(
    QWEN25,
    name="hermes",
    source="the Qwen3 and Hermes-3 chat templates",
    special_tokens=(*QWEN25.special_tokens, *_THINK),
    reasoning=Reasoning(gap="\n\n", opened_by="either"),
)
LLAMA3_JSON = Family(
    name="llama3_json",
    source="the Llama-3.1-8B-Instruct chat template",
    verified=True,
    # The template writes none, but the model may put this one before a call.
    markers={"block-opener": "<|python_tag|>"},
    special_tokens=("<|python_tag|>",),
    write_calls=_each('{{"name": "{name}", "parameters": {arguments}}}', between=""),
    can_write=_can_write,
    allows_content=False,
    allows_epilogue=False,
    allows_parallel=False,
    foreign_markup=_BARE_ENVELOPE,
)
MISTRAL = Family(
    name="mistral",
    source="the Mistral-Nemo-Instruct-2407 chat template",
    verified=True,
    markers={"block-opener": "[TOOL_CALLS]"},
    special_tokens=("[TOOL_CALLS]",),
    write_calls=_each(
        '{{"name": "{name}", "arguments": {arguments}, "id": "call{index:05}"}}',
        opener="[TOOL_CALLS][",
        closer="]",
    ),
    can_write=_can_write,
    allows_content=False,
    allows_epilogue=False,
    foreign_markup=rf"{_BARE_ENVELOPE}|\[/TOOL_CALLS\]",
)
NEMOTRON_DECI = Family(
    name="nemotron_deci",
    source="the Nemotron-Nano-v2 chat template",
    verified=True,
    markers={"block-opener": "<TOOLCALL>", "block-closer": "</TOOLCALL>"},
    special_tokens=_THINK,
    write_calls=_each(opener="<TOOLCALL>[", closer="]</TOOLCALL>"),
    can_write=_can_write,
    reasoning=Reasoning(gap="\n\n", opened_by="either"),
    # The template gives content and calls a message each.
    allows_content=False,
    allows_epilogue=False,
    foreign_markup=_BARE_ENVELOPE,
)
JAMBA = Family(
    name="jamba",
    source="the Jamba outputs in vLLM's tests",
    verified=False,
    markers={"block-opener": "<tool_calls>", "block-closer": "</tool_calls>"},
    special_tokens=("<tool_calls>", "</tool_calls>"),
    write_calls=_each(opener="<tool_calls>[\n    ", between=",\n    ", closer="\n]</tool_calls>"),
    can_write=_can_write,
    allows_epilogue=False,
    foreign_markup=_BARE_ENVELOPE,
)
PHI4 = Family(
    name="phi4",
    source="the instructions in vLLM's tool template for Phi-4-mini",
    verified=False,
    markers={"block-opener": "functools"},
    special_tokens=(),
    write_calls=_each(opener="functools[", closer="]"),
    can_write=_can_write,
    allows_content=False,
    allows_epilogue=False,
    foreign_markup=_BARE_ENVELOPE,
)
