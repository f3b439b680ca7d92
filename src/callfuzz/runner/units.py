"""Runs units. One of these lives in each worker process, with engines of its own."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from hypothesis import strategies as st

from callfuzz.case import TOKENIZATIONS, Case
from callfuzz.corpus.entry import Entry
from callfuzz.formats import family_named
from callfuzz.runner.events import Done, Event
from callfuzz.runner.pinned_release import is_pinned
from callfuzz.runner.pipeline import Pipeline, digest
from callfuzz.runner.plan import GROWTH, Plan, Unit
from callfuzz.runner.regression.fixes import FixChecker
from callfuzz.strategies.drawing import examples
from callfuzz.strategies.samples import Sample, sample_batches
from callfuzz.strategies.sources import source_mix
from callfuzz.targets.engines import Engines, Setup
from callfuzz.targets.registry import BUILT_IN

_SAMPLES_PER_REQUEST = 12


@dataclass(frozen=True)
class Job:
    """What every worker of a run is given."""

    plan: Plan
    setup: Setup
    entries: Sequence[Entry]
    pipeline: type[Pipeline] = Pipeline


class UnitRunner:
    def __init__(self, job: Job, engines: Engines, emit: Callable[[Event], None]) -> None:
        self._plan, self._engines = job.plan, engines
        self._pipeline = job.pipeline(engines, job.entries, emit)
        self._fixes = FixChecker(job.entries, self._pipeline.judge)

    def run(self, unit: Unit, seconds_left: float | None) -> None:
        pipeline, result, fixed = self._pipeline, None, frozenset[tuple[str, str, str]]()
        pipeline.begin(unit, None if seconds_left is None else time.monotonic() + seconds_left)
        own, engines = time.process_time(), self._engines.cpu_seconds()
        with pipeline.guarded():
            fixed = frozenset(() if unit.task else self._fixed(unit))
        with pipeline.guarded():
            result = unit.task(pipeline, unit) if unit.task else self._fuzz(unit)
        tally = pipeline.tally
        tally.engine_seconds = self._engines.cpu_seconds() - engines
        tally.cpu_seconds = time.process_time() - own + tally.engine_seconds
        pipeline.emit(Done(unit, tally, list(pipeline.digests), fixed, result))

    def _fixed(self, unit: Unit) -> Iterator[tuple[str, str, str]]:
        """The shipped corpus was measured on the pinned release, so that has fixed none of it."""

        def may_be_fixed(entry: Entry) -> bool:
            return not (entry.is_shipped and is_pinned(self._plan.engines))

        for place in product([unit.family], unit.targets):
            yield from ((name, *place) for name in self._fixes.gone_from(place, may_be_fixed))

    def _fuzz(self, unit: Unit) -> object:
        pipeline, judged = self._pipeline, self._pipeline.digests
        strategy = self._strategy(unit.family, unit.targets, _SAMPLES_PER_REQUEST)
        for batch in examples(strategy, f"{self._plan.seed}/{unit.index}", attempts=unit.size + 50):
            fresh = {digest(sample.case): sample for sample in batch}
            samples = [s for d, s in fresh.items() if d not in judged][: unit.size - len(judged)]
            with pipeline.guarded(samples[0].case if samples else None):
                pipeline.count(*pipeline.examine(samples, unit.targets))
            if len(judged) >= unit.size or pipeline.out_of_time():
                break
        return None

    def _strategy(
        self, family: str, targets: Sequence[str], size: int
    ) -> st.SearchStrategy[list[Sample]]:
        plan = self._plan
        grammars = [target for target in targets if self._pipeline.judge.is_grammar(target)]
        walked = grammars or self._engines.gate(family)
        sees_tokens = any(BUILT_IN[name].sees_tokens for name in targets if name in BUILT_IN)
        mix = source_mix(
            parsers=len(grammars) < len(targets), grammars=bool(grammars), can_walk=bool(walked)
        )
        return sample_batches(
            family_named(family),
            size=size,
            sources=[s for s in plan.sources if s != GROWTH] or (mix if plan.hazards else mix[:1]),
            hazards=plan.hazards,
            split_tokens=plan.split_tokens,
            tokenizations=TOKENIZATIONS if sees_tokens else TOKENIZATIONS[:1],
            matchers=[self._engines.grammar(name) for name in walked],
        )


def explain_case(pipeline: Pipeline, unit: Unit, *, case: Case, mangled: bool = False) -> None:
    """The task that shrinks and names whatever is wrong with one given case."""
    outcomes = {target: pipeline.judge.outcome(case, target) for target in unit.targets}
    pipeline.explain(case, outcomes, mangled=mangled)
