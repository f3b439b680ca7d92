"""Hostile text made safe to show, with nothing in it hidden."""

import unicodedata

_SIGNS = {" ": "·", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
# Controls, direction marks, surrogates, unassigned and private code points, and odd spaces.
_UNSEEN = {"Cc", "Cf", "Cs", "Cn", "Co", "Zl", "Zp", "Zs"}


def _escape(character: str) -> str:
    code = ord(character)
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def safe(text: str, keep: str = " \n") -> str:
    """Escapes every character that could steer a terminal or reorder a line."""
    if " " in keep and text.isprintable():
        return text
    return "".join(
        c if c in keep or unicodedata.category(c) not in _UNSEEN else _SIGNS.get(c) or _escape(c)
        for c in text
    )


def visible(text: str) -> str:
    """One line in which whitespace shows: a space is `·` and a newline `\\n`."""
    return safe(text.replace("\\", "\\\\").replace("·", _escape("·")), keep="")


def quoted(text: str, limit: int = 80) -> str:
    """One line, in quotes and shortened, for use inside a sentence."""
    shown = safe(text[:limit].replace("\\", "\\\\").replace('"', '\\"'), keep=" ")
    return f'"{shown}"' + ("…" if len(text) > limit else "")


def shared_ends(left: str, right: str) -> tuple[int, int]:
    """How many characters two texts share at the start, and then at the end."""

    def shared(a: str, b: str) -> int:
        pairs = enumerate(zip(a, b, strict=False))
        return next((index for index, (x, y) in pairs if x != y), min(len(a), len(b)))

    head = shared(left, right)
    return head, shared(left[head:][::-1], right[head:][::-1])
