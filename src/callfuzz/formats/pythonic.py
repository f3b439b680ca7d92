"""Llama's Python calls: a list of calls with keyword arguments, and nothing else in the message.

Source: `tool_utils.py` in Meta's llama-models. Its decoder takes Python literals. Its encoder
escapes no string and writes a dict that the decoder refuses, so this follows the decoder.
"""

from collections.abc import Sequence
from keyword import iskeyword

from callfuzz.exact_json import Json
from callfuzz.formats import drift
from callfuzz.formats.drift import Drift
from callfuzz.formats.family import NATIVE, Family, Spelling
from callfuzz.turn import Invocation

MARKERS = {"block-opener": "<|python_start|>", "block-closer": "<|python_end|>"}


def _literal(value: Json, comma: str) -> str:
    if isinstance(value, list):
        return "[" + comma.join(_literal(item, comma) for item in value) + "]"
    if isinstance(value, dict):
        members = (f"{NATIVE.json(key)}: {_literal(value[key], comma)}" for key in value)
        return "{" + comma.join(members) + "}"
    # JSON is Python here as long as it is not ASCII only: Python does not join surrogate pairs.
    return str(value) if value is None or isinstance(value, bool) else NATIVE.json(value)


def _write(_family: Family, calls: Sequence[Invocation], spelling: Spelling) -> str:
    comma = "," if spelling.compact else ", "

    def write(call: Invocation) -> str:
        arguments = (f"{key}={_literal(value, comma)}" for key, value in call.arguments.items())
        return f"{call.name}({comma.join(arguments)})"

    return "[" + comma.join(map(write, calls)) + "]"


def _fits(_family: Family, call: Invocation) -> bool:
    names = (call.name, *call.arguments)
    return all(name.isascii() and name.isidentifier() and not iskeyword(name) for name in names)


PYTHONIC = Family(
    name="pythonic",
    source="the decoder in Meta's llama-models",
    # Llama 4 may put these around the list.
    markers=MARKERS,
    special_tokens=tuple(MARKERS.values()),
    writer=_write,
    reader="pythonic:read",
    fits=_fits,
    allows_content=False,
    allows_epilogue=False,
    drifts=(
        *(Drift("json-literal", word.wrong, word.right) for word in drift.PYTHON_WORDS),
        Drift("missing-bracket", ")]", ")", after=r"\Z"),
        Drift("raw-newline", "\\n", "\n"),
    ),
    foreign_markup=r"\[\s*[\w.]+\s*\(",
)
