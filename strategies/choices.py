"""Small Hypothesis draws. Each shrinks toward the first option, the least number, or no.

Building a strategy costs more than drawing from it, so the strategies here are built once.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import TypeVar

from hypothesis import strategies as st

T = TypeVar("T")

_integers = lru_cache(maxsize=4096)(st.integers)


def between(draw: st.DrawFn, least: int, most: int) -> int:
    return least if least == most else least + draw(_integers(0, most - least))


def pick(draw: st.DrawFn, options: Sequence[T]) -> T:
    return options[between(draw, 0, len(options) - 1)]


def chance(draw: st.DrawFn, percent: int) -> bool:
    return between(draw, 0, 127) >= 128 - percent * 128 // 100


def some(draw: st.DrawFn, options: Sequence[T], least: int, most: int) -> list[T]:
    """Distinct options, in a drawn order."""
    left = list(options)
    count = min(between(draw, least, most), len(left))
    return [left.pop(between(draw, 0, len(left) - 1)) for _ in range(count)]
