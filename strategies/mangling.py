"""Output that is wrong in several ways at once, as a confused model writes it.

No format says what such text means, so it is there to find crashes, hangs and results that depend
on the chunks, in the parsers' code for recovery.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from callfuzz.case import Case, Tool
from callfuzz.formats.built_in import BUILT_IN
from callfuzz.formats.family import NATIVE, SPELLINGS, Family
from callfuzz.strategies.choices import Draw, between, chance, pick
from callfuzz.strategies.damage import draw_cut_off
from callfuzz.strategies.swarm import Swarm
from callfuzz.strategies.text import marker_prefix, spaced_out
from callfuzz.strategies.tools import draw_tools
from callfuzz.turn import Turn

_SYNTAX = (*"{}[]()<>,:;=\"'\\ \n\t", "\\u00e9", "\\u00", "&amp;", "é", "😀", "```", " text ")
ODD_VALUES = (
    *("", "null", "None", "nul", "true", "True", "truer", "NaN", "[1]", '{"k": 1}', "[", "'x'"),
    *("-", "+.5", "-.5e+3", "5.", "1e", "1e-", "007", "1e99999999999999999999", "[1,", '{"k": -'),
)
_WORD = re.compile(r"-?[A-Za-z0-9_.]+")
# Parsers know more special tokens than a family lists, and a model would emit each one whole.
_TOKEN_SHAPED = re.compile(r"<[|｜]\S{1,40}?[|｜]>")


def draw_mangled(swarm: Swarm, request: Case, turn: Turn) -> Case:
    draw, family = swarm.draw, swarm.family
    if "parameter-opener" in family.markers and chance(draw, 15):
        text = with_json_bodies(swarm, request, turn)
    else:
        text = family.write(turn, pick(draw, SPELLINGS), in_reasoning=request.starts_in_reasoning)
    relative = pick(draw, _relatives(family)).write_calls(turn.calls, NATIVE) if turn.calls else ""
    for _ in range(pick(draw, (0, 1, 1, 2, 2, 3, 4, 6))):
        text = edited(swarm, text, pick(draw, (text, text, relative)))
    case = replace(request, chunks=(text,))
    if chance(draw, 25):
        case = misdeclared(draw, case, draw_tools(swarm))
    if chance(draw, 25):
        case = replace(draw_cut_off(swarm, case), finish="length" if chance(draw, 70) else "stop")
    return case


def edited(swarm: Swarm, text: str, donor: str) -> str:
    """One edit, mostly at a marker, where parsers change state. It may copy from `donor`."""
    draw = swarm.draw
    start, end = _stretch(swarm, text)
    match pick(draw, ("insert",) * 5 + ("delete", "delete", "swap", "swap", "value", "respell")):
        case "insert":
            at = start if chance(draw, 55) else between(draw, start, end)
            return text[:at] + draw_fragment(swarm, donor) + text[at:]
        case "delete":
            start = start if chance(draw, 70) else between(draw, start, end)
            return text[:start] + text[end:]
        case "swap":
            return text[:start] + draw_fragment(swarm, donor) + text[end:]
        case "value" if words := list(_WORD.finditer(text)):
            word = pick(draw, words)
            return text[: word.start()] + pick(draw, ODD_VALUES) + text[word.end() :]
    return pick(draw, (text.replace('"', "'"), spaced_out(text), text.replace("\n", "")))


def misdeclared(draw: Draw, case: Case, donors: Sequence[Tool]) -> Case:
    """The same tools and keys under the donors' schemas, so that values do not fit their types."""

    def graft(tool: Tool) -> Tool:
        parameters = pick(draw, donors).parameters or {}
        if not (schemas := list(parameters.get("properties", {}).values())):
            return tool
        keys = (tool.parameters or {}).get("properties", {})
        properties = {key: pick(draw, schemas) for key in keys}
        return replace(tool, parameters=parameters | {"properties": properties, "required": []})

    return replace(case, tools=tuple(map(graft, case.tools))) if donors else case


def cuts_between_tokens(family: Family, text: str) -> list[int]:
    tokens = _TOKEN_SHAPED.finditer(text)
    inside = {offset for token in tokens for offset in range(token.start() + 1, token.end())}
    return [cut for cut in family.legal_cuts(text) if cut not in inside]


def _stretch(swarm: Swarm, text: str) -> tuple[int, int]:
    """From one end of a marker to one that follows soon."""
    ends = (edge for marker in swarm.family.markup.finditer(text) for edge in marker.span())
    edges = sorted({0, *ends, len(text)})
    first = between(swarm.draw, 0, len(edges) - 1)
    last = first + pick(swarm.draw, (1, 1, 1, 2, 3, 4, 6, 9, 99))
    return edges[first], edges[min(last, len(edges) - 1)]


def draw_fragment(swarm: Swarm, donor: str) -> str:
    draw, family = swarm.draw, swarm.family
    if swarm.literals and chance(draw, 20):
        return pick(draw, swarm.literals)
    markup = [*family.all_markers.values(), *family.special_tokens, *family.unwritten_markup]
    match pick(draw, ("markup", "markup", "markup", "copy", "copy", "copy", "prefix", "syntax")):
        case "markup" if markup:
            return pick(draw, markup)
        case "copy":
            start, end = _stretch(swarm, donor)
            return donor[start : end if chance(draw, 70) else between(draw, start, end)]
        case "prefix":
            return marker_prefix(swarm)
    return pick(draw, _SYNTAX)


def with_json_bodies(swarm: Swarm, request: Case, turn: Turn) -> str:
    """Each call holds its arguments as one JSON object, in place of the format's parameters."""
    family, closer = swarm.family, swarm.family.markers["invoke-closer"]
    bare = replace(turn, calls=tuple(replace(call, arguments={}) for call in turn.calls))
    parts = family.write(bare, in_reasoning=request.starts_in_reasoning).split(closer)
    before, after = family.json_body
    for index, call in enumerate(turn.calls[: len(parts) - 1]):
        parts[index] += before + pick(swarm.draw, SPELLINGS).json(call.arguments) + after
    return closer.join(parts)


@cache
def _relatives(family: Family) -> list[Family]:
    """The formats that a model could mix up with its own, which is among them."""
    known = dict.fromkeys([*BUILT_IN, family])
    return [other for other in known if other.special_tokens[:1] == family.special_tokens[:1]]
