from collections import Counter
from types import SimpleNamespace

from callfuzz.case import Case
from callfuzz.runner.plan import Plan
from callfuzz.runner.record import DoneUnits
from callfuzz.runner.schedule import Schedule

TARGETS = {"hermes": ["p", "g"], "glm47": ["p", "g"], "gemma4": ["p", "g"]}


def units(plan, done=()):
    return list(iter(Schedule(plan, TARGETS, ["p"], done).next_unit, None))


def test_a_number_of_cases_is_spread_over_the_families():
    sizes = Counter()
    for unit in units(Plan(1, cases=1000)):
        sizes[unit.family] += unit.size
    assert sizes.total() == 1000
    assert max(sizes.values()) - min(sizes.values()) <= 2


def test_shards_share_out_the_same_units():
    shards = [unit for n in (1, 2, 3) for unit in units(Plan(1, cases=2000, shard=(n, 3)))]
    assert sorted(shards, key=lambda unit: unit.index) == units(Plan(1, cases=2000))


def test_a_resumed_run_passes_over_what_is_done():
    done = DoneUnits(0, set())
    for index in (1, 0, 3):
        done.add(index, (1, 1))
    assert (done.below, done.also) == (2, {3})
    assert [unit.index for unit in units(Plan(1, cases=1200), done)] == [2, 4, 5]


def test_a_shard_keeps_no_list_of_the_units_that_it_has_done_in_order():
    done = DoneUnits(0, set())
    for index in (4, 1, 10):
        done.add(index, (2, 3))
    assert (done.below, done.also) == (7, {10})


def test_time_goes_to_the_family_and_target_that_still_yield():
    schedule = Schedule(Plan(1, seconds=60), TARGETS, [])
    schedule.reward(SimpleNamespace(case=Case("glm47", ()), target="p"))
    drawn = Counter(
        (u.family, t) for _ in range(300) for u in [schedule.next_unit()] for t in u.targets
    )
    assert drawn["glm47", "p"] > 1.5 * drawn["glm47", "g"]
    assert drawn["glm47", "p"] > 2 * drawn["hermes", "p"] > 0
