"""Runs a campaign on the bridge that counts lines."""

import tempfile
from dataclasses import replace
from pathlib import Path

from callfuzz.dynamo_tools.coverage.lines import Line, source_lines
from callfuzz.dynamo_tools.coverage.llvm import Llvm, profiled
from callfuzz.dynamo_tools.guided.guide import find_runtime
from callfuzz.dynamo_tools.guided.pool import GuidedPool
from callfuzz.dynamo_tools.source_diff import folders_of
from callfuzz.formats import FAMILIES
from callfuzz.runner import starting
from callfuzz.runner.directory import RunDirectory
from callfuzz.runner.pool import LocalPool, Pool
from callfuzz.runner.record import Record
from callfuzz.runner.starting import Watch
from callfuzz.runner.units import Job
from callfuzz.targets.cache import Progress
from callfuzz.targets.dynamo.selection import select


def measure(
    record: Record, directory: RunDirectory, workers: int, watch: Watch, say: Progress
) -> list[Line]:
    """After Ctrl-C, the record is unfinished and the lines are those reached so far."""
    plan = record.plan
    llvm = Llvm.find()
    if plan.fuzzer == "atheris":
        find_runtime()
    crates = select(plan.engines.dynamo)
    program, folders = llvm.counting_bridge(crates, say), folders_of(crates, say)
    with tempfile.TemporaryDirectory(prefix="callfuzz-") as profiles:

        def make_pool(job: Job) -> Pool:
            counting = profiled(program, profiles)
            commands = tuple(counting if c.name == counting.name else c for c in job.setup.commands)
            job = replace(job, setup=replace(job.setup, commands=commands))
            if plan.fuzzer == "atheris":
                return GuidedPool(job, workers, directory.path, say)
            return LocalPool(job, workers)

        try:
            starting.conduct(record, directory, make_pool=make_pool, watch=watch, progress=say)
        except KeyboardInterrupt:
            if not record.tally.cases:
                raise
        counts = llvm.line_counts(program, Path(profiles))
    return source_lines(counts, folders, plan.families or tuple(FAMILIES))
