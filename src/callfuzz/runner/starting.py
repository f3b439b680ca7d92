"""From a plan to a finished run: the directory, the engines, the pool and the campaign."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from pathlib import Path

from callfuzz import files
from callfuzz.errors import UsageError
from callfuzz.finding import Finding
from callfuzz.formats import FAMILIES
from callfuzz.runner.directory import DoneUnits, RunDirectory, finding_files
from callfuzz.runner.loop import Campaign
from callfuzz.runner.plan import Plan
from callfuzz.runner.pool import Pool
from callfuzz.runner.record import Record
from callfuzz.runner.regression.loading import load_corpus
from callfuzz.runner.schedule import Schedule
from callfuzz.runner.units import Job
from callfuzz.targets.cache import Progress
from callfuzz.targets.engines import Engines, prepare

RUNS = Path("callfuzz-runs")


def new_folder(seed: int) -> Path:
    name = f"{time.strftime('%Y%m%d-%H%M%S')}-seed{seed}"
    folders = (RUNS / (f"{name}-{number}" if number else name) for number in range(1000))
    return next(folder for folder in folders if not folder.exists())


def start(plan: Plan, directory: RunDirectory) -> tuple[Record, DoneUnits]:
    if directory.has_run() or finding_files(directory.path):
        raise UsageError(
            f"{directory.path} holds a run already. Add --resume to carry it on, or choose "
            "another --out."
        )
    number, shards = plan.shard
    return Record(plan), DoneUnits(step=shards, mark=number - 1)


def conduct(
    record: Record,
    done: DoneUnits,
    directory: RunDirectory,
    *,
    make_pool: Callable[[Job], Pool],
    watch: Callable[[Record], AbstractContextManager[Callable[[Finding | None], None]]],
    progress: Progress,
) -> None:
    """Brings the record up to date as the run goes, so that it is of use after an interrupt."""
    plan = record.plan
    entries = [] if plan.no_known else load_corpus(plan.corpus, plan.families)
    setup = prepare(plan.engines, progress=progress)
    with Engines(setup) as engines:
        targets = _targets_by_family(plan, engines)
        parsers = {t for t in engines.selected if engines.targets[t].about.mode == "stream"}
        record.engines = engines.versions()
    job = Job(plan, setup, [entry for entry in entries if not entry.suite])
    with files.locked(directory.path, wait=False):
        directory.sweep()
        directory.save_state(record, done)
        campaign = Campaign(job, Schedule(plan, targets, parsers, done), directory, record, done)
        with closing(make_pool(job)) as pool, watch(record) as campaign.on_progress:
            campaign.run(pool)


def _targets_by_family(plan: Plan, engines: Engines) -> dict[str, list[str]]:
    targets = {family: engines.serving(family) for family in plan.families or FAMILIES}
    if not any(targets.values()):
        chosen, families = ", ".join(engines.selected), ", ".join(plan.families) or "any family"
        raise UsageError(f"{chosen} cannot be tested on {families}; see `callfuzz targets`")
    return {family: names for family, names in targets.items() if names}
