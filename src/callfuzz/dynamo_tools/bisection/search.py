"""Bisection over revisions of which some cannot be tested. Each test may cost a build."""

from collections.abc import Callable
from typing import TypeAlias

# Whether the revision at this position has the fault, or None if it cannot tell. It is asked
# again and again, so it must remember.
Test: TypeAlias = Callable[[int], bool | None]


def first_change(test: Test, start: int, end: int) -> tuple[int, int] | None:
    """Two positions, older first, that differ and have only untestable ones between them.

    `start` must be testable, and `end` may lie on either side of it.
    """
    if test(end) is None:
        end = _reach(test, start, end)
    if test(end) == test(start):
        return None
    low, high = sorted((start, end))
    while (middle := _testable_between(test, low, high)) is not None:
        low, high = (middle, high) if test(middle) == test(low) else (low, middle)
    return low, high


def newest_testable(test: Test, count: int) -> int | None:
    """Goes back in doubling steps, so that a history where nothing builds costs little."""
    positions = (max(count - 2**power, 0) for power in range(count.bit_length() + 1))
    return next((position for position in positions if test(position) is not None), None)


def _reach(test: Test, start: int, end: int) -> int:
    """A position that differs from `start`, or else the farthest that can be tested.

    An untestable end is taken for an era, such as the time before a family was added.
    """
    near = start
    while abs(end - near) > 1 and test(near) == test(start):
        middle = (near + end) // 2
        near, end = (near, middle) if test(middle) is None else (middle, end)
    return near


def _testable_between(test: Test, low: int, high: int) -> int | None:
    nearest_the_middle = sorted(range(low + 1, high), key=lambda at: abs(2 * at - low - high))
    return next((position for position in nearest_the_middle if test(position) is not None), None)
