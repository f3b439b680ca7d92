"""The pieces that a pattern's text is made of, and what is tried in each one's place."""

import re
import string
from collections.abc import Sequence
from typing import NamedTuple

from callfuzz.formats.family import Family, any_of
from callfuzz.oracles.arguments import ENTITY


class TextClass(NamedTuple):
    """More texts than can be tried. A pattern takes it in only if none of its samples passes."""

    regex: str
    samples: tuple[str, ...]


_JSON_INTEGER = r"-?(?:0|[1-9]\d*)"
_JSON_DECIMAL = rf"{_JSON_INTEGER}(?:\.\d+(?:[eE][+-]?\d+)?|[eE][+-]?\d+)"
CHARACTERS = {
    "{other-space}": TextClass(
        r"[^\S \t\r\n\x1c-\x1f]", ("\x0c", "\x85", "\xa0", "\u2028", "\u3000")
    ),
    "{separator-control}": TextClass(r"[\x1c-\x1f]", ("\x1c", "\x1f")),
    "{control}": TextClass(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", ("\x00", "\x1b")),
    "{non-ascii-letter}": TextClass(r"[^\W\x00-\x7f]", ("é", "語")),
    "{non-ascii-symbol}": TextClass(r"[^\w\s\x00-\x7f]", ("▁", "\U0001f600", "\u202e")),
}
# Each of these is a whole string, which a parser may take for another type.
LOOKALIKES = {
    "{empty}": TextClass("", ("",)),
    "{integer}": TextClass(_JSON_INTEGER, ("1", "-42")),
    "{decimal}": TextClass(_JSON_DECIMAL, ("1.50", "2e3")),
    "{padded-integer}": TextClass(r"(?:\+|-?0)\d+", ("007", "+1")),
    "{loose-decimal}": TextClass(
        r"(?:\+|-?0)\d+[.e]\d+|[+-]?(?:\d+\.|\.\d+(?:e\d+)?)", (".5", "1.", "01.5")
    ),
    "{grouped-digits}": TextClass(r"[+-]?\.?\d+(?:_\d+)+", ("1_000",)),
    "{hexadecimal}": TextClass(r"0x[\da-fA-F_]+", ("0x1f",)),
    "{json-string}": TextClass(r'".*"', ('"x"', '""')),
    "{json-array}": TextClass(r"\[.*\]", ("[]", "[1]")),
    "{json-object}": TextClass(r"\{.*\}", ("{}", '{"k": 1}')),
    "{python-literal}": TextClass(r"'.*'|\(.*\)|\{'.*\}", ("'x'", "{'k': 1}")),
}
_LITERALS = ("null", "none", "nil", "true", "false", "nan", "inf", "infinity")
_IN_ANY_CASE = {
    f"{{{word}-in-any-case}}": TextClass(f"(?i:{word})", (word, word.title(), word.upper()))
    for word in _LITERALS
}
# Between other pieces, where a parser may look for any number of them.
_RUNS = {
    "{digits}": TextClass("[0-9]+", ("0", "7", "42")),
    "{several-spaces}": TextClass(r"\s{2,64}", ("  ", " \n\t")),
}
# It lies within `{other-space}`, so it is tried only in the place of another wide character.
_WIDE_SPACE = {"{non-ascii-space}": TextClass(r"[^\S\x00-\x7f]", ("\xa0", "\u2028", "\u3000"))}
# It lies within `{padded-integer}`, so it is tried only in the place of one of its own.
_ZERO_FIRST = {"{leading-zero}": TextClass(r"-?0\d+", ("007", "-01"))}
CLASSES = CHARACTERS | LOOKALIKES | _IN_ANY_CASE | _RUNS | _WIDE_SPACE | _ZERO_FIRST
# Shorter names for what is often found together.
GROUPS = {
    "{punctuation}": tuple(string.punctuation),
    "{whitespace}": (" ", "\t", "\n", "\r", "{other-space}"),
    "{non-ascii}": ("{non-ascii-letter}", "{non-ascii-symbol}"),
}
_SINGLES = (*GROUPS["{punctuation}"], *" \t\n\r\x7f", *CHARACTERS)
_QUOTES = ('"', "'", "`")
_ENTITIES = tuple(
    f"&{name};" for name in ("lt", "gt", "amp", "quot", "apos", "nbsp", "#39", "#x27", "#34", "#10")
)


def pieces_of(text: str, family: Family) -> list[str]:
    """Markers, entities, words and single characters. A lookalike is one piece."""
    if any(re.fullmatch(c.regex, text, re.DOTALL) for c in LOOKALIKES.values()) and not (
        family.markup.search(text) or len(text) > 24
    ):
        return [text]
    return re.findall(
        rf"{family.markup.pattern}|{ENTITY.pattern}|x+(?![A-Za-z0-9])|[A-Za-z0-9]+|.",
        text,
        re.DOTALL,
    )


def name_of(piece: str, family: Family) -> str:
    """A marker goes by its role, so that the pattern holds in other families."""
    roles = (f"{{{role}}}" for role, marker in family.all_markers.items() if marker == piece)
    return next(roles, piece or "{empty}")


def is_of(name: str, piece: str) -> bool:
    return name in CLASSES and bool(re.fullmatch(CLASSES[name].regex, piece, re.DOTALL))


def kin_of(piece: str, family: Family, *, widely: bool) -> Sequence[str]:
    """What is tried in the piece's place. Not `widely`, a character has only its nearest kin."""
    if family.markup.fullmatch(piece):
        tokens = [t for t in family.special_tokens if t not in family.all_markers.values()]
        roles = list(family.all_markers)
        if name_of(piece, family).startswith("{reasoning-"):
            # A stage of its own reads these, so a call's marker that fails alike is another fault.
            roles = [role for role in roles if role.startswith("reasoning-")]
            tokens = [t for t in tokens if any(t in family.all_markers[role] for role in roles)]
        return [*(f"{{{role}}}" for role in roles), *tokens]
    if ENTITY.fullmatch(piece):
        return _ENTITIES
    if len(piece) == 1 and not (piece.isascii() and piece.isalnum()):
        spaces = (*GROUPS["{whitespace}"], "{several-spaces}")
        nearest = spaces if piece.isspace() else _QUOTES if piece in _QUOTES else ()
        own = [name for name in CHARACTERS if is_of(name, piece)]
        wide = () if piece.isascii() else _WIDE_SPACE
        return [*_SINGLES, *wide] if widely else [*nearest, *own]
    if not widely and is_of("{digits}", piece):
        return ["{digits}"]
    in_markers = (word for m in family.all_markers.values() for word in re.findall(r"\w+", m))
    literals = (sample for word in _IN_ANY_CASE.values() for sample in word.samples)
    return [
        *dict.fromkeys(in_markers),
        *([*literals, *_IN_ANY_CASE, *LOOKALIKES] if widely else ()),
        *(name for name in _ZERO_FIRST if is_of(name, piece)),
    ]


def is_near(text: str, piece: str, family: Family) -> bool:
    """Whether one check is likely to miss both, so that they may go wrong in different ways."""
    if not family.markup.fullmatch(piece):
        return len(piece) == 1
    of_reasoning = (family.reasoning.opener, family.reasoning.closer) if family.reasoning else ()
    return (text in of_reasoning) == (piece in of_reasoning)


def samples_of(name: str, family: Family) -> tuple[str, ...]:
    if name in CLASSES:
        return CLASSES[name].samples
    return (family.all_markers.get(name[1:-1], name) if name.startswith("{") else name,)


def shortened(names: Sequence[str]) -> tuple[str, ...]:
    left = dict.fromkeys(member for name in names for member in GROUPS.get(name, [name]))
    for group, members in GROUPS.items():
        if left.keys() >= set(members):
            left = dict.fromkeys([group, *(name for name in left if name not in members)])
    classes = [CLASSES[m].regex for name in left for m in GROUPS.get(name, [name]) if m in CLASSES]
    covered = re.compile("|".join(classes) or "(?!)", re.DOTALL)
    return tuple(sorted(n for n in left if _is_named(n) or not covered.fullmatch(n)))


def _is_named(name: str) -> bool:
    return bool(re.fullmatch(r"\{[a-z-]+\}", name))


def regex_of(names: Sequence[str], family: Family) -> str:
    members = [member for name in names for member in GROUPS.get(name, [name])]
    literals = [samples_of(member, family)[0] for member in members if member not in CLASSES]
    classes = [CLASSES[member].regex for member in members if member in CLASSES]
    return f"(?:{'|'.join([any_of(literals).pattern, *classes])})"
