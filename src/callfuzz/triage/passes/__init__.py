"""The reducer's passes. Each proposes smaller cases, boldest first, and checks none of them."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

from callfuzz.case import Case

# A proposal is None where the change cannot be written.
Proposals: TypeAlias = Iterator[Case | None]
Pass: TypeAlias = Callable[[Case], Proposals]
# Of so many items, a fault that needs most of them would cost hundreds of vain trials.
MANY = 256


def spans(length: int) -> Iterator[tuple[int, int]]:
    """Halves, then quarters, down to single items: what delta debugging tries to delete."""
    size = length // 2 or length
    while size:
        yield from ((start, min(start + size, length)) for start in range(0, length, size))
        size //= 2


def few_spans(length: int) -> Iterator[tuple[int, int]]:
    """Of many items, only the small spans at the ends, which is a search for the length."""
    for start, end in spans(length):
        if length <= MANY or end - start >= length // 4 or start == 0 or end == length:
            yield start, end
