"""Run directories merged into one, with each run counted once however often it is given."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from callfuzz import files
from callfuzz.errors import UsageError, located
from callfuzz.formats import family_named
from callfuzz.reports.grouping import grouped
from callfuzz.runner.directory import STATE, RunDirectory, finding_files, read_finding
from callfuzz.runner.record import Record

# Marks a merged directory, and lists the digests of the states that went into it.
PARTS = "merged.runs"


@dataclass(frozen=True)
class Run:
    path: Path
    record: Record
    # What tells it from other runs. A copy has the same parts, and a merge those of its sources.
    parts: frozenset[str]


def load_runs(paths: Sequence[Path], out: Path | None = None) -> list[Run]:
    """The runs at or below the paths. An earlier merge in `out` counts only if it is named."""
    folders = {folder.resolve(): folder for path in paths for folder in _folders(path)}
    if out and (out / PARTS).exists() and len(folders) > 1:
        named = {path.resolve() for path in paths}
        folders = {real: f for real, f in folders.items() if real != out.resolve() or real in named}
    runs: list[Run] = []
    for run in sorted(map(_load, folders.values()), key=_place):
        if not run.parts <= {part for taken in runs for part in taken.parts}:
            runs.append(run)
    return runs


def missing_shards(runs: Sequence[Run]) -> list[str]:
    """As `I/N`. A merged directory no longer says which shards it holds."""
    if any(len(run.parts) > 1 for run in runs):
        return []
    present = grouped((shards, number) for number, shards in (r.record.plan.shard for r in runs))
    return [f"{i}/{n}" for n, seen in present.items() for i in range(1, n + 1) if i not in seen]


def save_merged(runs: Sequence[Run], record: Record, out: Path) -> None:
    """Replaces an earlier merge, and never a run."""
    if [run.path.resolve() for run in runs] == [out.resolve()]:
        return
    directory = RunDirectory(out)
    with files.locked(out, wait=False):
        if not (out / PARTS).exists():
            if directory.has_run() or finding_files(out):
                raise UsageError(f"{out} holds a run already; choose another --out")
            directory.check_free()
        parts = sorted({part for run in runs for part in run.parts})
        files.write_text(out / PARTS, "\n".join(parts) + "\n")
        for finding in record.findings:
            directory.save_finding(finding)
        for stale in set(finding_files(out)) - {out / f.file_name() for f in record.findings}:
            with suppress(UsageError):  # The user's own file may have a name of that shape.
                if read_finding(stale).file_name() == stale.name:
                    stale.unlink()
        directory.save_state(record)


def _folders(path: Path) -> list[Path]:
    if not path.is_dir():
        raise UsageError(f"{path} is not a folder; give the --out of `callfuzz run`")
    if not (states := sorted(path.rglob(STATE))):
        raise UsageError(f"{path} holds no run: there is no {STATE} in or below it")
    return [state.parent for state in states]


def _load(path: Path) -> Run:
    record = RunDirectory(path).load()
    with located(path):
        for finding in (*record.findings, *record.divergences):
            family_named(finding.case.family)
    if (path / PARTS).exists():
        return Run(path, record, frozenset(files.read_text(path / PARTS).split()))
    digest = hashlib.sha256(files.read_text(path / STATE).encode()).hexdigest()
    return Run(path, record, frozenset([digest]))


def _place(run: Run) -> tuple[int, tuple[int, int], int, list[str]]:
    """Merges come before their sources, and the order of the arguments changes nothing."""
    return -len(run.parts), run.record.plan.shard, run.record.plan.seed, sorted(run.parts)
