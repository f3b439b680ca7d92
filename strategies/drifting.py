"""Output that strays from its format in one way, as models do when no grammar holds them."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeAlias

from callfuzz.case import Case
from callfuzz.formats import FAMILIES
from callfuzz.formats.drift import Drift
from callfuzz.formats.family import SPELLINGS
from callfuzz.strategies.choices import between, chance, pick
from callfuzz.strategies.mangling import with_json_bodies
from callfuzz.strategies.swarm import Swarm
from callfuzz.turn import Turn

# The text with one kind of slip. None if the turn gives no occasion for it.
Slip: TypeAlias = Callable[[Swarm, Case, Turn], str | None]
_ATTEMPTS = 4


def draw_drifted(swarm: Swarm, request: Case, turn: Turn) -> Case | None:
    family = swarm.family
    if not turn.calls or not all(map(family.can_write, turn.calls)):
        return None
    slips: list[Slip] = [*[_missing_marker] * 5, *[_misspelt_marker] * 2]
    slips += [_missing_wrapper, _doubled_marker, _unknown_tool]
    slips += [partial(_respelled, drift) for drift in family.drifts if drift.is_drawn]
    slips += [_sibling_format] * len(family.siblings)
    slips += [with_json_bodies] * ("parameter-opener" in family.markers)
    for _ in range(_ATTEMPTS):
        text = pick(swarm.draw, slips)(swarm, request, turn)
        if text and text != _written(swarm, request, turn):
            return replace(request, chunks=(text,))
    return None


def _written(swarm: Swarm, request: Case, turn: Turn) -> str:
    return swarm.family.write(turn, SPELLINGS[1], in_reasoning=request.starts_in_reasoning)


def _at_a_marker(swarm: Swarm, request: Case, turn: Turn, change: Callable[[str], str]) -> str:
    text, roles = _written(swarm, request, turn), swarm.family.all_markers
    markers = [marker for role, marker in roles.items() if role != "reasoning-opener"]
    found = [match for match in swarm.family.markup.finditer(text) if match[0] in markers]
    if not found:
        return text
    marker = pick(swarm.draw, list(dict.fromkeys(match[0] for match in found)))
    return _changed(swarm, text, [m for m in found if m[0] == marker], lambda m: change(m[0]))


def _changed(
    swarm: Swarm, text: str, found: list[re.Match[str]], change: Callable[[re.Match[str]], str]
) -> str:
    """A model slips once, or wherever it can."""
    for match in reversed(found if chance(swarm.draw, 25) else [pick(swarm.draw, found)]):
        text = text[: match.start()] + change(match) + text[match.end() :]
    return text


def _missing_marker(swarm: Swarm, request: Case, turn: Turn) -> str:
    return _at_a_marker(swarm, request, turn, lambda _: "")


def _doubled_marker(swarm: Swarm, request: Case, turn: Turn) -> str:
    return _at_a_marker(swarm, request, turn, lambda marker: marker * 2)


def _misspelt_marker(swarm: Swarm, request: Case, turn: Turn) -> str:
    style, place = between(swarm.draw, 0, 3), between(swarm.draw, 0, 63)

    def misspelt(marker: str) -> str:
        if not (words := list(re.finditer("[A-Za-z]{3,}", marker))):
            return marker
        word = words[-1]
        at = word.start() + 1 + place % (len(word[0]) - 1)
        spellings = (
            marker[:at] + marker[at + 1 :],
            marker[: word.end()] + "s" + marker[word.end() :],
            marker[: word.start()] + word[0].capitalize() + marker[word.end() :],
            marker.replace("｜", "|") if "｜" in marker else marker.replace("_", "-"),
        )
        return spellings[style]

    return _at_a_marker(swarm, request, turn, misspelt)


def _missing_wrapper(swarm: Swarm, request: Case, turn: Turn) -> str:
    text, markers = _written(swarm, request, turn), swarm.family.markers
    outermost = "block" if "block-opener" in markers else "invoke"
    for role in (f"{outermost}-opener", f"{outermost}-closer"):
        text = text.replace(markers[role], "") if role in markers else text
    return text


def _respelled(drift: Drift, swarm: Swarm, request: Case, turn: Turn) -> str | None:
    text, markers = _written(swarm, request, turn), swarm.family.all_markers
    if not (found := list(drift.pattern(markers, wrong=False).finditer(text))):
        return None
    return _changed(swarm, text, found, partial(drift.respelled, markers=markers, wrong=True))


def _sibling_format(swarm: Swarm, request: Case, turn: Turn) -> str | None:
    sibling = swarm.family.in_format_of(FAMILIES[pick(swarm.draw, swarm.family.siblings)])
    if not all(map(sibling.can_write, turn.calls)):
        return None
    return sibling.write(turn, SPELLINGS[1], in_reasoning=request.starts_in_reasoning)


def _unknown_tool(swarm: Swarm, request: Case, turn: Turn) -> str:
    calls = list(turn.calls)
    index = between(swarm.draw, 0, len(calls) - 1)
    calls[index] = replace(calls[index], name=calls[index].name + "_v2")
    return _written(swarm, request, replace(turn, calls=tuple(calls)))
