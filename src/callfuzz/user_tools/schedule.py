"""A survey from start to end: the fixed pass, drawn values, remedies and findings."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import count, product

from callfuzz.finding import Finding
from callfuzz.runner.events import OwnFault
from callfuzz.runner.tally import DistinctCounter
from callfuzz.targets.engines import Engines
from callfuzz.triage.judge import Judge
from callfuzz.user_tools.crew import Crew
from callfuzz.user_tools.probes.drawn import Drawing
from callfuzz.user_tools.survey import Survey
from callfuzz.user_tools.work import Done, Job, Surveyor, Task, to_explain

_DRAWS_PER_TASK = 12
_MOST_OWN_FAULTS = 20


class Conductor:
    def __init__(self, survey: Survey, job: Job, progress: Callable[[str], None]) -> None:
        self._survey, self._record, self._job, self._progress = survey, survey.record, job, progress
        self._distinct = DistinctCounter()
        self._drawings: dict[str, Drawing] = {}
        self._started = time.monotonic()

    def conduct(self, engines: Engines, workers: int) -> None:
        """Brings the survey up to date as it goes, so that it is of use after an interrupt."""
        survey = self._survey
        with closing(Crew(self._job, engines, workers)) as crew:
            passes = (partial(Surveyor.fixed_pass, own=own) for own in survey.tools.values())
            for done in crew.do(passes):
                self._keep(done)
                if done.tool:
                    survey.arguments[done.tool] = done.arguments
                    survey.skipped[done.tool] = done.skipped
                if done.drawing:
                    self._drawings[done.tool] = done.drawing
                self._progress(f"{len(survey.arguments):,} of {len(survey.tools):,} tools")
            if self._record.plan.seconds or self._record.plan.cases:
                self._draw(crew)
            for done in crew.do(to_explain(survey.rows.values())):
                self._keep(done)
                self._progress("shrinking")
        own, theirs = time.process_time(), engines.cpu_seconds()
        survey.remedies.find(
            Judge(engines), survey.rows.values(), survey.tools, grammars=self._job.grammars
        )
        self._record.tally.cpu_seconds += time.process_time() - own + engines.cpu_seconds() - theirs
        self._record.finished = True

    def _draw(self, crew: Crew) -> None:
        plan, tally = self._record.plan, self._record.tally
        enough = tally.cases + plan.cases if plan.cases else None
        deadline = time.monotonic() + plan.seconds if plan.seconds else None
        # Small schemas run out of new calls, and a budget of cases would then never be met.
        patience = fruitless = 3 * len(self._drawings) * len(self._job.targets)
        for done in crew.do(self._draws()):
            before = tally.cases
            self._keep(done)
            fruitless = patience if tally.cases > before else fruitless - 1
            if (enough and tally.cases >= enough) or not fruitless:
                return
            if deadline and time.monotonic() > deadline:
                return
            self._progress("drawing hostile values")

    def _draws(self) -> Iterator[Task]:
        places = list(product(self._job.targets, self._drawings))
        for number in count() if places else ():
            for family, tool in places:
                yield partial(
                    Surveyor.draw,
                    own=self._survey.tools[tool],
                    family=family,
                    drawing=self._drawings[tool],
                    seed=f"{self._record.plan.seed}/{number}/{family}/{tool}",
                    count=_DRAWS_PER_TASK,
                )

    def _keep(self, done: Done) -> None:
        record = self._record
        record.seconds = time.monotonic() - self._started
        done.tally.cases = sum(map(self._distinct.is_new, done.digests))
        record.tally.add(done.tally)
        for row in done.rows:
            self._survey.add(row)
        for event in done.events:
            if isinstance(event, Finding):
                record.add(replace(event, seconds=round(record.seconds, 2)))
                if event.fault:
                    entry = next(entry for entry in self._job.entries if entry.id == event.fault)
                    record.explanations[entry.id] = entry.summary
            elif isinstance(event, OwnFault) and len(record.own_faults) < _MOST_OWN_FAULTS:
                fault = {"problem": event.problem, "case": event.case and event.case.to_json()}
                record.own_faults += [fault] * (fault not in record.own_faults)
