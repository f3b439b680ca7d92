"""A comparison as a source of work: what runs the changed code first, and then all the rest."""

from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice

from callfuzz.case import Case
from callfuzz.comparing.pipeline import ComparingPipeline
from callfuzz.corpus import store
from callfuzz.corpus.entry import Pin
from callfuzz.result import Failure
from callfuzz.runner.plan import Plan, Unit
from callfuzz.runner.schedule import Schedule
from callfuzz.runner.source import Stage
from callfuzz.triage.matching.witnesses import filed_cases
from callfuzz.triage.variations import neighbours

# The share of the units that goes to the families and targets that run the changed code.
_FOCUSED, _OF = 4, 5
# The share of a budget of time that the cases of the corpus may take.
_SAVED_SHARE = 0.25
_NEIGHBOURS_PER_CASE = 12


class ComparisonSchedule(Schedule):
    def __init__(self, plan: Plan, targets: dict[str, list[str]], done: Container[int]) -> None:
        """`targets` is by family."""
        self._focus = plan.comparison.focus if plan.comparison else {}
        super().__init__(plan, {**dict.fromkeys(self._focus, ()), **targets}, (), done)

    def stages(self) -> Iterator[Stage]:
        plan, (number, shards) = self._plan, self._plan.shard
        if plan.hazards and not plan.sources:
            places = [*(self._focus or self._targets).items()][number - 1 :: shards]
            task = partial(
                compare_saved, seed=plan.seed, widely=bool(self._focus) or len(self._targets) < 4
            )
            units = (
                Unit(-n, family, tuple(names), task, is_extra=True)
                for n, (family, names) in enumerate(places, 1)
            )
            yield Stage(units, plan.seconds and plan.seconds * _SAVED_SHARE)
        yield Stage(self._units(), plan.seconds)

    def _units(self) -> Iterator[Unit]:
        focus, rest = [*self._focus.items()], [*self._targets.items()]
        for unit in iter(self.next_unit, None):
            if focus:
                rounds, place = divmod(unit.index // self._plan.shard[1], _OF)
                turn = rounds * _FOCUSED + place
                family, names = (
                    focus[turn % len(focus)] if place < _FOCUSED else rest[rounds % len(rest)]
                )
                unit = replace(unit, family=family, targets=tuple(names))
            yield unit


def compare_saved(pipeline: ComparingPipeline, unit: Unit, *, seed: int, widely: bool) -> None:
    """The shipped faults' cases are where parsers are known to be fragile, and where fixes go."""
    filed = _filed_cases(unit)
    near = [case for case, targets in filed.items() if widely and targets & set(unit.targets)]
    varied = (
        islice((n.case for n in neighbours(case, seed)), _NEIGHBOURS_PER_CASE) for case in near
    )
    for case in dict.fromkeys(chain(filed, *varied)):
        if pipeline.out_of_time():
            return
        with pipeline.guarded(case):
            pipeline.compare(case, unit.targets)


def _filed_cases(unit: Unit) -> dict[Case, set[str]]:
    """With the targets that fail on each. One that hangs a target under test is left out."""
    entries = store.shipped([unit.family])
    found: dict[Case, set[str]] = defaultdict(set)
    for entry in entries:
        for case, targets in filed_cases(entry, unit.family).items():
            found[case] |= targets
    pins = ((s.case, s.pins.get(t)) for e in entries for s in e.cases for t in unit.targets)
    hangs = {case for case, pin in pins if pin and _hangs(pin)}
    return {case: targets for case, targets in found.items() if case not in hangs}


def _hangs(pin: Pin) -> bool:
    return isinstance(pin.result, Failure) and pin.result.kind == "timeout"
