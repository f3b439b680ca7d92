"""The reducer's passes. Each proposes smaller cases, boldest first, and checks none of them."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

from callfuzz.case import Case

# A proposal is None where the change cannot be written.
Proposals: TypeAlias = Iterator[Case | None]
Pass: TypeAlias = Callable[[Case], Proposals]


def spans(length: int) -> Iterator[tuple[int, int]]:
    """Halves, then quarters, down to single items: what delta debugging tries to delete."""
    size = length // 2 or length
    while size:
        yield from ((start, min(start + size, length)) for start in range(0, length, size))
        size //= 2
