"""The run itself: hands out units, and keeps what comes back."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

from callfuzz.finding import Finding
from callfuzz.properties import property_named
from callfuzz.runner.directory import DoneUnits, RunDirectory
from callfuzz.runner.events import Done, Event, OwnFault, Sighting
from callfuzz.runner.pipeline import GRACE_SECONDS
from callfuzz.runner.plan import Unit
from callfuzz.runner.pool import Pool
from callfuzz.runner.record import Record
from callfuzz.runner.source import Source
from callfuzz.runner.tally import DistinctCounter
from callfuzz.runner.units import Job, explain_case

_SECONDS_BETWEEN_SAVES = 1.0
_MOST_SHARE_FOR_SAVES = 0.05
_MOST_OWN_FAULTS = 20


class RunLoop:
    def __init__(
        self, job: Job, source: Source, directory: RunDirectory, record: Record, done: DoneUnits
    ) -> None:
        self._source, self._directory, self._record, self._done = source, directory, record, done
        self._summaries = {entry.id: entry.summary for entry in job.entries}
        self._distinct = DistinctCounter()
        self._started = self._next_save = 0.0
        # Called with each finding that the run has not had before, and with None as time passes.
        self.on_progress: Callable[[Finding | None], None] = lambda _: None

    def run(self, pool: Pool) -> None:
        """However it ends, the directory is left ready for `--resume`."""
        record, cpu = self._record, time.process_time()
        self._started, record.finished = time.monotonic() - record.seconds, False
        interrupted = iter(self._interrupted_shrinks())
        try:
            for stage in self._source.stages():
                self._run_stage(pool, chain(interrupted, stage.units), stage.until)
            # Only a hang keeps a shrink going this long, and that is a finding as it stands.
            for index, finding in self._directory.unshrunk():
                if finding.property == "no-crash":
                    self._keep(finding)
                    self._directory.save_unshrunk(index, None)
            record.finished = True
        finally:
            record.tally.cpu_seconds += time.process_time() - cpu
            self.save()

    def save(self) -> None:
        began = time.monotonic()
        self._record.source = self._source.state()
        self._directory.save_state(self._record, self._done)
        took = time.monotonic() - began
        self._next_save = began + max(_SECONDS_BETWEEN_SAVES, took / _MOST_SHARE_FOR_SAVES)

    def _run_stage(self, pool: Pool, units: Iterator[Unit], until: float | None) -> None:
        record, exhausted = self._record, False
        while True:
            record.seconds = time.monotonic() - self._started
            left = None if until is None else until - record.seconds
            while not exhausted and pool.idle() and (left is None or left > 0):
                if unit := next(units, None):
                    pool.submit(unit, left)
                exhausted = unit is None
            if not pool.busy() or (left is not None and left < -1.5 * GRACE_SECONDS):
                return
            for event in pool.events(timeout=0.2):
                record.seconds = time.monotonic() - self._started
                self._handle(event)
            if time.monotonic() > self._next_save:
                self.save()
            self.on_progress(None)

    def _interrupted_shrinks(self) -> list[Unit]:
        if self._record.plan.cases:  # Their units are not done, and will find them again.
            return []
        units = []
        for index, found in self._directory.unshrunk():
            task = partial(
                explain_case, case=found.case, mangled=property_named(found.property).of_any_text
            )
            units.append(Unit(index, found.case.family, (found.target,), task, is_extra=True))
        return units

    def _handle(self, event: Event) -> None:
        record = self._record
        match event:
            case Finding():
                self._keep(event)
            case Sighting(unit, finding):
                self._directory.save_unshrunk(unit.index, finding)
            case OwnFault(problem, case):
                known = [fault["problem"] for fault in record.own_faults]
                if problem not in known and len(known) < _MOST_OWN_FAULTS:
                    record.own_faults.append({"problem": problem, "case": case and case.to_json()})
            case Done(unit, tally, digests, fixed):
                record.tally.add(replace(tally, cases=sum(map(self._distinct.is_new, digests))))
                record.fixed |= fixed
                self._source.finish(event)
                self._directory.save_unshrunk(unit.index, None)
                if not unit.is_extra:
                    self._done.add(unit.index)

    def _keep(self, finding: Finding) -> None:
        record, first = self._record, finding not in self._record
        changed = record.add(replace(finding, seconds=round(record.seconds, 2)))
        if changed and finding.blames_target():
            self._directory.save_finding(changed)
        if finding.fault:
            record.explanations[finding.fault] = self._summaries[finding.fault]
        if first and finding.is_new():
            self._source.reward(finding)
        if first:
            self.on_progress(finding)
