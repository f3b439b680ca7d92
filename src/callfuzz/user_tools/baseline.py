"""What has changed since an earlier survey, by tool, family, target, argument and cause."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from callfuzz import files, records
from callfuzz.errors import UsageError, located
from callfuzz.exact_json import JsonObject
from callfuzz.user_tools.problems import Problem
from callfuzz.user_tools.verdicts import Row, Sighting

FORMAT = 1


class Key(NamedTuple):
    tool: str
    family: str
    target: str
    argument: str | None
    cause: str


@dataclass(frozen=True)
class _Problem:
    cause: str
    everyday: bool
    argument: str | None = None
    # Only a drawn value showed it, so that missing it once proves nothing.
    drawn: bool = False


@dataclass(frozen=True)
class _Row:
    tool: str
    family: str
    target: str
    problems: list[_Problem]


@dataclass(frozen=True)
class Baseline:
    mode: str
    tools: list[_Row]


@dataclass(frozen=True)
class Changes:
    # Not in the baseline, or there with a hostile value only and now with an everyday one.
    new: list[Sighting]
    fixed: list[Key]
    unchanged: int


def key_of(row: Row | _Row, problem: Problem | _Problem) -> Key:
    return Key(row.tool, row.family, row.target, problem.argument, problem.cause)


def compare(baseline: Baseline, rows: Sequence[Row]) -> Changes:
    before = {key_of(row, p): p for row in baseline.tools for p in row.problems}
    now = {key_of(row, p): (row, p) for row in rows for p in row.problems}
    new = [
        (row, problem)
        for key, (row, problem) in now.items()
        if key not in before or problem.everyday > before[key].everyday
    ]
    judged = {(row.tool, row.family, row.target) for row in rows if row.cases}
    gone = (key for key, problem in before.items() if key not in now and not problem.drawn)
    return Changes(new, [key for key in gone if key[:3] in judged], len(now) - len(new))


def write_baseline(path: Path, mode: str, rows: Iterable[Row]) -> None:
    """The run's JSON, less all that would make a needless diff."""
    listed = [
        {"tool": row.tool, "family": row.family, "target": row.target, "problems": _problems(row)}
        for row in sorted(rows, key=lambda row: (row.tool, row.family, row.target))
        if row.problems
    ]
    files.write_json(path, {"format": FORMAT, "mode": mode, "tools": listed})


def _problems(row: Row) -> list[JsonObject]:
    return [
        {"argument": p.argument, "cause": p.cause, "everyday": p.everyday}
        | ({"drawn": True} if p.drawn else {})
        for p in sorted(row.problems, key=lambda p: (p.argument or "", p.cause))
    ]


def read_baseline(path: Path) -> Baseline:
    if not path.exists():
        raise UsageError(f"--baseline: {path} does not exist; --save-baseline {path} makes it")
    data = files.read_json(path)
    with located(path):
        if not isinstance(data, dict) or not {"mode", "tools"} <= data.keys():
            raise UsageError("is neither a saved baseline nor the JSON of `run --tools`")
        records.check_format(data, FORMAT)
        return records.read(Baseline, data)
