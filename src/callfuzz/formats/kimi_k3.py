"""Kimi K3: tags made of three special tokens, around the prose as well as the calls.

Source: the Kimi-K3 chat template.
"""

from collections.abc import Sequence

from callfuzz.exact_json import Json, is_number, type_of
from callfuzz.formats.family import Family, Reasoning, Spelling, strings_fit
from callfuzz.turn import Invocation

MARKERS = {
    "content-opener": "<|open|>response<|sep|>",
    "content-closer": "<|close|>response<|sep|>",
    "block-opener": "<|open|>tools<|sep|>",
    "block-closer": "<|close|>tools<|sep|>",
    "invoke-opener": "<|open|>call tool=",
    "invoke-closer": "<|close|>call<|sep|>",
    "parameter-opener": "<|open|>argument key=",
    "parameter-closer": "<|close|>argument<|sep|>",
    "message-closer": "<|close|>message<|sep|>",
}
_JSON_BODY = ('<|open|>json type="object"<|sep|>', "<|close|>json<|sep|>")


def _attribute(text: str) -> str:
    return '"' + text.replace("&", "&amp;").replace('"', "&quot;") + '"'


def _argument(key: str, value: Json, spelling: Spelling) -> str:
    kind = "number" if is_number(value) else type_of(value)
    opener = f'{MARKERS["parameter-opener"]}{_attribute(key)} type="{kind}"<|sep|>'
    return opener + spelling.raw_or_json(value) + MARKERS["parameter-closer"]


def _write_calls(calls: Sequence[Invocation], spelling: Spelling) -> str:
    parts = [MARKERS["block-opener"]]
    for index, call in enumerate(calls, 1):
        parts.append(f'{MARKERS["invoke-opener"]}{_attribute(call.name)} index="{index}"<|sep|>')
        parts += [_argument(key, value, spelling) for key, value in call.arguments.items()]
        parts.append(MARKERS["invoke-closer"])
    return "".join([*parts, MARKERS["block-closer"]])


KIMI_K3 = Family(
    name="kimi_k3",
    source="the Kimi-K3 chat template",
    verified=True,
    markers=MARKERS,
    special_tokens=("<|open|>", "<|close|>", "<|sep|>", "<|end_of_msg|>"),
    write_calls=_write_calls,
    can_write=lambda call: strings_fit(call, MARKERS["parameter-closer"]),
    reasoning=Reasoning(
        "<|open|>think<|sep|>", "<|close|>think<|sep|>" + MARKERS["content-opener"]
    ),
    content_closer=MARKERS["content-closer"],
    message_closer=MARKERS["message-closer"],
    raw_closer=MARKERS["parameter-closer"],
    allows_epilogue=False,
    unwritten_markup=(*_JSON_BODY, '<|open|>message role="assistant"<|sep|>'),
    json_body=_JSON_BODY,
)
