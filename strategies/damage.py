"""Output that is cut off by the token limit, or has one marker dropped or doubled."""

from dataclasses import replace

from callfuzz.case import Case
from callfuzz.strategies.choices import between, chance, pick
from callfuzz.strategies.swarm import Swarm


def draw_cut_off(swarm: Swarm, case: Case) -> Case:
    """Any prefix, and half of the time one that ends close to the end of a marker."""
    cuts = swarm.family.legal_cuts(case.text) or [0]
    cut = pick(swarm.draw, cuts)
    markers = list(swarm.family.markup.finditer(case.text))
    if markers and chance(swarm.draw, 50):
        near = pick(swarm.draw, markers).end() + between(swarm.draw, -2, 2)
        cut = min(cuts, key=lambda offset: abs(offset - near))
    return replace(case, chunks=(case.text[:cut],), finish="length")


def draw_broken(swarm: Swarm, case: Case) -> Case:
    markers = list(swarm.family.markup.finditer(case.text))
    if not markers:
        return draw_cut_off(swarm, case)
    marker = pick(swarm.draw, markers)
    instead = marker[0] * pick(swarm.draw, (0, 2))
    return replace(
        case, chunks=(case.text[: marker.start()] + instead + case.text[marker.end() :],)
    )
