"""The run directory: one JSON file per finding, and the state that `--resume` needs.

Only findings end in `.json`, so that `DIR/*.json` is exactly the findings.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from callfuzz import files, records
from callfuzz.errors import UsageError, expect, located, optional, required
from callfuzz.finding import Finding
from callfuzz.runner.plan import Plan
from callfuzz.runner.record import Record
from callfuzz.runner.tally import Tally

FORMAT = 1
STATE = "run.state"
_UNSHRUNK = ".unshrunk"


@dataclass
class DoneUnits:
    """Units finish nearly in order, so a mark and a few exceptions hold them in flat memory."""

    step: int = 1
    # Every unit of this shard below the mark is done.
    mark: int = 0
    beyond: set[int] = field(default_factory=set)

    def add(self, index: int) -> None:
        self.beyond.add(index)
        while self.mark in self.beyond:
            self.beyond.remove(self.mark)
            self.mark += self.step

    def __contains__(self, index: object) -> bool:
        return isinstance(index, int) and (index < self.mark or index in self.beyond)


class RunDirectory:
    def __init__(self, path: Path) -> None:
        self.path = path

    def has_run(self) -> bool:
        return (self.path / STATE).exists()

    def save_finding(self, finding: Finding) -> None:
        files.write_json(self.path / finding.file_name(), finding.to_json())

    def save_unshrunk(self, unit: int, finding: Finding | None) -> None:
        path = self.path / f"unit{unit}{_UNSHRUNK}"
        if finding:
            files.write_json(path, finding.to_json())
        else:
            path.unlink(missing_ok=True)

    def unshrunk(self) -> Iterator[tuple[int, Finding]]:
        """The failures that were being shrunk when their process ended, by unit."""
        for path in sorted(self.path.glob(f"unit*{_UNSHRUNK}")):
            if re.fullmatch(r"unit-?[0-9]+", path.stem):
                yield int(path.stem.removeprefix("unit")), read_finding(path)

    def save_state(self, record: Record, done: DoneUnits) -> None:
        state = {
            "format": FORMAT,
            "plan": records.write(record.plan),
            "engines": record.engines,
            "seconds": round(record.seconds, 3),
            "finished": record.finished,
            "done": {"below": done.mark, "also": sorted(done.beyond)},
            "tally": record.tally.to_json(),
            "fixed": sorted(record.fixed),
            "own_faults": record.own_faults,
            "explanations": record.explanations,
            "divergences": [
                divergence.to_json() for divergence in (*record.divergences, *record.changes)
            ],
            **({"source": record.source} if record.source else {}),
        }
        files.write_json(self.path / STATE, state)

    def load(self) -> tuple[Record, DoneUnits]:
        if not self.has_run():
            raise UsageError(f"{self.path} holds no run: it has no {STATE}")
        data = files.read_json(self.path / STATE)
        with located(self.path / STATE):
            state = expect(data, dict, "the state of a run")
            required(state, "format", int)
            records.check_format(state, FORMAT)
            plan = Plan.from_json(required(state, "plan", dict))
            tally = Tally.from_json(required(state, "tally", dict))
            record = records.read(Record, state, plan=plan, tally=tally, _by_file={})
            for own in record.own_faults:
                required(own, "problem", str)
            units = required(state, "done", dict)
            also = records.convert(set[int], units.get("also"), "done.also")
            done = DoneUnits(plan.shard[1], required(units, "below", int), also)
            for divergence in optional(state, "divergences", list, []):
                record.add(Finding.from_json(divergence))
        for path in finding_files(self.path):
            record.add(read_finding(path))
        return record, done

    def sweep(self) -> None:
        """Removes the drafts of writes that a kill cut short."""
        for draft in self.path.glob(".*.tmp"):
            draft.unlink(missing_ok=True)


def finding_files(folder: Path) -> list[Path]:
    """By the shape of their names, so that a report saved beside them is passed over."""
    return sorted(folder.glob("*-" + "[0-9a-f]" * 6 + ".json"))


def read_finding(path: Path) -> Finding:
    data = files.read_json(path)
    with located(files.label(path)):
        return Finding.from_json(data)
