"""Strings: plain ones, and adversarial ones made from the family's own markers."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from callfuzz.formats.family import NATIVE, Family
from callfuzz.strategies.choices import between, chance, pick
from callfuzz.strategies.documents import draw_document
from callfuzz.strategies.sizes import LONGEST_STRING, draw_size
from callfuzz.turn import Invocation

if TYPE_CHECKING:
    from callfuzz.strategies.swarm import Swarm

WORDS = (
    *("x", "Paris", "report", "main", "src/app.py", "hello world", "blue", "user42", "Q3 sales"),
    *("todo", "alpha", "New York", "metric", "draft", "ok", "cache", "eu-west", "notes.txt"),
)
WHITESPACE = (" ", "\n", "\t", "  ", "\n\n", "\r\n", "\r", "\n  ", "\xa0", "\u2028", "\u3000")
_QUOTES = ('"', "'", "`", "\\", '\\"', "\\\\", "\\n", "\\u0041", '""', "```", "'''", '"}', '",')
_ENTITY_NAMES = ("amp", "lt", "gt", "quot", "apos", "#39", "#x27", "#10", "nbsp", "amp;lt")
_PUNCTUATION = (*"<>{}[](),:;=/|&$@#%*?!+-.", "</", "/>", "}}", "]]>", "<!--", "<b>", "</b>")
_UNICODE = (
    *("é", "e\u0301", "ß", "İ", "日本語", "｜", "▁", "\U0001f600", "\U0001f469\u200d\U0001f4bb"),
    *("\U0010ffff", "\u202e", "\ufeff", "\ufffd", "\x00", "\x1b", "\x7f", "\x85", "\x0c"),
)
_CODE_POINTS = (
    *((0, 0x7F), (0x80, 0x7FF), (0x800, 0xD7FF), (0x2000, 0x206F), (0xE000, 0xFFFF)),
    *((0x10000, 0x1FFFF), (0x20000, 0x10FFFF)),
)
_FILLINGS = ("x", "some_words.", "a line of text\n", "é", "語", "\U0001f600")
_LITERALS = ("null", "true", "false", "none", "nil", "nan", "infinity")
_CONTAINERS = ("[]", "{}", "[1]", '["x"]', '{"k": 1}', "{'k': 1}", "[1,", '"x"', "(1, 2)")


@cache
def _markers(family: Family) -> list[str]:
    """Closers come most often, since finding where something ends is where parsers go wrong."""
    closers = [marker for role, marker in family.markers.items() if "closer" in role]
    innermost = [family.raw_closer] * 2 if family.raw_closer else []
    every = dict.fromkeys([*family.all_markers.values(), *family.special_tokens])
    return [*every, *closers, *innermost] or ["<"]


def _marker(swarm: Swarm) -> str:
    return pick(swarm.draw, _markers(swarm.family))


def marker_prefix(swarm: Swarm) -> str:
    """Any proper prefix of a marker, or now and then a marker spelled slightly wrong."""
    marker = _marker(swarm)
    cut = between(swarm.draw, 1, max(len(marker) - 1, 1))
    if chance(swarm.draw, 25):
        near = (
            marker[cut:],
            f"{marker[:cut]} {marker[cut:]}",
            marker.swapcase(),
            spaced_out(marker),
        )
        return pick(swarm.draw, near)
    return marker[:cut]


def spaced_out(text: str) -> str:
    """As a detokenizer leaves it that puts spaces around special tokens."""
    return re.sub(r"(?<=\w)(?=<\|)|(?<=\|>)(?=\w)", " ", text)


def _embedded_call(swarm: Swarm) -> str:
    """A run of the pieces of a written call, as in a file that documents the format."""
    written = swarm.family.write_calls([Invocation("g", {"k": "v"})], NATIVE)
    pieces = swarm.family.pieces(written)
    start = between(swarm.draw, 0, len(pieces) - 1)
    return "".join(pieces[start : between(swarm.draw, start + 1, len(pieces))])


def _lookalike(swarm: Swarm) -> str:
    """A string that a careless parser takes for a number, a literal or JSON."""
    draw = swarm.draw
    kind = pick(draw, ("number", "literal", "container"))
    if kind == "literal":
        return pick(draw, (str.lower, str.title, str.upper))(pick(draw, _LITERALS))
    if kind == "container":
        return pick(draw, _CONTAINERS)
    before = pick(draw, ("", "", "0", "00", "+", "-", ".", "0x"))
    after = pick(draw, ("", "", "", ".0", ".50", ".", "e3", "_000"))
    return f"{before}{between(draw, 0, 99)}{after}"


def _any_characters(swarm: Swarm) -> str:
    """A few of the awkward ones, or any that Unicode has room for, of each length in UTF-8."""
    draw = swarm.draw
    if chance(draw, 50):
        return pick(draw, _UNICODE)
    first, last = pick(draw, _CODE_POINTS)
    return "".join(chr(between(draw, first, last)) for _ in range(between(draw, 1, 4)))


def _from(options: tuple[str, ...]) -> Callable[[Swarm], str]:
    return lambda swarm: pick(swarm.draw, options)


@dataclass(frozen=True)
class Hazard:
    """Something that goes into a string."""

    draw: Callable[[Swarm], str]
    # It tells only as the whole string.
    whole: bool = False
    # Only for turns that are otherwise plain.
    is_mild: bool = False


HAZARDS = {
    "marker": Hazard(_marker),
    "marker-prefix": Hazard(marker_prefix),
    "embedded-call": Hazard(_embedded_call),
    "whitespace": Hazard(_from(WHITESPACE)),
    "quotes": Hazard(_from(_QUOTES)),
    "entities": Hazard(_from(tuple(f"&{name};" for name in _ENTITY_NAMES))),
    "punctuation": Hazard(_from(_PUNCTUATION)),
    "unicode": Hazard(_any_characters),
    "document": Hazard(lambda swarm: draw_document(swarm.draw), whole=True),
    "lines": Hazard(
        _from((*WORDS, "first line\nsecond line", "one\n\ntwo")), whole=True, is_mild=True
    ),
    "lookalike": Hazard(_lookalike, whole=True),
    "empty": Hazard(lambda _: "", whole=True),
}


def draw_text(swarm: Swarm) -> str:
    """A word, or hazards among words. They stand at the edges as often as inside."""
    draw = swarm.draw
    if not swarm.text_hazards or chance(draw, 35):
        return pick(draw, WORDS)
    text = ""
    for _ in range(between(draw, 1, 3)):
        hazard = pick(draw, swarm.text_hazards)
        swarm.used.add(hazard)
        fragment = HAZARDS[hazard].draw(swarm)
        if HAZARDS[hazard].whole and not text:
            return fragment
        text += pick(draw, ("", "", "a", "see ")) + fragment
    return text + pick(draw, ("", "", "b", " end"))


def lengthened(swarm: Swarm, text: str, most: int) -> str:
    """The text with filling before or after it."""
    draw = swarm.draw
    size = max(min(draw_size(draw, 64, LONGEST_STRING), most) - len(text), 0)
    unit = draw_document(draw) if "document" in swarm.on else pick(draw, _FILLINGS)
    filling = (unit * (size // len(unit) + 1))[:size]
    return pick(draw, (text + filling, filling + text))
