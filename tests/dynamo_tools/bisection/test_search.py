from functools import cache
from itertools import combinations, product

import pytest

from callfuzz.dynamo_tools.bisection.search import first_change, newest_testable


def history(spelled):
    """`x` has the fault, `.` lacks it, and `?` cannot be tested."""
    return cache(lambda position: {"x": True, ".": False, "?": None}[spelled[position]])


@pytest.mark.parametrize(("old", "new"), ["x.", ".x"])
def test_a_change_is_narrowed_to_the_nearest_testable_revisions(old, new):
    for change, skipped in product(range(1, 8), combinations(range(1, 7), 3)):
        spelled = "".join("?" if at in skipped else old if at < change else new for at in range(8))
        expected = spelled.rindex(old), spelled.index(new)
        assert first_change(history(spelled), 0, 7) == expected
        assert first_change(history(spelled), 7, 0) == expected


def test_the_number_of_builds_is_logarithmic():
    test = history("x" * 700 + "." * 324)
    assert first_change(test, 0, 1023) == (699, 700)
    assert test.cache_info().misses == 12


def test_a_fault_is_found_just_after_the_family_was_added():
    test = history("?" * 40 + "x" + "." * 23)
    assert first_change(test, 63, 0) == (40, 41)
    assert test.cache_info().misses < 14


def test_a_change_is_found_before_an_end_that_does_not_build():
    assert first_change(history("....x???"), 0, 7) == (3, 4)


@pytest.mark.parametrize("spelled", ["xxxx", "??xx", "???x", "x"])
def test_ends_that_agree_show_no_change(spelled):
    assert first_change(history(spelled), len(spelled) - 1, 0) is None


@pytest.mark.parametrize(("spelled", "found"), [("..x", 2), ("..?", 1), (".????", 0), ("??", None)])
def test_the_search_starts_from_a_recent_testable_revision(spelled, found):
    assert newest_testable(history(spelled), len(spelled)) == found
