"""Fuzzing as a source of work: which unit comes next."""

import math
from collections import defaultdict
from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from itertools import count
from random import Random

from callfuzz.finding import Finding
from callfuzz.runner.events import Done
from callfuzz.runner.growth import measure_growth
from callfuzz.runner.kept import kept_units
from callfuzz.runner.plan import CASES_PER_UNIT, GROWTH, Plan, Unit
from callfuzz.runner.source import Stage
from callfuzz.targets.registry import BUILT_IN

# Under a time budget, a new finding makes its family and target this many times as likely...
_REWARD = 3.0
# ...and each further unit there takes this much of the reward away.
_DECAY = 0.7
_LEAST_CHANCE = 0.5
_GROWTH_SHARE = 0.05
_KEPT_SHARE = 0.25
# The size of a family's first unit, so that a default run reaches every family on a server.
_FIRST_OF_A_SLOW_TARGET = 48


class Schedule:
    def __init__(
        self,
        plan: Plan,
        targets: Mapping[str, Sequence[str]],
        parsers: Collection[str],
        done: Container[int] = (),
    ) -> None:
        """`targets` gives the targets of each family, and `done` the units to pass over."""
        self._plan, self._targets = plan, targets
        self._rewards: dict[tuple[str, str], float] = {}
        # By whether they went into measuring growth.
        self._seconds: dict[bool, float] = defaultdict(float)
        timed = plan.seconds is not None and not plan.sources and plan.hazards and not plan.against
        growth = [(f, t) for f in targets for t in targets[f] if t in parsers]
        Random(plan.seed).shuffle(growth)
        self._growth = growth if timed or GROWTH in plan.sources else []
        self._growing = False
        self._only_growth = plan.sources == (GROWTH,)
        number, shards = plan.shard
        self._indexes = (index for index in count(number - 1, shards) if index not in done)

    def stages(self) -> Iterator[Stage]:
        if units := kept_units(self._plan, self._targets):
            yield Stage(iter(units), (self._plan.seconds or 0) * _KEPT_SHARE)
        yield Stage(iter(self.next_unit, None), self._plan.seconds)

    def state(self) -> None:
        """The units that are done say all."""

    def next_unit(self) -> Unit | None:
        index = next(self._indexes)
        if self._plan.cases or self._only_growth:
            return self._fixed_unit(index)
        families, position = list(self._targets), index // self._plan.shard[1]
        if position < len(families):
            targets = tuple(self._targets[families[position]])
            slow = any(BUILT_IN[name].is_slow for name in targets if name in BUILT_IN)
            size = _FIRST_OF_A_SLOW_TARGET if slow else CASES_PER_UNIT
            return Unit(index, families[position], targets, size=size)
        if self._growth and not self._growing and self._growth_is_due():
            family, target = self._growth.pop()
            self._growing = True
            return Unit(index, family, (target,), measure_growth)
        return self._by_yield(index)

    def reward(self, finding: Finding) -> None:
        self._rewards[finding.case.family, finding.target] = _REWARD

    def finish(self, done: Done) -> None:
        unit = done.unit
        self._seconds[unit.task is measure_growth] += done.tally.cpu_seconds
        self._growing &= unit.task is not measure_growth
        for target in unit.targets:
            if (unit.family, target) in self._rewards:
                self._rewards[unit.family, target] *= _DECAY

    def _growth_is_due(self) -> bool:
        return self._seconds[True] <= _GROWTH_SHARE * sum(self._seconds.values())

    def _fixed_unit(self, index: int) -> Unit | None:
        families, cases = list(self._targets), 0 if self._only_growth else self._plan.cases or 0
        units = min(cases, len(families) * -(-cases // (len(families) * CASES_PER_UNIT)))
        if index < units:
            family = families[index % len(families)]
            size = cases // units + (index < cases % units)
            return Unit(index, family, tuple(self._targets[family]), size=size)
        if index - units < len(self._growth):
            family, target = self._growth[index - units]
            return Unit(index, family, (target,), measure_growth)
        return None

    def _by_yield(self, index: int) -> Unit:
        random = Random(f"{self._plan.seed}/{index}")
        weights = {
            family: {target: 1 + self._rewards.get((family, target), 0) for target in targets}
            for family, targets in self._targets.items()
        }
        # A family with more targets gets more time, but less than in proportion.
        totals = [max(w.values()) * math.sqrt(len(w)) for w in weights.values()]
        (family,) = random.choices(list(weights), totals)
        best = max(weights[family].values())
        chances = {t: max(weight / best, _LEAST_CHANCE) for t, weight in weights[family].items()}
        return Unit(index, family, tuple(t for t, p in chances.items() if random.random() < p))
