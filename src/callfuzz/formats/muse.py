"""Muse: each message names its recipient, and a message to a tool holds one block of XML.

Sources: the Muse Glimmer and Muse Spark chat templates. The prompt ends with the first `START`.
"""

from collections.abc import Sequence
from dataclasses import replace

from callfuzz.formats.family import Family, Reasoning, Spelling
from callfuzz.formats.minimax_m2 import fits_block, write_block
from callfuzz.turn import Invocation, Turn

START, BODY, END, STOP = "<|start|>assistant", "<|message|>", "<|eom|>", "<|eot|>"
THINKER, READERS = "self", ("user", "commentary")
MARKERS = {
    "block-opener": "<atem:function_calls>",
    "block-closer": "</atem:function_calls>",
    "invoke-opener": "<atem:invoke name=",
    "invoke-closer": "</atem:invoke>",
    "parameter-opener": "<atem:parameter name=",
    "parameter-closer": "</atem:parameter>",
    "message-opener": START,
}


def _to(recipient: str) -> str:
    return f" to={recipient}{BODY}"


def _write_calls(calls: Sequence[Invocation], spelling: Spelling) -> str:
    messages = (_to(call.name) + write_block(MARKERS, [call], spelling) for call in calls)
    return (END + START).join(messages)


def _write_turn(turn: Turn, spelling: Spelling, in_reasoning: bool) -> str:
    messages = []
    if in_reasoning or turn.reasoning is not None:
        messages.append(("" if in_reasoning else _to(THINKER)) + (turn.reasoning or ""))
    if turn.content or not turn.calls:
        messages.append(_to("commentary" if turn.calls else "user") + turn.content)
    if turn.calls:
        messages.append(_write_calls(turn.calls, spelling))
    return (END + START).join(messages)


def _can_write(call: Invocation) -> bool:
    addressable = call.name not in ("", THINKER, *READERS) and "<" not in call.name
    return addressable and fits_block(MARKERS, call)


SPARK = Family(
    name="muse_spark",
    source="the Muse Spark chat template",
    verified=True,
    markers=MARKERS,
    special_tokens=("<|start|>", BODY, END, STOP),
    write_calls=_write_calls,
    write_turn=_write_turn,
    can_write=_can_write,
    reasoning=Reasoning(_to(THINKER), END, opened_by="model"),
    raw_closer=MARKERS["parameter-closer"],
    allows_epilogue=False,
    untyped=True,
)
# Glimmer has no commentary, so its template drops the content of a turn with calls.
GLIMMER = replace(
    SPARK, name="muse_glimmer", source="the Muse Glimmer chat template", allows_content=False
)
