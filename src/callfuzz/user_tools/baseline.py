"""What has changed since an earlier survey, by tool, family, target, argument and cause."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from callfuzz import files
from callfuzz.errors import UsageError, expect, located, optional, required
from callfuzz.exact_json import JsonObject
from callfuzz.user_tools.verdicts import Row, Sighting

FORMAT = 1


class Key(NamedTuple):
    tool: str
    family: str
    target: str
    argument: str | None
    cause: str


@dataclass(frozen=True)
class Baseline:
    mode: str
    # Whether each was seen with an everyday value.
    everyday: dict[Key, bool]
    # Only a drawn value showed these, so that missing them once proves nothing.
    drawn: frozenset[Key]


@dataclass(frozen=True)
class Changes:
    # Not in the baseline, or there with a hostile value only and now with an everyday one.
    new: list[Sighting]
    fixed: list[Key]
    unchanged: int


def key_of(row: Row, argument: str | None, cause: str) -> Key:
    return Key(row.tool, row.family, row.target, argument, cause)


def compare(baseline: Baseline, rows: Sequence[Row]) -> Changes:
    now = {key_of(r, p.argument, p.cause): (r, p) for r in rows for p in r.problems}
    new = [
        (row, problem)
        for key, (row, problem) in now.items()
        if key not in baseline.everyday or problem.everyday > baseline.everyday[key]
    ]
    judged = {(row.tool, row.family, row.target) for row in rows if row.cases}
    gone = (key for key in baseline.everyday if key not in now and key not in baseline.drawn)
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
    everyday, drawn = {}, set()
    with located(path):
        if not isinstance(data, dict) or not {"mode", "tools"} <= data.keys():
            raise UsageError("is neither a saved baseline nor the JSON of `run --tools`")
        if data.get("format", FORMAT) != FORMAT:
            raise UsageError(f"has format {data['format']}; upgrade callfuzz to read it")
        for index, row in enumerate(required(data, "tools", list)):
            with located(f"tools[{index}]"):
                row = expect(row, dict, "a row")
                tool, family, target = (required(row, name, str) for name in Key._fields[:3])
                for problem in required(row, "problems", list):
                    problem = expect(problem, dict, "each problem")
                    argument = problem.get("argument")
                    argument = None if argument is None else expect(argument, str, '"argument"')
                    key = Key(tool, family, target, argument, required(problem, "cause", str))
                    everyday[key] = required(problem, "everyday", bool)
                    if optional(problem, "drawn", bool, False):
                        drawn.add(key)
        return Baseline(required(data, "mode", str), everyday, frozenset(drawn))
