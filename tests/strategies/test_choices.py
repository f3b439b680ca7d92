from collections import Counter

import pytest
from hypothesis import strategies as st

from callfuzz.strategies.choices import BulkDraw, between
from callfuzz.strategies.drawing import examples


def drawn(least, most):
    @st.composite
    def numbers(draw):
        bulk = BulkDraw(draw)
        return [between(bulk, least, most) for _ in range(200)]

    return [number for batch in examples(numbers(), seed=1, attempts=60) for number in batch]


@pytest.mark.parametrize("most", [171, 300, 3 * 2**62])
def test_a_bulk_draw_favours_no_part_of_its_range(most):
    thirds = Counter((number - 1) * 3 // most for number in drawn(1, most))
    assert sorted(thirds) == [0, 1, 2]
    assert max(thirds.values()) < 1.1 * min(thirds.values())
