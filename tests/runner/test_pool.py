"""A unit whose process dies is run again, and given up in the end."""

from contextlib import closing
from functools import partial

from deadly_tasks import die_at_first

from callfuzz.runner.events import Done, OwnFault
from callfuzz.runner.plan import Plan, Unit
from callfuzz.runner.pool import MOST_ATTEMPTS, LocalPool
from callfuzz.runner.units import Job
from callfuzz.targets.engines import Setup


def test_a_unit_is_tried_three_times_and_the_pool_goes_on(tmp_path):
    def events_of(deaths):
        task = partial(die_at_first, deaths=deaths, log=tmp_path / str(deaths))
        pool.submit(Unit(deaths, task=task), None)
        events = []
        while pool.busy():
            events += pool.events(1)
        return events

    with closing(LocalPool(Job(Plan(1), Setup((), defaults=()), ()), 1)) as pool:
        fault, done = events_of(deaths=MOST_ATTEMPTS)
        assert fault == OwnFault(f"unit 3 () killed its worker {MOST_ATTEMPTS} times")
        assert (type(done), done.result) == (Done, None)
        assert [event.result for event in events_of(deaths=1)] == ["lived"]
        assert pool.idle() == 1
