"""Whether `run --against` reports each fault and edit alone: `python -m benchmarks.against`."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import click
import psutil

from benchmarks.faults import all_faults, small_edits
from benchmarks.planting import Edit, plant, switches
from benchmarks.trial import cpu_seconds
from callfuzz.finding import Finding
from callfuzz.reports.progress import say
from callfuzz.result import same_outcome
from callfuzz.runner.directory import STATE, RunDirectory
from callfuzz.targets import processes
from callfuzz.targets.dynamo.build import bridge
from callfuzz.targets.dynamo.selection import select
from callfuzz.targets.engines import Engines, prepare
from callfuzz.triage.judge import Judge

BUDGET = 60.0


def first_reports(
    flags: Sequence[str], edit: Edit, enough: set[str], pinned: Judge | None = None
) -> dict[str, float]:
    """By kind of change, the CPU seconds until the first, of a run that has this edit on.

    With a judge of the `pinned` crates the run has no base, and a new finding of the edit counts.
    """
    with tempfile.TemporaryDirectory() as folder:
        out, seen = RunDirectory(Path(folder, "run")), {}
        flags = [*flags, "--workers=1", "--time=24h", f"--out={out.path}"]
        with processes.spawned(
            [sys.executable, "-m", "callfuzz", "run", *flags, *["--against=pinned"] * (not pinned)],
            cwd=folder,
            env=os.environ | switches([edit]) | {"CALLFUZZ_INPUTS": folder},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as process:
            spent = 0.0
            while spent < BUDGET and not enough & seen.keys():
                time.sleep(1)
                if process.poll() is not None:
                    raise click.ClickException(f"the run on {edit.id} ended early")
                if (out.path / STATE).exists():
                    record, spent = out.load(), cpu_seconds(psutil.Process(process.pid))
                    for finding in (*record.findings, *record.changes):
                        if kind := _kind(finding, pinned):
                            seen.setdefault(kind, spent)
    return seen


def _kind(finding: Finding, pinned: Judge | None) -> str | None:
    if pinned is None:
        return finding.change
    is_old = same_outcome(pinned.outcome(finding.case, finding.target), finding.observed)
    return "new" if finding.is_new() and not is_old else None


@click.command(context_settings={"show_default": True})
@click.argument("ids", nargs=-1)
@click.option("--seed", default=1)
@click.option("--no-base", is_flag=True, help="Run the small edits without --against.")
def main(ids: tuple[str, ...], seed: int, no_base: bool) -> None:
    """Each run has one worker, and ends once it has a report or has spent 60 CPU seconds."""
    faults = [*small_edits(), *all_faults()]
    crates = plant(faults, say)
    bridge(select(str(crates)), say)
    if no_base:
        faults = [edit for edit in small_edits() if not edit.is_of_tolerance]
    with Engines(prepare(progress=say)) as pinned:
        for fault in (fault for fault in faults if not ids or fault.id in ids):
            flags = [f"--dynamo={crates}", f"--family={fault.family}", f"--seed={seed}"]
            enough = {"broken", "changed"} if fault.is_of_tolerance else {"broken", "new"}
            seen = first_reports(flags, fault, enough, Judge(pinned) if no_base else None)
            kind = next((kind for kind in ("broken", "new", "changed") if kind in seen), None)
            word = f"{kind} after {seen[kind]:.0f} s" if kind else "missed"
            print(f"{fault.id}: {word}", flush=True)


if __name__ == "__main__":
    main()
