"""A comparison as a source of work: what runs the changed code first, and then all the rest."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from random import Random

from callfuzz.case import Case
from callfuzz.comparing.pipeline import ComparingPipeline
from callfuzz.comparing.sides import is_timeout
from callfuzz.corpus import store
from callfuzz.formats import family_named
from callfuzz.runner.kept import kept_units
from callfuzz.runner.pipeline import digest
from callfuzz.runner.plan import Plan, Unit
from callfuzz.runner.schedule import Schedule
from callfuzz.runner.source import Stage
from callfuzz.strategies.choices import RandomDraw
from callfuzz.strategies.scrambling import SCRAMBLED, draw_scrambled
from callfuzz.targets.registry import BUILT_IN
from callfuzz.triage.matching.witnesses import filed_cases
from callfuzz.triage.variations import neighbours

# The share of the units that goes to the families and targets that run the changed code.
_FOCUSED, _OF = 4, 5
# Under a budget of time: the size of the other units, which have grammars and cost far more...
_SIZE_OUT_OF_FOCUS = 24
# ...and the cases of one round through the focus, so that each family's turn comes soon.
_CASES_PER_ROUND, _LEAST_SIZE = 1200, 48
# Scrambled cases are cheap, so a unit of them is so many times as large.
_MORE_SCRAMBLED = 4
_SCRAMBLED_PER_REQUEST, _REQUESTS_PER_BATCH = 4, 4
_NEIGHBOURS_PER_CASE = 12


class ComparisonSchedule(Schedule):
    def __init__(
        self,
        plan: Plan,
        targets: dict[str, list[str]],
        done: Container[int],
        literals: Mapping[str, Sequence[str]],
    ) -> None:
        """`targets` and `literals` are by family."""
        self._focus, self._literals = plan.comparison.focus if plan.comparison else {}, literals
        self._is_mixed = plan.hazards and not plan.sources
        super().__init__(plan, {**dict.fromkeys(self._focus, ()), **targets}, (), done)

    def stages(self) -> Iterator[Stage]:
        yield Stage(self._with_saved(self._units()), self._plan.seconds)

    def _with_saved(self, units: Iterator[Unit]) -> Iterator[Unit]:
        plan, (number, shards) = self._plan, self._plan.shard
        places = self._focus or self._targets
        task = partial(compare_saved, seed=plan.seed, widely=bool(self._focus) or len(places) < 4)
        saved = [Unit(0, f, tuple(names), task, is_extra=True) for f, names in places.items()]
        extra = [*kept_units(plan, places), *saved[number - 1 :: shards]] * self._is_mixed
        for count, unit in enumerate(extra, 1):
            # Each costs as much as a round of the others, in which every family has both kinds.
            yield from islice(units, 2 * len(places))
            yield replace(unit, index=-count)
        yield from units

    def _units(self) -> Iterator[Unit]:
        plan, focus, rest = self._plan, [*self._focus.items()], [*self._targets.items()]
        for unit in iter(self.next_unit, None):
            turn = unit.index // plan.shard[1]
            if focus:
                rounds, place = divmod(turn, _OF)
                if place >= _FOCUSED:
                    family, names = rest[rounds % len(rest)]
                    size = unit.size if plan.cases else _SIZE_OUT_OF_FOCUS
                    yield replace(unit, family=family, targets=tuple(names), size=size)
                    continue
                turn = rounds * _FOCUSED + place
                family, names = focus[turn % len(focus)]
                unit = replace(unit, family=family, targets=tuple(names))
            yield self._in_turn(unit, turn, len(focus or rest))

    def _in_turn(self, unit: Unit, turn: int, families: int) -> Unit:
        """Each family's units are drawn as in any run and scrambled, by turns."""
        plan, size = self._plan, unit.size
        if not plan.cases:
            size = min(size, max(_CASES_PER_ROUND // families, _LEAST_SIZE))
        is_scrambled = (
            self._is_mixed and plan.fuzzer != "atheris" and sum(divmod(turn, families)) % 2
        )
        if not is_scrambled or all(map(_is_grammar, unit.targets)):
            return replace(unit, size=size)
        literals = self._literals.get(unit.family, ())
        task = partial(compare_scrambled, seed=plan.seed, literals=literals)
        return replace(unit, task=task, size=size if plan.cases else size * _MORE_SCRAMBLED)


def _is_grammar(target: str) -> bool:
    return target in BUILT_IN and BUILT_IN[target].is_grammar


def compare_scrambled(
    pipeline: ComparingPipeline, unit: Unit, *, seed: int, literals: Sequence[str]
) -> None:
    draw, family = RandomDraw(Random(f"{seed}/{unit.index}")), family_named(unit.family)
    parsers = [target for target in unit.targets if not pipeline.judge.is_grammar(target)]
    for _ in range(unit.size):
        requests = range(_REQUESTS_PER_BATCH)
        batches = (draw_scrambled(draw, family, literals, _SCRAMBLED_PER_REQUEST) for _ in requests)
        fresh = {digest(case): case for case in chain(*batches)}
        cases = [case for key, case in fresh.items() if key not in pipeline.digests]
        if not (cases := cases[: unit.size - len(pipeline.digests)]) or pipeline.out_of_time():
            return
        with pipeline.guarded(cases[0]):
            pipeline.count(*pipeline.examine_any_text(cases, parsers, SCRAMBLED))


def compare_saved(pipeline: ComparingPipeline, unit: Unit, *, seed: int, widely: bool) -> None:
    """The shipped faults' cases are where parsers are known to be fragile, and where fixes go."""
    filed = _filed_cases(unit)
    near = [case for case, targets in filed.items() if widely and targets & set(unit.targets)]
    varied = (
        islice((n.case for n in neighbours(case, seed)), _NEIGHBOURS_PER_CASE) for case in near
    )
    has_grammar = any(map(pipeline.judge.is_grammar, unit.targets))
    for cases in map(list, chain(([case] for case in filed), varied)):
        if pipeline.out_of_time():
            return
        for case in cases if has_grammar else pipeline.sift(cases, unit.targets)[1]:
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
    hangs = {case for case, pin in pins if pin and is_timeout(pin.result)}
    return {case: targets for case, targets in found.items() if case not in hangs}
