from dataclasses import replace

import pytest
from planting import written

from callfuzz.oracles.constrained import rewritten


@pytest.mark.parametrize(("between", "has_other_form"), [("", True), ("And:", False)])
def test_bare_json_cannot_say_the_prose_between_two_blocks(between, has_other_form):
    one = written({"a": 1}, "minimax_m3", tool_choice="required")
    two = replace(one, chunks=(one.text + between + one.text,))
    assert (rewritten(two, bare_json=True) is not None) == has_other_form
