"""All that a survey has found, and its JSON."""

from dataclasses import asdict, dataclass, field

from callfuzz.exact_json import JsonObject
from callfuzz.runner.record import Record
from callfuzz.user_tools.baseline import Changes
from callfuzz.user_tools.causes import CAUSES
from callfuzz.user_tools.probes.fixed import Skip
from callfuzz.user_tools.problems import Problem
from callfuzz.user_tools.reading.shapes import OwnTool
from callfuzz.user_tools.remedies import Remedies
from callfuzz.user_tools.verdicts import FAILING, Row, Sighting, sightings, verdict_of


@dataclass
class Survey:
    record: Record
    mode: str
    # By label.
    tools: dict[str, OwnTool]
    notes: tuple[str, ...] = ()
    # By tool, family and target.
    rows: dict[tuple[str, str, str], Row] = field(default_factory=dict)
    # By tool.
    arguments: dict[str, list[str]] = field(default_factory=dict)
    skipped: dict[str, list[Skip]] = field(default_factory=dict)
    remedies: Remedies = field(default_factory=Remedies)
    grammar_targets: frozenset[str] = frozenset()
    changes: Changes | None = None

    def add(self, found: Row) -> None:
        row = self.rows.setdefault((found.tool, found.family, found.target), found)
        if row is not found:
            row.cases += found.cases
            row.add(found.worst.values())

    def reported(self) -> list[Sighting]:
        """With a baseline, only what is new."""
        return self.changes.new if self.changes else list(sightings(self.rows.values()))

    def fails(self, level: str) -> bool:
        return any(verdict_of(problem) in FAILING[level] for _, problem in self.reported())

    def argument_counts(self) -> dict[str, int]:
        total = skipped = 0
        for tool, arguments in self.arguments.items():
            named = {skip.argument for skip in self.skipped[tool]}
            total += len(arguments)
            skipped += len(arguments if None in named else named.intersection(arguments))
        return {"total": total, "tried": total - skipped, "skipped": skipped}

    def to_json(self) -> JsonObject:
        found = list(sightings(self.rows.values()))
        causes = dict.fromkeys(problem.cause for _, problem in found)
        return {
            **self.record.to_json(),
            "mode": self.mode,
            "arguments": self.argument_counts(),
            "tools": [self._row(row) for row in self.rows.values()],
            "causes": {cause: CAUSES[cause].summary for cause in causes},
            "unsendable": [self._sighting(row, p) for row, p in found if p.about.unsendable],
            "skipped": [
                {"tool": tool, **asdict(skip)}
                for tool, skips in self.skipped.items()
                for skip in skips
            ],
            "notes": list(self.notes),
            "baseline": self.changes and self._changes(self.changes),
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
