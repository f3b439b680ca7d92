"""Prose that quotes the format's own markup, as an answer about tool calls does."""

from dataclasses import replace

from callfuzz.case import Case
from callfuzz.formats.family import NATIVE
from callfuzz.strategies.choices import chance, pick
from callfuzz.strategies.swarm import Swarm
from callfuzz.strategies.turns import draw_call
from callfuzz.turn import Turn

_QUOTES = ("`{}`", "`{}`", "{}", '"{}"', "\n```\n{}\n```\n")
_SENTENCES = ("The marker {} is part of the syntax.", "Look for {} in the log, then retry.")
_OF_TWO = "It starts at {} and it ends at {} further on."
_EXAMPLE = "A call is written like this:\n\n```{}\n{}\n```\n\nThat was only an example."


def draw_quoting(swarm: Swarm, request: Case, turn: Turn) -> Case | None:
    draw, family = swarm.draw, swarm.family
    if not family.quotable_markers or not all(map(family.can_write, turn.calls)):
        return None
    example = draw_call(swarm, request) if chance(draw, 20) else None
    if example and family.can_write(example):
        prose = _EXAMPLE.format(pick(draw, ("", "xml")), family.write_calls([example], NATIVE))
    else:
        prose = _mention(swarm)
    if turn.reasoning is not None and chance(draw, 40):
        turn = replace(turn, reasoning=prose)
    else:
        calls = turn.calls if family.allows_content and chance(draw, 60) else ()
        turn = replace(turn, content=prose, calls=calls)
    return replace(request, chunks=(family.write(turn, in_reasoning=request.starts_in_reasoning),))


def _mention(swarm: Swarm) -> str:
    draw, markers = swarm.draw, swarm.family.quotable_markers
    role, quote = pick(draw, list(markers)), pick(draw, _QUOTES)
    marker = markers[role]
    if marker.endswith("=") and chance(draw, 70):
        marker += '"sample">' if marker.endswith("name=") else "sample>"
    closer = markers.get(role.replace("opener", "closer")) if "opener" in role else None
    if closer and chance(draw, 50):
        return _OF_TWO.format(quote.format(marker), quote.format(closer))
    return pick(draw, _SENTENCES).format(quote.format(marker))
