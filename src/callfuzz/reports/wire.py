"""Text cut into pieces that a report can style, so that nothing in it is hidden."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, groupby
from typing import Literal, NamedTuple

from callfuzz.case import Case
from callfuzz.formats import family_named
from callfuzz.visible import shared_ends, visible

CUT = "┊"
LEGEND = f"· is a space, \\n a newline, and {CUT} the end of a chunk"
_LONGEST = 2000


class Piece(NamedTuple):
    # `sign` stands for whitespace or an unseen character, and `break` only lays the text out.
    kind: Literal["text", "marker", "sign", "cut", "break", "omitted", "changed"]
    text: str


def wire_pieces(case: Case) -> list[Piece]:
    runs = groupby(_characters(case), key=lambda piece: piece.kind)
    return [Piece(kind, "".join(piece.text for piece in run)) for kind, run in runs]


def wire_text(case: Case) -> str:
    return "".join(piece.text for piece in wire_pieces(case))


def _characters(case: Case) -> Iterator[Piece]:
    text, cuts = case.text[:_LONGEST], set(accumulate(map(len, case.chunks[:-1])))
    in_marker = [False] * len(text)
    for marker in family_named(case.family).markup.finditer(text):
        in_marker[marker.start() : marker.end()] = [True] * len(marker[0])
    for offset, character in enumerate(text):
        if offset in cuts:
            yield Piece("cut", CUT)
        yield _shown(character, in_marker[offset])
        if character == "\n" and text[offset + 1 :].strip("\n") and text[offset + 1] != "\n":
            yield Piece("break", "\n")
    if len(case.text) > _LONGEST:
        yield Piece("omitted", f" … and {len(case.text) - _LONGEST:,} more characters")


@lru_cache(maxsize=1024)
def _shown(character: str, in_marker: bool) -> Piece:
    shown = f"\\u{ord(CUT):04x}" if character == CUT else visible(character)
    return Piece("marker" if in_marker else "text" if shown == character else "sign", shown)


def difference(line: str, other: str) -> list[Piece]:
    """The line, with the stretch in which it parts from the other one marked as `changed`."""
    start, tail = shared_ends(line, other)
    end = len(line) - tail
    before, changed, after = line[:start], line[start:end], line[end:]
    # A long line is shortened around the change, which is what the reader came for.
    before = before if len(before) <= _LONGEST else "…" + before[-_LONGEST:]
    pieces = Piece("text", before), Piece("changed", clip(changed)), Piece("text", clip(after))
    return [piece for piece in pieces if piece.text]


def clip(text: str, limit: int = _LONGEST) -> str:
    return text if len(text) <= limit else text[:limit] + "…"
