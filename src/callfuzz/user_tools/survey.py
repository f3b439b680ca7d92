"""All that a run on tools has found."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from callfuzz import records
from callfuzz.errors import UsageError, choose, located, required
from callfuzz.exact_json import JsonObject
from callfuzz.runner.record import Record
from callfuzz.targets.registry import ENGINE_OF
from callfuzz.targets.servers.engine import ServerEngine
from callfuzz.user_tools.baseline import Baseline, Changes, compare, key_of
from callfuzz.user_tools.causes import CAUSES
from callfuzz.user_tools.fixing.rewrites import FLATTEN_ROOT, REWRITES, SUMMARIES
from callfuzz.user_tools.fixing.second_pass import Fix
from callfuzz.user_tools.models.deployment import Deployment
from callfuzz.user_tools.modes import MODES, in_mode
from callfuzz.user_tools.probes.fixed import Skip
from callfuzz.user_tools.problems import Problem
from callfuzz.user_tools.reading.own_tool import OwnTool
from callfuzz.user_tools.remedies import Remedies, in_words
from callfuzz.user_tools.tasks import Coverage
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
    deployment: Deployment | None = None
    fix_to: str | None = None
    # The new findings of the fuzzing runs that were merged with it, by signature.
    fuzzed: list[str] = field(default_factory=list)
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
                survey.add(row)
            for tool, fix in survey.fixes.items():
                for change in fix.changes:
                    known = REWRITES if change.argument is not None else [FLATTEN_ROOT]
                    with located(tool):
                        choose("rewrite", change.rewrite, known)
            choose("mode", survey.mode, MODES)
            choose("level", survey.fail_on, FAILING)
        # An older run's tools do not name their mode.
        survey.tools = {label: in_mode(own, survey.mode) for label, own in survey.tools.items()}
        return survey

    def state(self) -> JsonObject:
        kept = {k: v for k, v in vars(self).items() if k not in ("record", "_rows")}
        rows = [vars(row) | {"worst": list(row.worst.values())} for row in self.rows]
        return dict(records.write(kept | {"rows": rows}))

    @classmethod
    def merged(cls, parts: Sequence[Record], record: Record) -> Self:
        """Of the runs that were merged into the record."""
        survey, *others = (cls.of(part) for part in parts if part.source)
        survey.record, survey.save_baseline = record, None
        fuzzed = (finding for part in parts if not part.source for finding in part.findings)
        survey.fuzzed += [finding.signature() for finding in fuzzed if finding.is_new()]
        for other in others:
            if other.mode != survey.mode:
                raise UsageError("these runs differ in --schema-mode, so they cannot be merged")
            survey.tools |= other.tools
            survey.fuzzed += other.fuzzed
            survey.coverage |= other.coverage
            survey.remedies = survey.remedies.merged(other.remedies)
            for row in other.rows:
                survey.add(row)
        record.source = survey.state()
        return survey

    def add(self, found: Row) -> None:
        of_tool = self._rows.setdefault(found.tool, {})
        row = of_tool.setdefault((found.family, found.target), found)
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
        return int(bool(self.failing() or self.fuzzed))

    def is_whole(self) -> bool:
        return self.record.finished and self.exit_code() < 2

    @property
    def fixed_in(self) -> str | None:
        """Where the fixed tools are written, if they are."""
        return self.fix_to if self.is_whole() else None

    def failing(self) -> set[str]:
        """The tools for which the run exits 1."""
        return {row.tool for row, p in self.reported() if verdict_of(p) in FAILING[self.fail_on]}

    @property
    def fixes(self) -> dict[str, Fix]:
        return {t: c.fix for t in self.tools if (c := self.coverage.get(t)) and c.fix}

    def cure(self, row: Row, problem: Problem) -> str:
        """The changes to its schema that were shown to cure the problem, if any."""
        fix = (coverage := self.coverage.get(row.tool)) and coverage.fix
        if not fix or problem.drawn or key_of(row, problem) not in fix.cured:
            return ""
        key = problem.argument
        bearing = (c for c in fix.changes if key is None or c.argument in (key, None))
        return ", and ".join(dict.fromkeys(SUMMARIES[change.rewrite] for change in bearing))

    def remedy(self, row: Row, problem: Problem) -> str:
        return in_words(self.remedies.of(row, problem), self.cure(row, problem))

    def argument_counts(self) -> dict[str, int]:
        total = skipped = 0
        for tool in self.coverage.values():
            named = {skip.argument for skip in tool.skipped}
            total += len(tool.arguments)
            skipped += len(tool.arguments if None in named else named.intersection(tool.arguments))
        return {"total": total, "tried": total - skipped, "skipped": skipped}

    def launch(self) -> dict[str, str]:
        """By server and family, the settings that its verdicts assume."""
        found = {}
        for family, target in dict.fromkeys((row.family, row.target) for row in self.rows):
            if isinstance(server := ENGINE_OF.get(target), ServerEngine):
                variables = (f"{name}={value}" for name, value in server.variables.items())
                found[f"{family}/{server.name}"] = " ".join(
                    [*variables, server.launch_flags(family)]
                )
        return found
