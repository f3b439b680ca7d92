"""`callfuzz coverage`."""

from pathlib import Path
from typing import Any

import click

from callfuzz import files
from callfuzz.cli import INTERRUPTED, OWN_FAULT
from callfuzz.cli import options as shared
from callfuzz.cli.run import all_cores, plan_of, run
from callfuzz.dynamo_tools.coverage.measuring import measure
from callfuzz.errors import UsageError
from callfuzz.reports import coverage as report
from callfuzz.reports.progress import run_progress, say
from callfuzz.reports.terminal import console, show_line
from callfuzz.reports.writing import write_reports
from callfuzz.runner import starting
from callfuzz.runner.directory import RunDirectory
from callfuzz.targets.options import EngineOptions

_AS_IN_RUN = (
    *("families", "dynamo", "seconds", "cases", "seed", "workers", "fuzzer", "sources"),
    *("corpus", "no_known", "out", "as_json"),
)


@click.command(params=[option for option in run.params if option.name in _AS_IN_RUN])
def coverage(
    dynamo: str | None, workers: int | None, out: Path | None, as_json: bool, **settings: Any
) -> int:
    """Fuzz, and show the lines of Dynamo that never ran.

    Saves their source as unreached.txt, and exits 0 whatever it finds. Needs the LLVM tools of
    your Rust: `rustup component add llvm-tools`.
    """
    plan = plan_of(EngineOptions(dynamo=dynamo), settings | {"shard": (1, 1)})
    directory = RunDirectory(out or starting.new_folder(plan.seed))
    if directory.has_run():
        raise UsageError(f"{directory.path} holds a run already; choose another --out")
    record = directory.begin(plan)
    lines = measure(record, directory, workers or all_cores(), run_progress, say)
    if not record.tally.cases:
        raise UsageError("the run judged no case; give it more time")
    write_reports(record, directory.path)
    files.write_text(directory.path / report.UNREACHED, report.unreached_source(lines))
    new = sum(finding.is_new() for finding in record.findings)
    if as_json:
        summary = record.to_json()
        kept = ("seed", "engines", "seconds", "finished", "cases", "cpu_seconds", "own_faults")
        about = {"out": str(directory.path), "fuzzer": plan.fuzzer, "new_findings": new}
        shared.print_json(about | {key: summary[key] for key in kept} | report.to_json(lines))
    else:
        report.show(console(), lines)
        show_line(
            console(),
            f"\n{plan.fuzzer} judged {record.tally.cases:,} cases in {record.seconds:.0f} s. "
            f"New findings: {new}. Faults in callfuzz itself: {len(record.own_faults)}.\n"
            f"The run is in {directory.path}, with the unreached source in {report.UNREACHED}.",
        )
    if not record.finished:
        return INTERRUPTED
    return OWN_FAULT if record.own_faults else 0
