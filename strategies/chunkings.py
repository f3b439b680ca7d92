"""Ways in which one text arrives, from whole to finest."""

from itertools import accumulate

from callfuzz.formats.family import Family, split
from callfuzz.strategies.choices import Draw, between, pick, some

_STYLES = ("whole", "finest", "finest", "pieces", "in-a-marker", "even", "two-way", "scattered")
# Chunks times characters. A parser that starts anew at each chunk is slow, which is for the
# property `growth` to say, and must not pass for one that hangs.
_MOST_WORK = 2_000_000


def draw_chunks(draw: Draw, family: Family, text: str, allowed: list[int]) -> tuple[str, ...]:
    """`allowed` lists the offsets at which a chunk may end."""
    if not allowed:
        return (text,)
    cuts = _cuts(draw, family, text, allowed)
    return split(text, cuts[:: len(cuts) * len(text) // _MOST_WORK + 1])


def _cuts(draw: Draw, family: Family, text: str, allowed: list[int]) -> list[int]:
    match pick(draw, _STYLES):
        case "finest":
            return allowed
        case "pieces":  # Like tokens, a few to a chunk.
            ends = list(accumulate(map(len, family.pieces(text))))[:: between(draw, 1, 4)]
            return sorted(set(ends).intersection(allowed))
        case "in-a-marker" if markers := list(family.markup.finditer(text)):
            marker = pick(draw, markers)
            inside = some(draw, range(marker.start(), marker.end() + 1), 1, 2)
            return sorted(cut for cut in inside if cut in allowed)
        case "even":
            return allowed[between(draw, 0, 3) :: between(draw, 2, 24)]
        case "two-way":
            return [pick(draw, allowed)]
        case "scattered":
            return sorted(some(draw, allowed, 2, 6))
    return []
