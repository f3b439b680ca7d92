"""What `run` does in addition under `--against`."""

from dataclasses import replace

from callfuzz.comparing import lines
from callfuzz.comparing.base import Base, check_against, set_up_base
from callfuzz.comparing.pipeline import ComparingPipeline
from callfuzz.comparing.schedule import ComparisonSchedule
from callfuzz.errors import UsageError
from callfuzz.reports.comparison import in_focus
from callfuzz.reports.progress import say
from callfuzz.runner.directory import RunDirectory
from callfuzz.runner.record import Record
from callfuzz.runner.units import Job
from callfuzz.targets.dynamo.engine import DYNAMO
from callfuzz.targets.dynamo.selection import select
from callfuzz.targets.engines import Engines


class Against:
    def __init__(self, record: Record) -> None:
        check_against(record.plan)
        self._record = record
        self._base: Base | None = None

    def source(self, head: Engines) -> ComparisonSchedule:
        record = self._record
        self._base = base = set_up_base(record.plan, head, say)
        record.plan = replace(record.plan, comparison=base.comparison)
        if chosen := in_focus(base.comparison):
            say(chosen)
        return ComparisonSchedule(record.plan, base.targets, record.done, base.literals)

    def job(self, job: Job) -> Job:
        assert self._base
        return replace(
            job, setup=replace(job.setup, base=self._base.setup), pipeline=ComparingPipeline
        )

    def name_lines(self, directory: RunDirectory, *, measure: bool) -> None:
        """Adds the changed lines to each broken or changed result of Dynamo's crates."""
        record, hunks = self._record, self._base.hunks if self._base else ()
        found = [
            lines.with_candidates(finding, hunks)
            for finding in (*record.findings, *record.changes)
            if hunks
            and finding.change in ("broken", "changed")
            and finding.target in DYNAMO.targets
        ]
        record.revise(found)
        if measure and record.finished and (unsure := [f for f in found if not f.changed_lines]):
            broken = sum(finding.is_new() for finding in found)
            say(
                f"Compared: {'some cases are' if broken else 'nothing is'} broken. Finding the "
                "lines that each difference runs; Ctrl-C or --no-lines skips that."
            )
            try:
                record.revise(
                    lines.measured(unsure, hunks, select(record.plan.engines.dynamo), say)
                )
            except UsageError as error:
                say(f"The lines are a guess: {error}")
            except KeyboardInterrupt:
                pass
        for finding in record.findings if found else ():
            if finding.change == "broken":
                directory.save_finding(finding)
        directory.save_state(record)
