"""Gemma 4: like JSON, but with bare keys, and raw strings between two special tokens.

Source: the gemma-4-31B-it chat template.
"""

from collections.abc import Sequence

from callfuzz.exact_json import Json, nodes
from callfuzz.formats.family import Family, Reasoning, Spelling, ends_early
from callfuzz.turn import Invocation

QUOTE = '<|"|>'
MARKERS = {"invoke-opener": "<|tool_call>", "invoke-closer": "<tool_call|>", "string-quote": QUOTE}


def _value(value: Json, spelling: Spelling) -> str:
    if isinstance(value, str):
        return QUOTE + value + QUOTE
    if isinstance(value, list):
        return "[" + ",".join(_value(item, spelling) for item in value) + "]"
    if isinstance(value, dict):
        keys = value if spelling.as_grammar else sorted(value, key=str.lower)
        return "{" + ",".join(f"{key}:{_value(value[key], spelling)}" for key in keys) + "}"
    return "None" if value is None and not spelling.as_grammar else spelling.json(value)


def _write_calls(calls: Sequence[Invocation], spelling: Spelling) -> str:
    return "".join(
        f"<|tool_call>call:{call.name}{_value(call.arguments, spelling)}<tool_call|>"
        for call in calls
    )


def _can_be_bare(key: str) -> bool:
    return ":" not in key and not key.startswith("}") and key == key.strip(" \t\r\n")


def _fits(node: Json) -> bool:
    if isinstance(node, dict):
        return all(map(_can_be_bare, node))
    return not isinstance(node, str) or not ends_early(node, QUOTE)


def _can_write(call: Invocation) -> bool:
    plain_name = call.name != "" and not {"{", "<"} & set(call.name)
    return plain_name and all(map(_fits, nodes(call.arguments)))


GEMMA4 = Family(
    name="gemma4",
    source="the gemma-4-31B-it chat template",
    verified=True,
    markers=MARKERS,
    special_tokens=(*MARKERS.values(), "<|channel>", "<channel|>"),
    write_calls=_write_calls,
    can_write=_can_write,
    reasoning=Reasoning("<|channel>thought\n", "<channel|>", opened_by="model"),
    raw_closer=QUOTE,
    # A call that lost its opener.
    foreign_markup=r"call:[^\s{]*\{",
)
