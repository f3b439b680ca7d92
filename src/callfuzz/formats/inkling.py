"""Inkling: reasoning, content and each call are messages of their own, tagged by a token.

Source: the Inkling chat template. The prompt ends with the first message's opener.
"""

from collections.abc import Sequence

from callfuzz import exact_json
from callfuzz.exact_json import Json
from callfuzz.formats import drift
from callfuzz.formats.drift import Drift
from callfuzz.formats.family import NATIVE, Family, Reasoning, Spelling
from callfuzz.turn import Invocation, Turn

START, END = "<|message_model|>", "<|end_message|>"
THINKING, TEXT, INVOKE = "<|content_thinking|>", "<|content_text|>", "<|content_invoke_tool_json|>"
STOP = "<|content_model_end_sampling|>"


def _sort_keys(node: Json) -> Json:
    return dict(sorted(node.items())) if isinstance(node, dict) else node


def _envelope(call: Invocation, spelling: Spelling) -> str:
    name = NATIVE.json(call.name)
    if spelling.as_grammar:
        return f'{{"name": {name}, "args": {spelling.json(call.arguments)}}}'
    arguments = exact_json.dumps(exact_json.transform(call.arguments, _sort_keys), compact=True)
    return f'{{"name":{name},"args":{arguments}}}'


def _write(family: Family, calls: Sequence[Invocation], spelling: Spelling) -> str:
    opener, closer = family.markers["invoke-opener"], family.markers["invoke-closer"]
    messages = (call.name + opener + _envelope(call, spelling) + closer for call in calls)
    return family.markers["message-opener"].join(messages)


def _write_turn(family: Family, turn: Turn, spelling: Spelling, in_reasoning: bool) -> str:
    markers, messages = family.all_markers, []
    if in_reasoning or turn.reasoning is not None:
        opener = "" if in_reasoning else markers["reasoning-opener"]
        messages.append(opener + (turn.reasoning or "") + markers["reasoning-closer"])
    if turn.content or not turn.calls:
        messages.append(markers["content-opener"] + turn.content + markers["invoke-closer"])
    if turn.calls:
        calls = family.write_calls(turn.calls, spelling)
        # A grammar that forces a call leaves no room for the name before it.
        headless = spelling.as_grammar and not messages
        messages.append(calls.removeprefix(turn.calls[0].name) if headless else calls)
    return markers["message-opener"].join(messages)


INKLING = Family(
    name="inkling",
    source="the Inkling chat template",
    verified=True,
    markers={
        "message-opener": START,
        "content-opener": TEXT,
        "invoke-opener": INVOKE,
        "invoke-closer": END,
    },
    special_tokens=(START, END, THINKING, TEXT, INVOKE, STOP),
    writer=_write,
    reader="messages:read_inkling",
    turn_writer=_write_turn,
    fits=lambda _, call: call.name != "" and "<" not in call.name,
    reasoning=Reasoning(THINKING, END, opened_by="model"),
    allows_epilogue=False,
    drifts=(*drift.OF_JSON, Drift("renamed-member", '"args":', '"arguments":')),
    unwritten_markup=("<|content_image|>", "<|content_audio_input|>"),
)
