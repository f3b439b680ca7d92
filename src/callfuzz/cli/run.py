"""`callfuzz run`."""

import os
import re
import secrets
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from callfuzz.cli import INTERRUPTED, family_flags
from callfuzz.cli import options as shared
from callfuzz.cli.tool_flags import ToolFlags, run_flags
from callfuzz.errors import UsageError, choose
from callfuzz.formats import family_named
from callfuzz.formats.registry import load_families
from callfuzz.reports.grouping import program
from callfuzz.reports.progress import run_progress, say
from callfuzz.reports.run_summary import show_run
from callfuzz.reports.terminal import console
from callfuzz.reports.writing import overview_of, write_reports
from callfuzz.runner import starting
from callfuzz.runner.directory import RunDirectory
from callfuzz.runner.plan import GROWTH, Plan
from callfuzz.runner.pool import LocalPool, Pool
from callfuzz.runner.record import Record
from callfuzz.runner.units import Job
from callfuzz.strategies.sources import SOURCES
from callfuzz.targets.options import EngineOptions
from callfuzz.targets.registry import DEFAULT_TARGETS

DEFAULT_SECONDS = 60.0
# So that the verdict comes within a minute of the build.
_SECONDS_AGAINST = 45.0


def _shard(_context: click.Context, _parameter: click.Parameter, value: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d+)\s*/\s*(\d+)\s*", value)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise click.BadParameter(f"{value!r} is not I/N with I from 1 to N, such as 2/4")
    return int(match[1]), int(match[2])


@click.command()
@shared.engine_options
@family_flags.families
@run_flags
@click.option(
    "--against",
    multiple=True,
    metavar="BASE",
    help="Compare with this base, by default for 45s: `pinned`, a git revision of --dynamo's "
    "checkout, or a value as for --dynamo, --parser-command or --python.",
)
@click.option(
    "--lines/--no-lines",
    default=True,
    help="With --against, name the changed lines that a case runs. This may need another build.",
)
@click.option(
    "--time",
    "seconds",
    type=shared.Duration(),
    help="How long to fuzz after set-up, such as 10m or 8h.  [default: 60s]",
)
@click.option(
    "--cases",
    type=click.IntRange(min=1),
    metavar="N",
    help="Judge this many cases instead. With --seed, the run repeats exactly.",
)
@click.option("--seed", type=int, metavar="N", help="[default: a fresh one]")
@click.option("--workers", type=click.IntRange(min=1), metavar="N", help="[default: all cores]")
@click.option(
    "--fuzzer",
    type=click.Choice(["hypothesis", "atheris"], case_sensitive=False),
    default="hypothesis",
    help="atheris follows coverage of Dynamo's Rust code, and finds less in equal time.",
)
@click.option(
    "--ray",
    "ray_address",
    metavar="ADDRESS",
    help="Run on a Ray cluster: `local`, `auto` or HOST:PORT.",
)
@click.option(
    "--source",
    "sources",
    multiple=True,
    metavar="S",
    help=f"Draw only these kinds of text: {', '.join([*SOURCES, GROWTH])}.",
)
@click.option(
    "--hazards/--no-hazards", default=True, help="Without hazards, only plain valid turns."
)
@click.option(
    "--split-tokens",
    is_flag=True,
    help="Also end chunks inside special tokens. What that finds never fails a run.",
)
@click.option(
    "--shard",
    default="1/1",
    metavar="I/N",
    callback=_shard,
    help="Do this share of the run, such as 2/4.",
)
@shared.corpus
@shared.no_known
@click.option(
    "--out",
    type=shared.PATH,
    metavar="DIR",
    help="The run directory.  [default: under callfuzz-runs]",
)
@click.option("--resume", is_flag=True, help="Carry on the run in --out.")
@shared.as_json
def run(
    options: EngineOptions,
    own: ToolFlags,
    workers: int | None,
    ray_address: str | None,
    out: Path | None,
    resume: bool,
    lines: bool,
    as_json: bool,
    **settings: Any,
) -> int:
    """Fuzz, shrink what fails, and save each finding. Exits 1 if one is new.

    With --against, tell what your change broke, changed and fixed. Exits 1 if it broke something.

    With --tools or --mcp, tell which of your tools get through. Exits 1 if one is broken. --time
    or --cases then adds random hostile values.
    """
    plan = plan_of(options, settings)
    if own:  # Its budget is for drawn values after the fixed pass, and it needs none.
        plan = replace(plan, seconds=settings["seconds"], against=())
    elif plan.against:
        seconds = plan.seconds and (settings["seconds"] or _SECONDS_AGAINST)
        plan = replace(
            plan, seconds=seconds, no_known=True, fails_on_changed=own.fail_on == "changed"
        )
    if ray_address and plan.fuzzer == "atheris":
        raise UsageError("--ray runs the hypothesis fuzzer only; use --shard for atheris")
    if resume and not out:
        raise UsageError("--resume needs --out DIR, the directory of the run to carry on")
    directory = RunDirectory(out or starting.new_folder(plan.seed))
    # A run that was killed before it saved anything starts afresh, if its budget is given again.
    resumed = resume and (
        directory.has_run() or not (own or settings["seconds"] or settings["cases"])
    )
    record = _resumed(directory, plan) if resumed else directory.begin(plan)
    tools = None
    if own or record.source:
        from callfuzz.cli.run_tools import ToolRun

        tools = ToolRun(own, record, resumed=resumed)
        if not (record.plan.seconds or record.plan.cases or ray_address):
            workers = min(workers or all_cores(), len(tools.survey.tools))
    against = None
    if record.plan.against:
        from callfuzz.cli.run_against import Against

        if ray_address not in (None, "local") or GROWTH in record.plan.sources:
            raise UsageError("--against goes with neither a Ray cluster nor --source growth")
        against = Against(record)
    if record.plan.fuzzer == "atheris":
        from callfuzz.dynamo_tools.guided.pool import runtime_for

        # Says what is missing before any directory is made.
        runtime_for(record.plan.engines.targets or DEFAULT_TARGETS)

    def make_pool(job: Job) -> Pool:
        job = against.job(job) if against else job
        if job.plan.fuzzer == "atheris":
            from callfuzz.dynamo_tools.guided.pool import GuidedPool

            return GuidedPool(job, workers or all_cores(), directory.path, say)
        if ray_address:
            from callfuzz.runner.ray.pool import RayPool

            return RayPool(job, ray_address, workers, say)
        return LocalPool(job, workers or all_cores())

    special = tools or against
    try:
        starting.conduct(
            record,
            directory,
            make_pool=make_pool,
            watch=run_progress,
            progress=say,
            make_source=special.source if special else None,
        )
    except KeyboardInterrupt:
        if not directory.has_run():
            raise
        say(f"Interrupted. To carry on: {program()} run --resume --out {directory.path}")
        record.finished = False
    if against:
        against.name_lines(directory, measure=lines)
    write_reports(record, directory.path)
    if tools:
        return tools.conclude(directory.path, as_json)
    if as_json:
        deployment = family_flags.deployment_json()
        shared.print_json({"out": str(directory.path), **deployment, **record.to_json()})
    else:
        show_run(console(), overview_of(record, directory.path))
    if record.finished and record.exit_code() == 2:
        raise UsageError("the run judged no case; give it more time, or other families or targets")
    return record.exit_code() if record.finished else INTERRUPTED


def plan_of(options: EngineOptions, settings: dict[str, Any]) -> Plan:
    if settings["seconds"] and settings["cases"]:
        raise UsageError("--time and --cases are two kinds of budget; give one")
    if settings["seed"] is None and settings["shard"] != (1, 1) and settings["cases"]:
        raise UsageError("shards of one run must share a seed; add --seed")
    sources = (choose("source", name, [*SOURCES, GROWTH]) for name in settings["sources"])
    resolved: dict[str, Any] = {
        "seed": secrets.randbelow(10**6) if settings["seed"] is None else settings["seed"],
        "seconds": None if settings["cases"] else settings["seconds"] or DEFAULT_SECONDS,
        "families": tuple(dict.fromkeys(family_named(name).name for name in settings["families"])),
        "sources": tuple(dict.fromkeys(sources)),
    }
    return Plan(engines=options, **(settings | resolved))


def _resumed(directory: RunDirectory, asked: Plan) -> Record:
    """The run keeps its own settings. Only a time budget may be given anew, as a total."""
    record = directory.load()
    context, plan = click.get_current_context(), record.plan
    load_families(plan.engines.family_files)
    if context.params["seconds"] and plan.seconds:
        record.plan = plan = replace(plan, seconds=asked.seconds)
    saved, given = (vars(each) | vars(each.engines) for each in (plan, asked))
    for parameter in context.command.params:
        name, flag = parameter.name or "", parameter.opts[0]
        if family_flags.is_given(name) and saved.get(name) != given.get(name):
            raise UsageError(f"{flag} differs from the run in {directory.path}; leave it out")
    return record


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
