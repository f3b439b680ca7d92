"""Follows a compiled grammar along a plan. It runs in the worker that has the matcher."""

from collections.abc import Sequence
from typing import Protocol

_MOST_ROUNDS = 60
# When the grammar takes no ending, the walk goes on by the first of these bytes that it takes.
_PREFERRED = b'"]}>0a1-_./:,=<|' + bytes(range(0x21, 0x7F)) + bytes(range(0x80, 0x100))
_FALLBACK = list(dict.fromkeys(_PREFERRED + bytes(range(0x21))))


class Matcher(Protocol):
    def accept(self, data: bytes) -> bool:
        """Takes all of the data, or none."""

    def can_end(self) -> bool: ...


def follow(matcher: Matcher, pieces: Sequence[str], endings: Sequence[str]) -> str | None:
    text = bytearray()

    def offer(data: bytes) -> bool:
        if taken := matcher.accept(data):
            text.extend(data)
        return taken

    for piece in pieces:
        offer(piece.encode())
    for _ in range(_MOST_ROUNDS):
        moved = False
        for ending in endings:
            if matcher.can_end():
                return _decoded(text)
            moved |= offer(ending.encode())
        if not moved and not any(offer(bytes([byte])) for byte in _FALLBACK):
            return _decoded(text)
    return None


def _decoded(text: bytearray) -> str | None:
    try:
        return text.decode()
    except UnicodeDecodeError:
        return None
