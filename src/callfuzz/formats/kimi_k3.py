"""Kimi K3: tags made of three special tokens, around the prose as well as the calls.

Source: the Kimi-K3 chat template.
"""

from collections.abc import Sequence

from callfuzz.exact_json import is_number, type_of
from callfuzz.formats import drift
from callfuzz.formats.drift import Drift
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


def _write(family: Family, calls: Sequence[Invocation], spelling: Spelling) -> str:
    markers = family.markers
    parts = [markers["block-opener"]]
    for index, call in enumerate(calls, 1):
        parts.append(f'{markers["invoke-opener"]}{_attribute(call.name)} index="{index}"<|sep|>')
        for key, value in call.arguments.items():
            kind = "number" if is_number(value) else type_of(value)
            parts.append(f'{markers["parameter-opener"]}{_attribute(key)} type="{kind}"<|sep|>')
            parts += [spelling.raw_or_json(value), markers["parameter-closer"]]
        parts.append(markers["invoke-closer"])
    return "".join([*parts, markers["block-closer"]])


KIMI_K3 = Family(
    name="kimi_k3",
    aliases=("kimi-k3",),
    source="the Kimi-K3 chat template",
    verified=True,
    markers=MARKERS,
    special_tokens=("<|open|>", "<|close|>", "<|sep|>", "<|end_of_msg|>"),
    writer=_write,
    reader="kimi_k3:read",
    fits=strings_fit,
    reasoning=Reasoning(
        "<|open|>think<|sep|>", "<|close|>think<|sep|>" + MARKERS["content-opener"]
    ),
    content_closer=MARKERS["content-closer"],
    message_closer=MARKERS["message-closer"],
    raw_closer=MARKERS["parameter-closer"],
    allows_epilogue=False,
    unwritten_markup=(*_JSON_BODY, '<|open|>message role="assistant"<|sep|>'),
    json_body=_JSON_BODY,
    tags_state_types=True,
    drifts=(
        *drift.OF_INVOKES,
        *drift.attribute(" type="),
        Drift("missing-attribute", '" type="string"<|sep|>', '"<|sep|>', loses_type=True),
        Drift("missing-attribute", '" index="1"<|sep|>', '"<|sep|>'),
    ),
)
