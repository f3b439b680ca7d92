"""Sets of characters, as sorted ranges of code points with both ends included."""

from collections.abc import Iterable
from typing import TypeAlias

Characters: TypeAlias = tuple[tuple[int, int], ...]

# Without the surrogates, so that the grammar admits only valid UTF-8.
EVERYTHING: Characters = ((0, 0xD7FF), (0xE000, 0x10FFFF))


def merged(ranges: Iterable[tuple[int, int]]) -> Characters:
    result: list[tuple[int, int]] = []
    for low, high in sorted(ranges):
        if result and low <= result[-1][1] + 1:
            result[-1] = result[-1][0], max(high, result[-1][1])
        else:
            result.append((low, high))
    return tuple(result)


def of(text: Iterable[str]) -> Characters:
    return merged((ord(character), ord(character)) for character in text)


def common(left: Characters, right: Characters) -> Characters:
    result = []
    i = j = 0
    while i < len(left) and j < len(right):
        low, high = max(left[i][0], right[j][0]), min(left[i][1], right[j][1])
        if low <= high:
            result.append((low, high))
        if left[i][1] < right[j][1]:
            i += 1
        else:
            j += 1
    return tuple(result)


def other_than(characters: Characters) -> Characters:
    lows = [0, *(high + 1 for _, high in characters)]
    highs = [*(low - 1 for low, _ in characters), EVERYTHING[-1][1]]
    return common(tuple(zip(lows, highs, strict=True)), EVERYTHING)
