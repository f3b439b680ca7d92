"""From a plan to a finished run: the directory, the engines, the pool and the loop."""

import atexit
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, suppress
from itertools import count
from pathlib import Path
from typing import TypeAlias

from callfuzz.errors import UsageError, located
from callfuzz.finding import Finding
from callfuzz.formats import FAMILIES
from callfuzz.runner.directory import RunDirectory
from callfuzz.runner.loop import RunLoop
from callfuzz.runner.pinned_release import with_release
from callfuzz.runner.plan import GROWTH
from callfuzz.runner.pool import Pool
from callfuzz.runner.record import Record
from callfuzz.runner.regression.loading import checked, load_corpus
from callfuzz.runner.schedule import Schedule
from callfuzz.runner.source import Source
from callfuzz.runner.units import Job
from callfuzz.targets.cache import Progress
from callfuzz.targets.engines import Engines, start

RUNS = Path("callfuzz-runs")
# Shows the progress of a run. What it yields is told of each finding, and of None as time passes.
Watch: TypeAlias = Callable[[Record], AbstractContextManager[Callable[[Finding | None], None]]]


def new_folder(seed: int) -> Path:
    """Made at once, so that no run beside this one picks it too. If it stays empty, it goes."""
    name = f"{time.strftime('%Y%m%d-%H%M%S')}-seed{seed}"
    if not RUNS.is_dir():
        RUNS.mkdir(exist_ok=True)
        atexit.register(_remove_if_empty, RUNS.absolute())
    folder = RUNS / name
    for number in count(1):
        with suppress(FileExistsError):
            folder.mkdir(parents=True)
            break
        folder = RUNS / f"{name}-{number}"
    atexit.register(_remove_if_empty, folder.absolute())
    return folder


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def conduct(
    record: Record,
    directory: RunDirectory,
    *,
    make_pool: Callable[[Job], Pool],
    watch: Watch,
    progress: Progress,
    make_source: Callable[[Engines], Source] | None = None,
) -> None:
    """Brings the record up to date as the run goes, so that it is of use after an interrupt.

    The source of work is fuzzing, unless `make_source` gives another.
    """
    plan = record.plan
    entries = [] if plan.no_known else load_corpus(plan.corpus, plan.families)
    with start(plan.engines, progress) as engines:
        source = make_source(engines) if make_source else _fuzzing(record, engines)
        record.engines = engines.versions()
        with located(f"{directory.path}: a failure that is yet to be identified"):
            for failure in record.unidentified:
                if not engines.serving(checked(failure.case).family, [failure.target]):
                    raise UsageError(f"there is no target {failure.target!r} for its family")
    setup = engines.setup
    if entries and not make_source:
        setup = with_release(setup, plan.engines, progress)
    job = Job(plan, setup, [entry for entry in entries if not entry.suite])
    with directory.claimed():
        loop = RunLoop(job, source, directory, record)
        loop.save()
        with closing(make_pool(job)) as pool, watch(record) as loop.on_progress:
            loop.run(pool)


def _fuzzing(record: Record, engines: Engines) -> Schedule:
    """It also notes in the record what is planned."""
    plan, selected = record.plan, engines.selected
    served = {f: targets for f in plan.families or FAMILIES if (targets := engines.serving(f))}
    if not served:
        chosen, families = ", ".join(selected), ", ".join(plan.families) or "any family"
        raise UsageError(f"{chosen} cannot be tested on {families}; see `callfuzz targets`")
    if plan.sources != (GROWTH,):
        # With each family and target that was asked for by name, even if nothing can test it.
        used = {target for targets in served.values() for target in targets}
        idle = [target for target in selected if target not in used and engines.setup.named]
        asked = {f: served[f] + idle if f in served else selected for f in plan.families}
        record.planned = asked or served
    parsers = {target for target in selected if engines.targets[target].about.is_timed}
    return Schedule(plan, served, parsers, record.done)
