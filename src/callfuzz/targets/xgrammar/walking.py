"""Follows a compiled grammar along a plan, and tells a dead end from a long way."""

from collections.abc import Sequence

from callfuzz.targets.xgrammar.binding import Matcher

_MOST_ROUNDS = 60
# When the grammar takes no ending, the walk goes on by the first of these bytes that it takes.
_PREFERRED = b'"]}>0a1-_./:,=<|' + bytes(range(0x21, 0x7F)) + bytes(range(0x80, 0x100))
_FALLBACK = list(dict.fromkeys(_PREFERRED + bytes(range(0x21))))


def follow(tag: str, pieces: Sequence[str], endings: Sequence[str]) -> str | None:
    matcher, text = Matcher(tag), bytearray()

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


def is_dead_end(tag: str, text: bytes) -> bool:
    """Whether the mask is empty after a text that the grammar takes but cannot end on."""
    matcher = Matcher(tag, with_vocabulary=True)
    return matcher.accept(text) and not matcher.can_end() and not matcher.next_bytes()


def _decoded(text: bytearray) -> str | None:
    try:
        return text.decode()
    except UnicodeDecodeError:
        return None
