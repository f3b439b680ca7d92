"""Runs units with the inputs that libFuzzer leads to. One of these lives in each worker."""

import hashlib
from collections.abc import Callable, Sequence
from functools import partial
from random import Random

from callfuzz.case import Case
from callfuzz.dynamo_tools.guided.guide import Guide, Harness
from callfuzz.dynamo_tools.guided.inputs import InputStore
from callfuzz.dynamo_tools.guided.raw import Raw
from callfuzz.dynamo_tools.guided.search import Mode, Search
from callfuzz.dynamo_tools.guided.structured import Structured
from callfuzz.formats import FAMILIES, family_named
from callfuzz.result import Failure
from callfuzz.runner.events import Event
from callfuzz.runner.kept import inputs_dir
from callfuzz.runner.pipeline import digest
from callfuzz.runner.plan import Unit
from callfuzz.runner.tally import DistinctCounter
from callfuzz.runner.units import Job, UnitRunner
from callfuzz.strategies.choices import RandomDraw
from callfuzz.strategies.samples import Sample, sample_batches
from callfuzz.strategies.scrambling import draw_scrambled
from callfuzz.targets.dynamo.engine import DYNAMO_PARSERS
from callfuzz.targets.engines import Engines
from callfuzz.targets.target import request_line

_SAMPLES_PER_INPUT = 3
_RAW_STEPS_PER_ROUND = 3
_MOST_ROUNDS_PER_CASE = 20
_SCRAMBLED_SHARE = 0.7


class GuidedRunner(UnitRunner):
    """Every case is judged on the ordinary engines. The instrumented bridge only gives coverage."""

    def __init__(
        self,
        job: Job,
        engines: Engines,
        emit: Callable[[Event], None],
        harness: Harness,
        number: int,
    ) -> None:
        """`number` counts the workers that the run has started, from 0."""
        super().__init__(job, engines, emit)
        plan, self._harness, self._number = job.plan, harness, number
        self._families = [name for name in plan.families or FAMILIES if engines.serving(name)]
        self._guiding = [target for target in DYNAMO_PARSERS if target in engines.selected]
        self._distinct = DistinctCounter()
        self._structured = self._search(
            Structured(lambda name: self._strategy(name, engines.serving(name), _SAMPLES_PER_INPUT))
        )
        # Whoever names sources or turns hazards off has not asked for arbitrary text.
        wants_raw = plan.hazards and (not plan.sources or {"broken", "mangled"} & set(plan.sources))
        self._seeds = Structured(
            lambda name: sample_batches(family_named(name), size=1, sources=("written", "mangled"))
        )
        self._raw = self._search(Raw(self._draw_seed, harness.literals)) if wants_raw else None

    def _search(self, mode: Mode) -> Search:
        """Each mode has its own libFuzzer, or raw text would leave nothing new for a turn."""
        plan, workers = self._plan, self._harness.workers
        guide = Guide(self._harness, f"{plan.seed}/{plan.shard}/{self._number}")
        self._engines.workers.append(guide.worker)  # To be timed and closed with the others.
        guide.worker.greeting()
        # A run with other settings would drop inputs that only these settings have a use for.
        settings = sorted(self._engines.selected), plan.sources, plan.hazards, plan.split_tokens
        key = hashlib.blake2b(repr(settings).encode(), digest_size=4).hexdigest()
        store = InputStore(inputs_dir() / f"{mode.name}-{key}")
        share = self._number % workers, workers
        return Search(mode, guide, store, self._families, self._requests, share)

    def _draw_seed(self, family: str, random: Random) -> Case:
        if random.random() < _SCRAMBLED_SHARE:
            literals = self._harness.literals.get(family, ())
            return draw_scrambled(RandomDraw(random), family_named(family), literals, 1)[0]
        while not (samples := self._seeds.decode(self._seeds.fresh(family, random))[1]):
            pass
        return samples[0].case

    def _fuzz(self, unit: Unit) -> None:
        """A unit's cases are of any family, since libFuzzer picks parents among all of them."""
        pipeline = self._pipeline
        random = Random(f"{self._plan.seed}/{unit.index}")
        steps = [partial(self._structured.step, random, partial(self._judge_turns, unit))]
        if self._raw:
            steps += [partial(self._raw.step, random, self._judge_raw)] * _RAW_STEPS_PER_ROUND
        for step in steps * unit.size * _MOST_ROUNDS_PER_CASE:
            with pipeline.guarded():
                step()
            if len(pipeline.digests) >= unit.size or pipeline.out_of_time():
                return

    def _judge_turns(self, unit: Unit, samples: Sequence[Sample]) -> bool:
        # A mutant shares the samples that were drawn before the mutation with its parent.
        unseen = [sample for sample in samples if self._distinct.is_new(_chunked_digest(sample))]
        if unseen := unseen[: unit.size - len(self._pipeline.digests)]:
            self._count(
                self._pipeline.examine(unseen, self._engines.serving(unseen[0].case.family))
            )
        return not self._pipeline.out_of_time()

    def _judge_raw(self, samples: Sequence[Sample]) -> bool:
        pipeline = self._pipeline
        for case in (sample.case for sample in samples):
            served = self._engines.serving(case.family)
            parsers = [target for target in served if not pipeline.judge.is_grammar(target)]
            self._count(pipeline.examine_any_text([case], parsers, Raw.name))
        return True

    def _count(self, cases: Sequence[Case]) -> None:
        self._pipeline.digests.update(filter(self._distinct.is_new, map(digest, cases)))

    def _requests(self, samples: Sequence[Sample]) -> list[str]:
        """None if one crashes or hangs: it would stop libFuzzer, as most of its mutants would."""
        cases = [sample.case for sample in samples if sample.source != "near-miss"]
        requests = []
        for target in self._engines.serving(cases[0].family, self._guiding) if cases else ():
            for case, outcome in zip(
                cases, self._pipeline.judge.outcomes(cases, target), strict=True
            ):
                if isinstance(outcome, Failure) and outcome.kind in ("crash", "timeout"):
                    return []
                requests.append(request_line(target, case))
        return requests


def _chunked_digest(sample: Sample) -> bytes:
    return hashlib.blake2b(request_line("", sample.case).encode(), digest_size=16).digest()
