"""Harmony, the format of gpt-oss: each message names a channel, and a call also its recipient.

Source: OpenAI's encoder `openai-harmony`, and the copy of it that vLLM installs.
The prompt ends with the first `START`. A call's closer stops the model, so a turn has one call.
"""

from collections.abc import Sequence

from callfuzz.formats import drift
from callfuzz.formats.drift import Drift
from callfuzz.formats.family import Family, Reasoning, Spelling
from callfuzz.turn import Invocation, Turn

START, CHANNEL, CONSTRAIN = "<|start|>assistant", "<|channel|>", "<|constrain|>"
BODY, END, CALL, STOP = "<|message|>", "<|end|>", "<|call|>", "<|return|>"


def _write(family: Family, calls: Sequence[Invocation], spelling: Spelling) -> str:
    markers = family.markers

    def message(call: Invocation) -> str:
        # The recipient may stand on either side of the channel, and the encoders differ.
        header = [f"{CHANNEL}commentary", markers["invoke-opener"] + call.name]
        header = header[::-1] if spelling.compact else header
        body = markers["separator"] + spelling.json(call.arguments) + markers["invoke-closer"]
        return f"{''.join(header)} {CONSTRAIN}json{body}"

    return markers["message-opener"].join(map(message, calls))


def _write_turn(family: Family, turn: Turn, spelling: Spelling, in_reasoning: bool) -> str:
    markers, messages = family.all_markers, []
    if in_reasoning or turn.reasoning is not None:
        opener = "" if in_reasoning else markers["reasoning-opener"]
        messages.append(opener + (turn.reasoning or "") + markers["reasoning-closer"])
    if not turn.calls:
        messages.append(f"{CHANNEL}final{BODY}{turn.content}")
    elif turn.content:
        messages.append(f"{CHANNEL}commentary{BODY}{turn.content}{END}")
    if turn.calls:
        messages.append(family.write_calls(turn.calls, spelling))
    return markers["message-opener"].join(messages)


HARMONY = Family(
    name="harmony",
    aliases=("gpt_oss", "harmony_text"),
    source="the Harmony encoder, oss-harmony 0.0.12",
    verified=True,
    markers={
        "message-opener": START,
        "invoke-opener": " to=functions.",
        "separator": BODY,
        "invoke-closer": CALL,
    },
    special_tokens=("<|start|>", CHANNEL, CONSTRAIN, BODY, END, CALL, STOP),
    writer=_write,
    turn_writer=_write_turn,
    reader="harmony:read",
    fits=lambda _, call: call.name != "" and not any(c == "<" or c.isspace() for c in call.name),
    reasoning=Reasoning(f"{CHANNEL}analysis{BODY}", END, opened_by="model"),
    allows_epilogue=False,
    allows_parallel=False,
    # Each special token frames a message, so prose cannot mention one.
    is_quotable=False,
    drifts=(*drift.OF_JSON, Drift("call-header", "{invoke-opener}…", " to=…")),
)
