"""Muse: each message names its recipient, and a message to a tool holds one block of XML.

Sources: the Muse Glimmer and Muse Spark chat templates. The prompt ends with the first `START`.
"""

from collections.abc import Sequence

from callfuzz.formats import drift
from callfuzz.formats.family import Family, Reasoning, Spelling, fits_in_quotes
from callfuzz.formats.minimax_m2 import write_block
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


def _write(family: Family, calls: Sequence[Invocation], spelling: Spelling) -> str:
    messages = (_to(call.name) + write_block(family, [call], spelling) for call in calls)
    return (END + family.markers["message-opener"]).join(messages)


def _write_turn(family: Family, turn: Turn, spelling: Spelling, in_reasoning: bool) -> str:
    messages = []
    if in_reasoning or turn.reasoning is not None:
        messages.append(("" if in_reasoning else _to(THINKER)) + (turn.reasoning or ""))
    if turn.content or not turn.calls:
        messages.append(_to("commentary" if turn.calls else "user") + turn.content)
    if turn.calls:
        messages.append(family.write_calls(turn.calls, spelling))
    return (END + family.markers["message-opener"]).join(messages)


def _fits(family: Family, call: Invocation) -> bool:
    addressable = call.name not in ("", THINKER, *READERS) and "<" not in call.name
    return addressable and fits_in_quotes(family, call)


SPARK = Family(
    name="muse_spark",
    aliases=("muse_spark_open",),
    source="the Muse Spark chat template",
    verified=True,
    markers=MARKERS,
    special_tokens=("<|start|>", BODY, END, STOP),
    writer=_write,
    reader="messages:read_muse",
    turn_writer=_write_turn,
    fits=_fits,
    reasoning=Reasoning(_to(THINKER), END, opened_by="model"),
    raw_closer=MARKERS["parameter-closer"],
    allows_epilogue=False,
    untyped=True,
    drifts=drift.OF_INVOKES,
)
# Glimmer has no commentary, so its template drops the content of a turn with calls.
GLIMMER = SPARK.variant(
    "muse_glimmer", source="the Muse Glimmer chat template", verified=True, allows_content=False
)
