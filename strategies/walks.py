"""Walks: text that the grammar itself allows, steered toward markers.

A walk's plan is a written turn with hostile pieces slipped in. The grammar takes what it allows,
so the walk leaves the writer's path wherever the grammar lets it, and finds its way back.
"""

from dataclasses import replace

from callfuzz.case import Case
from callfuzz.strategies.choices import between, pick
from callfuzz.strategies.swarm import Swarm
from callfuzz.strategies.text import marker_prefix
from callfuzz.walk import Walk

_JSON_PIECES = ('"', "\\", "[", "]", "{", "}", ",", ":", "-", "0", "1", ".5", "e9", "null", "true")
_ESCAPES = ("\\n", '\\"', "\\/", "\\u00e9", "\\ud83d\\ude00", "\\ud83d", "é")
_GAPS = (" ", "\n", "\t", "\n\n", "\r\n")


def draw_walk(swarm: Swarm, written: Case) -> Case | None:
    draw, family, request = swarm.draw, swarm.family, written.request
    if swarm.matcher is None:
        return None
    markers = list(family.all_markers.values()) or ["\n"]
    pieces = family.pieces(written.text)
    for _ in range(pick(draw, (1, 2, 2, 3, 5, 12))):
        at = between(draw, 0, len(pieces))
        span = slice(at, at + between(draw, 1, 16))
        match pick(draw, ("marker", "marker", "prefix", "gap", "json", "escape", "repeat", "skip")):
            case "marker":
                pieces.insert(at, pick(draw, markers))
            case "prefix":
                pieces.insert(at, marker_prefix(swarm))
            case "gap":
                pieces.insert(at, pick(draw, _GAPS))
            case "json":
                pieces.insert(at, pick(draw, _JSON_PIECES))
            case "escape":
                pieces.insert(at, pick(draw, _ESCAPES))
            case "repeat":
                pieces[span] *= 2
            case "skip":
                del pieces[span]
    closers = [marker for role, marker in family.all_markers.items() if "closer" in role]
    endings = [*reversed(closers), family.message_closer, '"', "]", "}", "\n"]
    walked = swarm.matcher.follow(request, Walk(pieces, [ending for ending in endings if ending]))
    return None if walked is None else replace(request, chunks=(walked,))
