"""Which families write a call exactly as a chat template does.

Markers alone would not tell: three formats put different things inside `<tool_call>`.
"""

import json
from collections.abc import Iterator
from itertools import product

import jinja2

from callfuzz import schemas
from callfuzz.errors import UsageError
from callfuzz.exact_json import JsonObject
from callfuzz.formats import FAMILIES
from callfuzz.formats.family import NATIVE, SPELLINGS, Family
from callfuzz.turn import Invocation
from callfuzz.user_tools.models.rendering import Refused, compiled, render
from callfuzz.visible import quoted

_CALL = Invocation("get_forecast", {"city": "Trondheim", "days": 3})
_WITH_NULL = Invocation(_CALL.name, _CALL.arguments | {"unit": None})
# Some templates write the id, and each of those expects its own form of it.
_IDS = ("call00000", f"functions.{_CALL.name}:0")
_QUESTION = "Will it rain?"


def families_writing(text: str) -> list[Family]:
    """The closest first. Raises if there is none."""
    rendered = list(_renderings(compiled(text), _CALL))
    found = {
        family: max(_closeness(family, turn) for turn in turns)
        for family in FAMILIES.values()
        if (turns := [turn for turn in rendered if _writes(family, turn)])
    }
    if found:
        return sorted(found, key=found.__getitem__, reverse=True)
    for turn in rendered:
        if (at := turn.rfind("Trondheim")) >= 0:
            call = quoted(turn[max(at - 120, 0) :].strip(), limit=240)
            raise UsageError(f"its chat template writes a call in no covered format: {call}")
    raise UsageError("its chat template writes no tool calls")


def spells_null_as(text: str, family: Family) -> bool:
    """Models of one family differ in this, and it decides what becomes of a null."""
    if not family.can_write(_WITH_NULL):
        return True
    native = "".join(_unclosed(family, family.write_calls([_WITH_NULL], NATIVE)).split())
    return any(native in "".join(turn.split()) for turn in _renderings(compiled(text), _WITH_NULL))


def _renderings(template: jinja2.Template, call: Invocation) -> Iterator[str]:
    """What follows the question, for each way in which a server may hand a call to a template."""
    parameters: JsonObject = schemas.infer(_CALL.arguments) | {"required": ["city"]}
    for name, member in parameters["properties"].items():
        member["description"] = name
    function = {"name": call.name, "description": "The weather.", "parameters": parameters}
    tools, refusals = [{"type": "function", "function": function}], []
    ways = list(product(_IDS, (call.arguments, json.dumps(call.arguments)), ("", None)))
    for identifier, arguments, content in ways:
        made = {"name": call.name, "arguments": arguments}
        calls = [{"id": identifier, "type": "function", "function": made}]
        answer: JsonObject = {"role": "assistant", "content": content, "tool_calls": calls}
        try:
            text = render(template, [{"role": "user", "content": _QUESTION}, answer], tools)
            yield text.rpartition(_QUESTION)[2]
        except Refused as refusal:
            refusals.append(refusal)
    if len(refusals) == len(ways):
        raise refusals[0]


def _writes(family: Family, turn: str) -> bool:
    written = (family.write_calls([_CALL], spelling) for spelling in SPELLINGS)
    return any(text in turn or turn.endswith(_unclosed(family, text)) for text in written)


def _unclosed(family: Family, text: str) -> str:
    """DeepSeek's older templates close the block only after a second call."""
    return text.removesuffix(family.markers.get("block-closer", ""))


def _closeness(family: Family, turn: str) -> tuple[int, bool]:
    """A bare call is part of many a longer one. Equal ones may differ in what follows them."""
    written = family.write_calls([_CALL], NATIVE)
    return len(written), turn.partition(written)[2].startswith("\n") == bool(family.trail)
