"""Small Hypothesis draws. Each shrinks toward the first option, the least number, or no."""

from collections.abc import Sequence
from functools import lru_cache
from random import Random
from typing import TypeVar

from hypothesis import strategies as st

T = TypeVar("T")

# Building a strategy costs more than drawing from it.
_integers = lru_cache(maxsize=4096)(st.integers)
_BLOCK_BYTES = 32
# As a number, because Hypothesis draws binary data byte by byte.
_BLOCK = st.integers(0, 256**_BLOCK_BYTES - 1)


class Draw:
    """Makes each choice a draw of its own, which is what Hypothesis shrinks best."""

    def __init__(self, draw: st.DrawFn) -> None:
        self.example = draw

    def below(self, count: int) -> int:
        return self.example(_integers(0, count - 1))


class BulkDraw(Draw):
    """Spends one draw on many choices. For runs, whose failures the reducer shrinks."""

    def __init__(self, draw: st.DrawFn) -> None:
        super().__init__(draw)
        self._unspent = bytearray()

    def below(self, count: int) -> int:
        # Nearly every choice takes this way.
        if count <= 256 and self._unspent and self._unspent[-1] < 256 - 256 % count:
            return self._unspent.pop() % count
        while True:
            number, span = 0, 1
            while span < count:
                if not self._unspent:
                    self._unspent += self.example(_BLOCK).to_bytes(_BLOCK_BYTES, "little")
                number, span = number * 256 + self._unspent.pop(), span * 256
            if number < span - span % count:  # The rest would favour the first options.
                return number % count


class RandomDraw(Draw):
    """Draws without Hypothesis, for what needs neither to shrink nor to be mutated as bytes."""

    def __init__(self, random: Random) -> None:
        self._random = random.random

    def below(self, count: int) -> int:
        return int(self._random() * count)


def between(draw: Draw, least: int, most: int) -> int:
    return least if least == most else least + draw.below(most - least + 1)


def pick(draw: Draw, options: Sequence[T]) -> T:
    return options[draw.below(len(options)) if len(options) > 1 else 0]


def chance(draw: Draw, percent: int) -> bool:
    return draw.below(128) >= 128 - percent * 128 // 100


def some(draw: Draw, options: Sequence[T], least: int, most: int) -> list[T]:
    """Distinct options, in a drawn order."""
    left = list(options)
    count = min(between(draw, least, most), len(left))
    return [left.pop(between(draw, 0, len(left) - 1)) for _ in range(count)]
