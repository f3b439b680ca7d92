"""The run itself: hands out units, and keeps what comes back."""

import time
from collections.abc import Callable
from dataclasses import replace

from callfuzz.finding import DIVERGENCE, Finding
from callfuzz.runner.directory import DoneUnits, RunDirectory
from callfuzz.runner.events import Done, Event, OwnFault, Sighting
from callfuzz.runner.pipeline import GRACE_SECONDS
from callfuzz.runner.plan import Unit
from callfuzz.runner.pool import Pool
from callfuzz.runner.record import Record
from callfuzz.runner.schedule import Schedule
from callfuzz.runner.tally import DistinctCounter
from callfuzz.runner.units import Job
from callfuzz.triage.mangled import OF_ANY_TEXT

_SECONDS_BETWEEN_SAVES = 1.0
_MOST_OWN_FAULTS = 20


class Campaign:
    def __init__(
        self,
        job: Job,
        schedule: Schedule,
        directory: RunDirectory,
        record: Record,
        done: DoneUnits,
    ) -> None:
        self._schedule, self._directory, self._record, self._done = (
            schedule,
            directory,
            record,
            done,
        )
        self._summaries = {entry.id: entry.summary for entry in job.entries}
        self._distinct = DistinctCounter()
        # Called with each finding that the run has not had before, and with None as time passes.
        self.on_progress: Callable[[Finding | None], None] = lambda _: None

    def run(self, pool: Pool) -> None:
        """However it ends, the directory is left ready for `--resume`."""
        record, budget = self._record, self._record.plan.seconds
        started, saved, cpu = time.monotonic() - record.seconds, 0.0, time.process_time()
        record.finished = False
        queue = self._interrupted_shrinks()
        try:
            while True:
                record.seconds = time.monotonic() - started
                left = None if budget is None else budget - record.seconds
                while pool.idle() and (left is None or left > 0):
                    if not (unit := queue.pop() if queue else self._schedule.next_unit()):
                        break
                    pool.submit(unit, left)
                if not pool.busy() or (left is not None and left < -1.5 * GRACE_SECONDS):
                    break
                for event in pool.events(timeout=0.2):
                    record.seconds = time.monotonic() - started
                    self._handle(event)
                if record.seconds - saved > _SECONDS_BETWEEN_SAVES:
                    self._directory.save_state(record, self._done)
                    saved = record.seconds
                self.on_progress(None)
            # Only a hang keeps a shrink going this long, and that is a finding as it stands.
            for index, finding in self._directory.unshrunk():
                if finding.property == "no-crash":
                    self._keep(finding)
                    self._directory.save_unshrunk(index, None)
            record.finished = True
        finally:
            record.tally.cpu_seconds += time.process_time() - cpu
            self._directory.save_state(record, self._done)

    def _interrupted_shrinks(self) -> list[Unit]:
        if self._record.plan.cases:  # Their units are not done, and will find them again.
            return []
        return [
            Unit(
                index,
                finding.case.family,
                (finding.target,),
                "shrink",
                case=finding.case,
                mangled=finding.property in OF_ANY_TEXT,
            )
            for index, finding in self._directory.unshrunk()
        ]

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
                self._schedule.finish(unit, tally.cpu_seconds)
                self._directory.save_unshrunk(unit.index, None)
                if unit.task != "shrink":
                    self._done.add(unit.index)

    def _keep(self, finding: Finding) -> None:
        record, first = self._record, finding not in self._record
        changed = record.add(replace(finding, seconds=round(record.seconds, 2)))
        if changed and finding.property != DIVERGENCE:
            self._directory.save_finding(changed)
        if finding.fault:
            record.explanations[finding.fault] = self._summaries[finding.fault]
        if first and finding.is_new():
            self._schedule.reward(finding.case.family, finding.target)
        if first:
            self.on_progress(finding)
