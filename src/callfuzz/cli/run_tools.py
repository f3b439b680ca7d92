"""`callfuzz run --tools`."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from callfuzz import files
from callfuzz.cli import INTERRUPTED, OWN_FAULT
from callfuzz.cli.options import print_json
from callfuzz.cli.tool_flags import ToolFlags, refuse
from callfuzz.errors import UsageError
from callfuzz.reports.progress import say
from callfuzz.reports.terminal import console
from callfuzz.reports.user_tools.summary import show_survey
from callfuzz.reports.writing import write_reports
from callfuzz.runner import starting
from callfuzz.runner.directory import DoneUnits, RunDirectory
from callfuzz.runner.plan import Plan
from callfuzz.runner.record import Record
from callfuzz.runner.regression.loading import load_corpus
from callfuzz.targets.engines import Engines, prepare
from callfuzz.user_tools.baseline import compare, read_baseline, write_baseline
from callfuzz.user_tools.conducting import Conductor
from callfuzz.user_tools.modes import in_mode, targets_in
from callfuzz.user_tools.reading.toolbox import load_tools
from callfuzz.user_tools.survey import Survey
from callfuzz.user_tools.work import Job

_OF_FUZZING_ONLY = (
    "resume",
    "ray_address",
    "fuzzer",
    "sources",
    "hazards",
    "split_tokens",
    "shard",
)
# Tools times families. A worker takes about as long to start as these take to try.
_PASSES_PER_WORKER = 40
_SECONDS_BETWEEN_LINES = 10


def run_survey(own: ToolFlags, plan: Plan, out: Path | None, workers: int, as_json: bool) -> int:
    """The plan's budget, if it has one, is for drawn values after the fixed pass."""
    refuse(_OF_FUZZING_ONLY, "does not go with --tools or --mcp")
    baseline = read_baseline(own.baseline) if own.baseline else None
    if baseline and baseline.mode != own.schema_mode:
        raise UsageError(f"{own.baseline} was made with --schema-mode {baseline.mode}; add that")
    directory = RunDirectory(out or starting.new_folder(plan.seed))
    if directory.has_run():
        raise UsageError(f"{directory.path} holds a run already; choose another --out")
    toolbox = load_tools(own.tools, own.mcp).select(own.tool)
    tools = {tool.label: in_mode(tool, own.schema_mode) for tool in toolbox.tools}
    survey = Survey(Record(plan), own.schema_mode, tools, toolbox.notes)
    try:
        _conduct(survey, directory, workers)
    except KeyboardInterrupt:
        if not survey.rows:
            raise
        say(f"Interrupted, after {len(survey.arguments):,} of {len(tools):,} tools")
    record, rows = survey.record, list(survey.rows.values())
    survey.changes = compare(baseline, rows) if baseline else None
    _save(record, directory)
    if as_json:
        print_json({"out": str(directory.path), **survey.to_json()})
    else:
        show_survey(console(), survey, directory.path)
    if not record.finished:
        return INTERRUPTED
    if record.own_faults:
        return OWN_FAULT
    if all(row.verdict == "untried" for row in rows):
        raise UsageError("no call of any tool could be judged; the report says why")
    if own.save_baseline:
        write_baseline(own.save_baseline, survey.mode, rows)
        say(f"Saved the baseline in {own.save_baseline}")
    return int(survey.fails(own.fail_on))


def _conduct(survey: Survey, directory: RunDirectory, workers: int) -> None:
    plan = survey.record.plan
    entries = [] if plan.no_known else [e for e in load_corpus(plan.corpus) if not e.suite]
    setup = prepare(plan.engines, progress=say)
    with Engines(setup) as engines:
        targets = targets_in(survey.mode, plan.families, engines)
        survey.record.engines = engines.versions()
        survey.grammar_targets = frozenset(
            t for t, v in engines.targets.items() if v.about.is_grammar
        )
        if not (plan.seconds or plan.cases):
            workers = min(workers, max(len(survey.tools) * len(targets) // _PASSES_PER_WORKER, 1))
        job = Job(setup, targets, survey.mode != "off", entries)
        with files.locked(directory.path, wait=False):
            Conductor(survey, job, _now_and_then()).conduct(engines, workers)


def _now_and_then() -> Callable[[str], None]:
    started = last = time.monotonic()

    def progress(status: str) -> None:
        nonlocal last
        if (now := time.monotonic()) - last > max(_SECONDS_BETWEEN_LINES, (now - started) / 10):
            last = now
            say(f"{now - started:.0f} s, {status}")

    return progress


def _save(record: Record, directory: RunDirectory) -> None:
    for finding in record.findings:
        directory.save_finding(finding)
    # With its budget spent, so that `--resume` does not take it for a fuzzing run to carry on.
    spent = replace(record, plan=replace(record.plan, seconds=0.001, cases=None))
    directory.save_state(spent, DoneUnits())
    write_reports(record, directory.path)
