"""The run directory: one JSON file per finding, and the state that `--resume` needs.

Only findings end in `.json`, so that `DIR/*.json` is exactly the findings.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from callfuzz import files, records
from callfuzz.errors import UsageError, expect, located, optional, required
from callfuzz.exact_json import Json
from callfuzz.finding import Finding
from callfuzz.runner.plan import Plan
from callfuzz.runner.record import Record
from callfuzz.runner.tally import Tally

FORMAT = 1
STATE = "run.state"
_UNSHRUNK = ".unshrunk"
_REPORTS = ("report.html", "report.md", "junit.xml")


class RunDirectory:
    def __init__(self, path: Path) -> None:
        self.path = path
        # The state that was loaded, if any.
        self._read: Json = None

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Holds the directory against other runs. Raises if one came since it was read."""
        with files.locked(self.path, wait=False):
            if self._read is None:
                self.check_free()
            elif files.read_json(self.path / STATE) != self._read:
                raise UsageError(f"another run has carried on in {self.path} meanwhile; try again")
            files.remove_drafts(self.path)
            yield

    def begin(self, plan: Plan) -> Record:
        self.check_free()
        return Record(plan)

    def check_free(self) -> None:
        if self.has_run() or finding_files(self.path):
            raise UsageError(
                f"{self.path} holds a run already. Add --resume to carry it on, or choose "
                "another --out."
            )
        for path in (self.path / name for name in _REPORTS):
            if path.is_file() and path.stat().st_size and not _is_our_report(path):
                raise UsageError(
                    f"{path} is not callfuzz's, and would be replaced; choose another --out"
                )

    def has_run(self) -> bool:
        return (self.path / STATE).exists()

    def save_finding(self, finding: Finding) -> None:
        files.write_json(self.path / finding.file_name(), finding.to_json())

    def remove_finding(self, finding: Finding) -> None:
        (self.path / finding.file_name()).unlink(missing_ok=True)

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

    def save_state(self, record: Record) -> None:
        state = {
            "format": FORMAT,
            "plan": records.write(record.plan),
            "engines": record.engines,
            "seconds": round(record.seconds, 3),
            "finished": record.finished,
            "done": {"below": record.done.below, "also": sorted(record.done.also)},
            "tally": record.tally.to_json(),
            "fixed": sorted(record.fixed),
            "own_faults": record.own_faults,
            "explanations": record.explanations,
            "planned": record.planned,
            "unidentified": [failure.to_json() for failure in record.unidentified],
            "divergences": [
                divergence.to_json() for divergence in (*record.divergences, *record.changes)
            ],
            **({"source": record.source} if record.source else {}),
        }
        files.write_json(self.path / STATE, state)

    def load(self) -> Record:
        if not self.has_run():
            raise UsageError(f"{self.path} holds no run: it has no {STATE}")
        self._read = data = files.read_json(self.path / STATE)
        with located(self.path / STATE):
            state = expect(data, dict, "the state of a run")
            required(state, "format", int)
            records.check_format(state, FORMAT)
            required(state, "done", dict)
            plan = Plan.from_json(required(state, "plan", dict))
            tally = Tally.from_json(required(state, "tally", dict))
            failures = [Finding.from_json(f) for f in optional(state, "unidentified", list, [])]
            given = {"plan": plan, "tally": tally, "unidentified": failures}
            record = records.read(Record, state, **given, _by_file={})
            for own in record.own_faults:
                required(own, "problem", str)
            for divergence in optional(state, "divergences", list, []):
                record.add(Finding.from_json(divergence))
        for path in finding_files(self.path):
            record.add(read_finding(path))
        if not plan.cases:  # Otherwise their units are not done, and will meet them again.
            record.unidentified += [f for _, f in self.unshrunk() if f not in record.unidentified]
        return record


def _is_our_report(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(re.search(rb'callfuzz</title>|^## callfuzz|name="callfuzz"', file.read(2000)))


def finding_files(folder: Path) -> list[Path]:
    """By the shape of their names, so that a report saved beside them is passed over."""
    return sorted(folder.glob("*-" + "[0-9a-f]" * 6 + ".json"))


def read_finding(path: Path) -> Finding:
    data = files.read_json(path)
    with located(files.label(path)):
        return Finding.from_json(data)
