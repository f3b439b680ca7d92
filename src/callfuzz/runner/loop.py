"""The run itself: hands out units, and keeps what comes back."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from callfuzz.finding import Finding
from callfuzz.properties import property_named
from callfuzz.runner.directory import RunDirectory
from callfuzz.runner.events import Done, Event, OwnFault, Sighting
from callfuzz.runner.plan import Unit
from callfuzz.runner.pool import Pool
from callfuzz.runner.ranking import ranking_units, seconds_for_ranking
from callfuzz.runner.record import Record
from callfuzz.runner.source import Source
from callfuzz.runner.tally import DistinctCounter
from callfuzz.runner.unidentified import MAY_BE_KNOWN, UNIDENTIFIED
from callfuzz.runner.units import Job, explain_case

_SECONDS_BETWEEN_SAVES = 1.0
_MOST_SHARE_FOR_SAVES = 0.05
_MOST_OWN_FAULTS = 20
# Units keep to the deadline themselves, unless they are waiting out a hang. This is for a lost one.
_LONGEST_OVERRUN_SECONDS = 120.0


class RunLoop:
    def __init__(self, job: Job, source: Source, directory: RunDirectory, record: Record) -> None:
        self._source, self._directory, self._record = source, directory, record
        self._summaries = {e.id: ". ".join(filter(None, (e.title, e.summary))) for e in job.entries}
        self._distinct = DistinctCounter()
        # By unit, the failure that it is shrinking.
        self._shrinking: dict[int, Finding] = {}
        self._started = self._next_save = 0.0
        # Called with each finding that the run has not had before, and with None as time passes.
        self.on_progress: Callable[[Finding | None], None] = lambda _: None

    def run(self, pool: Pool) -> None:
        """However it ends, the directory is left ready for `--resume`."""
        record, cpu = self._record, time.process_time()
        self._started, record.finished = time.monotonic() - record.seconds, False
        try:
            self._identify_leftovers(pool)
            for stage in self._source.stages():
                self._run_stage(pool, stage.units, stage.until)
            self._rank(pool)
            record.finished = True
        finally:
            for index in list(self._shrinking):
                self._stop_shrinking(index)
            record.tally.cpu_seconds += time.process_time() - cpu
            self.save()

    def save(self) -> None:
        began = time.monotonic()
        self._record.source = self._source.state()
        self._directory.save_state(self._record)
        took = time.monotonic() - began
        self._next_save = began + max(_SECONDS_BETWEEN_SAVES, took / _MOST_SHARE_FOR_SAVES)

    def _run_stage(self, pool: Pool, units: Iterator[Unit], until: float | None) -> None:
        record, exhausted = self._record, False
        owes_a_unit = not record.tally.cases  # However small the budget is.
        while True:
            record.seconds = time.monotonic() - self._started
            left = None if until is None else until - record.seconds
            while not exhausted and pool.idle() and (left is None or left > 0 or owes_a_unit):
                if unit := next(units, None):
                    pool.submit(unit, left)
                exhausted, owes_a_unit = unit is None, False
            if not pool.busy() or (left is not None and left < -_LONGEST_OVERRUN_SECONDS):
                return
            for event in pool.events(timeout=0.2):
                record.seconds = time.monotonic() - self._started
                self._handle(event)
            if time.monotonic() > self._next_save:
                self.save()
            self.on_progress(None)

    def _rank(self, pool: Pool) -> None:
        """A comparison and a run on tools have orders of their own."""
        record, fuzzed = self._record, self._record.seconds
        if record.plan.against or self._source.state() is not None:
            return
        seconds = seconds_for_ranking(record.plan)
        self._run_stage(pool, ranking_units(record.findings), seconds and fuzzed + seconds)
        record.seconds = fuzzed

    def _identify_leftovers(self, pool: Pool) -> None:
        """Those of the run that is being resumed, whether or not its budget is spent."""
        record, leftovers = self._record, list(self._record.unidentified)
        places = {(f.case, f.target): property_named(f.property).of_any_text for f in leftovers}
        units = (
            Unit(-1 - number, case.family, (target,), task, is_extra=True)
            for number, ((case, target), mangled) in enumerate(places.items())
            for task in [partial(explain_case, case=case, mangled=mangled)]
        )
        stand_ins = [finding for finding in record.findings if UNIDENTIFIED in finding.labels]
        for finding in stand_ins:
            record.discard(finding)
        self._run_stage(pool, units, None)
        for finding in stand_ins:
            if finding not in record:
                self._directory.remove_finding(finding)
        record.unidentified = []
        for index, _ in self._directory.unshrunk():
            self._directory.save_unshrunk(index, None)

    def _handle(self, event: Event) -> None:
        record = self._record
        match event:
            case Finding() if UNIDENTIFIED in event.labels:
                self._keep_unidentified(event)
            case Finding():
                self._keep(event)
            case Sighting(unit, finding):
                self._directory.save_unshrunk(unit.index, finding)
                self._shrinking.pop(unit.index, None)
                self._shrinking |= {unit.index: finding} if finding else {}
            case OwnFault(problem, case):
                known = [fault["problem"] for fault in record.own_faults]
                if problem not in known and len(known) < _MOST_OWN_FAULTS:
                    record.own_faults.append({"problem": problem, "case": case and case.to_json()})
            case Done(unit, tally, digests, fixed):
                record.tally.add(replace(tally, cases=sum(map(self._distinct.is_new, digests))))
                record.fixed |= fixed
                self._source.finish(event)
                if (cut_short := self._shrinking.get(unit.index)) and cut_short.change:
                    self._keep(cut_short)  # That the base is right on it needs no shrinking.
                    del self._shrinking[unit.index]
                self._stop_shrinking(unit.index)
                self._directory.save_unshrunk(unit.index, None)
                if not unit.is_extra:
                    record.done.add(unit.index, record.plan.shard)

    def _stop_shrinking(self, unit: int) -> None:
        if (failure := self._shrinking.pop(unit, None)) and not self._record.plan.cases:
            self._record.leave_unidentified(failure)

    def _keep_unidentified(self, failure: Finding) -> None:
        """If nothing known could be its cause, it stands in for a new finding until a resume."""
        self._record.leave_unidentified(failure)
        alike = (f for f in self._record.findings if f.is_new() and _kind(f) == _kind(failure))
        if MAY_BE_KNOWN not in failure.labels and not any(alike):
            self._keep(failure)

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


def _kind(finding: Finding) -> tuple[str, ...]:
    return finding.case.family, finding.target, finding.property, finding.symptom
