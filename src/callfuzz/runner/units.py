"""Runs units. One of these lives in each worker process, with engines of its own."""

import hashlib
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import cast

from hypothesis import strategies as st

from callfuzz.case import TOKENIZATIONS, Case
from callfuzz.corpus.entry import Entry
from callfuzz.errors import UsageError
from callfuzz.finding import Finding
from callfuzz.formats import family_named
from callfuzz.oracles import growth
from callfuzz.runner.events import Done, Event, OwnFault, Sighting
from callfuzz.runner.pipeline import Examiner
from callfuzz.runner.plan import GROWTH, Plan, Unit
from callfuzz.runner.tally import Tally
from callfuzz.strategies.drawing import examples
from callfuzz.strategies.samples import Sample, Source, sample_batches
from callfuzz.targets.engines import Engines, Setup
from callfuzz.targets.registry import BUILT_IN
from callfuzz.targets.target import ParserTarget
from callfuzz.triage.describing import describe
from callfuzz.triage.explaining import Explainer
from callfuzz.triage.faults import Fault, name_fault
from callfuzz.triage.judge import Judge
from callfuzz.triage.known import KnownFaults

_SAMPLES_PER_REQUEST = 12
_FOR_PARSERS: dict[Source, int] = {
    "written": 12,
    "cut-off": 1,
    "broken": 1,
    "mangled": 3,
    "walk": 2,
}
_FOR_GRAMMARS: dict[Source, int] = {"written": 4, "near-miss": 5, "walk": 3, "cut-off": 1}
_SLOWEST_GROWTH_SECONDS = 30.0


@dataclass(frozen=True)
class Job:
    """What every worker of a run is given."""

    plan: Plan
    setup: Setup
    entries: Sequence[Entry]


class UnitRunner:
    def __init__(self, job: Job, engines: Engines, emit: Callable[[Event], None]) -> None:
        self._plan, self._engines, self._emit = job.plan, engines, emit
        self._judge = Judge(engines)
        self._known = KnownFaults(job.entries, self._judge)
        self._examiner = Examiner(Explainer(self._judge, self._known), emit)

    def run(self, unit: Unit, seconds_left: float | None) -> None:
        deadline = None if seconds_left is None else time.monotonic() + seconds_left
        self._examiner.begin(deadline, lambda fault: self._emit(Sighting(unit, self._brief(fault))))
        if deadline is None:  # What a unit finds must not depend on who ran it, or after what.
            self._examiner.forget()
        tally, digests = Tally(), set[bytes]()
        own, engines = time.process_time(), self._engines.cpu_seconds()
        if unit.task == "growth":
            self._measure_growth(unit, digests)
            # Its long inputs would otherwise keep the engine's memory high for the rest of the run.
            cast(ParserTarget, self._engines.targets[unit.targets[0]]).worker.close()
        elif unit.case:
            outcomes = {target: self._judge.outcome(unit.case, target) for target in unit.targets}
            self._examiner.explain(unit.case, outcomes, mangled=unit.mangled)
        else:
            self._fuzz(unit, tally, digests)
        tally.engine_seconds = self._engines.cpu_seconds() - engines
        tally.cpu_seconds = time.process_time() - own + tally.engine_seconds
        self._emit(Done(unit, tally, list(digests), frozenset(self._known.fixed)))

    def _brief(self, fault: Fault | None) -> Finding | None:
        return describe(fault, self._judge, briefly=True) if fault else None

    def _fuzz(self, unit: Unit, tally: Tally, digests: set[bytes]) -> None:
        for target in unit.targets:
            self._known.on(unit.family, target)
        strategy = self._strategy(unit.family, unit.targets, _SAMPLES_PER_REQUEST)
        for batch in examples(strategy, f"{self._plan.seed}/{unit.index}", attempts=unit.size + 50):
            fresh = {digest(sample.case): sample for sample in batch}
            samples = [s for d, s in fresh.items() if d not in digests][: unit.size - len(digests)]
            try:
                digests.update(map(digest, self._examiner.examine(samples, unit.targets, tally)))
            except UsageError:
                raise
            except Exception:  # A fault of ours must not cost the night's other findings.
                self._emit(OwnFault(traceback.format_exc(), samples[0].case if samples else None))
            if len(digests) >= unit.size or self._examiner.out_of_time():
                return

    def _strategy(
        self, family: str, targets: Sequence[str], size: int
    ) -> st.SearchStrategy[list[Sample]]:
        grammars = [target for target in targets if self._judge.is_grammar(target)]
        walked = grammars or self._engines.gate(family)
        sees_tokens = any(BUILT_IN[name].sees_tokens for name in targets if name in BUILT_IN)
        return sample_batches(
            family_named(family),
            size=size,
            sources=self._sources(len(grammars) < len(targets), bool(grammars), bool(walked)),
            hazards=self._plan.hazards,
            split_tokens=self._plan.split_tokens,
            tokenizations=TOKENIZATIONS if sees_tokens else TOKENIZATIONS[:1],
            matchers=[self._engines.grammar(name) for name in walked],
        )

    def _sources(self, parsers: bool, grammars: bool, can_walk: bool) -> list[Source]:
        if chosen := [cast(Source, name) for name in self._plan.sources if name != GROWTH]:
            return chosen
        if not self._plan.hazards:
            return ["written"]
        mixes = [_FOR_PARSERS] * parsers + [_FOR_GRAMMARS] * grammars
        sources = [source for mix in mixes for source, weight in mix.items() for _ in range(weight)]
        return [source for source in sources if can_walk or source != "walk"]

    def _measure_growth(self, unit: Unit, digests: set[bytes]) -> None:
        (name,) = unit.targets
        target = cast(ParserTarget, self._engines.targets[name])

        def clock(case: Case) -> float:
            if self._examiner.out_of_time():
                return 0.0
            digests.add(digest(case))
            target.worker.greeting()  # A restart is not to be measured.
            before = target.worker.cpu_seconds()
            target.run([case], _SLOWEST_GROWTH_SECONDS)
            return target.worker.cpu_seconds() - before

        for shape, case_of in growth.shapes(family_named(unit.family)):
            if times := growth.superlinear(case_of, clock):
                series = ", ".join(f"{size:,} in {seconds:.2f} s" for size, seconds in times)
                detail = f"time is superlinear on {shape} in small chunks; characters: {series}"
                entry = self._known.slow.get((unit.family, name))
                fault = name_fault(case_of(growth.SHOWN_SIZE), name, growth.too_slow(detail), entry)
                self._emit(describe(fault, self._judge))
                return


def digest(case: Case) -> bytes:
    identity = "\0".join([case.text, *(tool.key for tool in case.tools)])
    return hashlib.blake2b(identity.encode(), digest_size=16).digest()
