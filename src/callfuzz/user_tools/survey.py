"""All that a survey has found, and its JSON."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from callfuzz import records
from callfuzz.errors import UsageError, choose, located, required
from callfuzz.exact_json import JsonObject
from callfuzz.runner.record import Record
from callfuzz.user_tools.baseline import Baseline, Changes, compare
from callfuzz.user_tools.causes import CAUSES
from callfuzz.user_tools.modes import MODES
from callfuzz.user_tools.probes.fixed import Skip
from callfuzz.user_tools.problems import Problem
from callfuzz.user_tools.reading.own_tool import OwnTool
from callfuzz.user_tools.remedies import Remedies
from callfuzz.user_tools.tasks import Coverage, ToolResult
from callfuzz.user_tools.verdicts import FAILING, Row, Sighting, sightings, verdict_of


@dataclass
class Survey:
    """All but `record` is kept in the run's state, so that the run can be resumed and merged."""

    record: Record
    mode: str
    # By label.
    tools: dict[str, OwnTool]
    notes: tuple[str, ...] = ()
    fail_on: str = "broken"
    baseline: Baseline | None = None
    save_baseline: str | None = None
    # By tool.
    coverage: dict[str, Coverage] = field(default_factory=dict)
    # The seconds and cases that the fixed pass took. A budget starts there.
    fixed_pass_end: tuple[float, int] | None = None
    remedies: Remedies = field(default_factory=Remedies)
    grammar_targets: list[str] = field(default_factory=list)
    # By tool, then by family and target.
    _rows: dict[str, dict[tuple[str, str], Row]] = field(default_factory=dict)

    @classmethod
    def of(cls, record: Record) -> Self:
        state = record.source or {}
        with located("the run's tools"):
            seconds, cases = records.convert(tuple[Any, int], state.get("fixed_pass_end") or [0, 0])
            end = (records.convert(float, seconds), cases) if seconds else None
            survey = records.read(cls, state, record=record, fixed_pass_end=end, _rows={})
            for data in required(state, "rows", list):
                row = records.read(Row, data, "a row", worst={})
                problems = records.convert(list[Problem], data.get("worst"), "worst")
                if row.tool not in survey.tools or any(p.cause not in CAUSES for p in problems):
                    raise UsageError("a row names a tool or a cause that is not known")
                row.add(problems)
                survey.add(ToolResult(row.tool, [row]))
            choose("mode", survey.mode, MODES)
            choose("level", survey.fail_on, FAILING)
        return survey

    def state(self) -> JsonObject:
        kept = {k: v for k, v in vars(self).items() if k not in ("record", "_rows")}
        rows = [vars(row) | {"worst": list(row.worst.values())} for row in self.rows]
        return dict(records.write(kept | {"rows": rows}))

    @classmethod
    def merged(cls, parts: Sequence[Record], record: Record) -> Self:
        """Of the runs that were merged into the record."""
        survey, *others = map(cls.of, parts)
        survey.record, survey.save_baseline = record, None
        for other in others:
            if other.mode != survey.mode:
                raise UsageError("these runs differ in --schema-mode, so they cannot be merged")
            survey.tools |= other.tools
            survey.coverage |= other.coverage
            survey.remedies = survey.remedies.merged(other.remedies)
            for row in other.rows:
                survey.add(ToolResult(row.tool, [row]))
        record.source = survey.state()
        return survey

    def add(self, result: ToolResult) -> None:
        if result.coverage:
            self.coverage[result.tool] = result.coverage
        for found in result.rows:
            row = self._rows.setdefault(found.tool, {}).setdefault(
                (found.family, found.target), found
            )
            if row is not found:
                row.cases += found.cases
                row.add(found.worst.values())

    @property
    def rows(self) -> list[Row]:
        """In the order of the tools, whichever was done first."""
        return [row for tool in self.tools for row in self._rows.get(tool, {}).values()]

    @property
    def skipped(self) -> dict[str, list[Skip]]:
        return {tool: self.coverage[tool].skipped for tool in self.tools if tool in self.coverage}

    @property
    def changes(self) -> Changes | None:
        return compare(self.baseline, self.rows) if self.baseline else None

    def reported(self) -> list[Sighting]:
        """With a baseline, only what is new."""
        return changes.new if (changes := self.changes) else list(sightings(self.rows))

    def exit_code(self) -> int:
        if self.record.own_faults:
            return 3
        if all(row.verdict == "untried" for row in self.rows):
            return 2
        return int(any(verdict_of(p) in FAILING[self.fail_on] for _, p in self.reported()))

    def argument_counts(self) -> dict[str, int]:
        total = skipped = 0
        for tool in self.coverage.values():
            named = {skip.argument for skip in tool.skipped}
            total += len(tool.arguments)
            skipped += len(tool.arguments if None in named else named.intersection(tool.arguments))
        return {"total": total, "tried": total - skipped, "skipped": skipped}

    def to_json(self) -> JsonObject:
        found = list(sightings(self.rows))
        causes = dict.fromkeys(problem.cause for _, problem in found)
        return {
            **self.record.to_json(),
            "mode": self.mode,
            "arguments": self.argument_counts(),
            "tools": [self._row(row) for row in self.rows],
            "causes": {cause: CAUSES[cause].summary for cause in causes},
            "unsendable": [self._sighting(row, p) for row, p in found if p.about.unsendable],
            "skipped": [
                {"tool": tool, **asdict(skip)}
                for tool, skips in self.skipped.items()
                for skip in skips
            ],
            "notes": list(self.notes),
            "baseline": (changes := self.changes) and self._changes(changes),
        }

    def _row(self, row: Row) -> JsonObject:
        return {
            **_place(row),
            "destructive": self.tools[row.tool].destructive,
            "cases": row.cases,
            "verdict": row.verdict,
            **({"unsupported": row.unsupported} if row.unsupported and not row.cases else {}),
            "problems": [self._problem(row, problem) for problem in row.problems],
        }

    def _problem(self, row: Row, problem: Problem) -> JsonObject:
        return problem.to_json() | {"remedy": str(self.remedies.of(row, problem))}

    def _sighting(self, row: Row, problem: Problem) -> JsonObject:
        return _place(row) | self._problem(row, problem)

    def _changes(self, changes: Changes) -> JsonObject:
        return {
            "new": [self._sighting(*sighting) for sighting in changes.new],
            "fixed": [key._asdict() for key in changes.fixed],
            "unchanged": changes.unchanged,
        }


def _place(row: Row) -> JsonObject:
    return {"tool": row.tool, "family": row.family, "target": row.target}
