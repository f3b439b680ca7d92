"""The record of a run, or of several merged: all that a report is made from."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from callfuzz import exact_json, records
from callfuzz.exact_json import JsonObject
from callfuzz.finding import Finding
from callfuzz.properties import DIVERGENCE
from callfuzz.ranking.order import Scope, worst_first
from callfuzz.runner.plan import Plan
from callfuzz.runner.tally import Tally


@dataclass
class DoneUnits:
    """Units finish nearly in order, so a mark and a few exceptions hold them in flat memory."""

    # Every unit of this shard below the mark is done.
    below: int
    also: set[int]

    def add(self, index: int, shard: tuple[int, int]) -> None:
        number, shards = shard
        self.also.add(index)
        self.below = max(self.below, number - 1)
        while self.below in self.also:
            self.also.remove(self.below)
            self.below += shards

    def __contains__(self, index: object) -> bool:
        return isinstance(index, int) and (index < self.below or index in self.also)


@dataclass
class Record:
    plan: Plan
    # Versions, by engine.
    engines: dict[str, str] = field(default_factory=dict)
    tally: Tally = field(default_factory=Tally)
    # Of fuzzing, by the clock.
    seconds: float = 0.0
    finished: bool = False
    done: DoneUnits = field(default_factory=lambda: DoneUnits(0, set()))
    # Corpus pins that now pass, as (entry id, family, target).
    fixed: set[tuple[str, str, str]] = field(default_factory=set)
    # Faults in callfuzz itself, each with a `problem` and perhaps a `case`.
    own_faults: list[JsonObject] = field(default_factory=list)
    # The corpus's sentence on each known fault that was met, by id.
    explanations: dict[str, str] = field(default_factory=dict)
    # What a source of work other than fuzzing keeps. See `Source.state`.
    source: JsonObject | None = None
    # A few words on where the run stands, for the line of progress.
    status: str = ""
    # The targets that the run set out to fuzz, by family.
    planned: dict[str, list[str]] = field(default_factory=dict)
    # Failures that there was no time to tell from the known faults. `--resume` does that.
    unidentified: list[Finding] = field(default_factory=list)
    _by_file: dict[str, Finding] = field(default_factory=dict)

    def __contains__(self, finding: Finding) -> bool:
        return finding.file_name() in self._by_file

    def add(self, finding: Finding) -> Finding | None:
        """Keeps the smallest case and the first sight, whatever the order. Returns any change."""
        earlier = self._by_file.get(finding.file_name())
        if earlier:
            sights = [f.seconds for f in (earlier, finding) if f.seconds is not None]
            finding = replace(min(earlier, finding, key=_size), seconds=min(sights, default=None))
        self._by_file[finding.file_name()] = finding
        return None if finding == earlier else finding

    def revise(self, findings: Iterable[Finding]) -> None:
        """Puts each in the place of the one with its name."""
        for finding in findings:
            self._by_file[finding.file_name()] = finding

    def discard(self, finding: Finding) -> None:
        self._by_file.pop(finding.file_name(), None)

    def leave_unidentified(self, failure: Finding) -> None:
        if failure not in self.unidentified:
            self.unidentified.append(failure)

    @property
    def unreached(self) -> dict[str, list[str]]:
        """By family, the planned targets on which no case was judged."""
        missed = {
            family: [target for target in targets if not self.tally.judged[f"{family}/{target}"]]
            for family, targets in self.planned.items()
        }
        return {family: targets for family, targets in missed.items() if targets}

    @property
    def findings(self) -> list[Finding]:
        """New ones first, then the worst."""
        return worst_first([f for f in self._by_file.values() if f.blames_target()], self.scope)

    @cached_property
    def scope(self) -> Scope:
        return Scope(self.plan.families, self.plan.engines.targets)

    @property
    def divergences(self) -> list[Finding]:
        return sorted(
            (f for f in self._by_file.values() if f.property == DIVERGENCE), key=Finding.order
        )

    @property
    def changes(self) -> list[Finding]:
        """Under `--against`, what differs from the base and is not broken."""
        found = (f for f in self._by_file.values() if f.change in ("changed", "fixed"))
        return sorted(found, key=lambda finding: (finding.change, finding.order()))

    def exit_code(self) -> int:
        if self.own_faults:
            return 3
        if any(finding.is_new() for finding in self.findings):
            return 1
        if self.plan.fails_on_changed and any(f.change == "changed" for f in self.changes):
            return 1
        return 0 if self.tally.cases else 2

    def to_json(self) -> JsonObject:
        fixed = [
            dict(zip(("fault", "family", "target"), pin, strict=True)) for pin in sorted(self.fixed)
        ]
        return {
            "seed": self.plan.seed,
            "engines": self.engines,
            "seconds": round(self.seconds, 2),
            "finished": self.finished,
            **self.tally.to_json(),
            "fixed": fixed,
            "own_faults": self.own_faults,
            "unreached": self.unreached,
            "unidentified": [failure.to_json() for failure in self.unidentified],
            "findings": [finding.to_json() for finding in self.findings],
            "divergences": [divergence.to_json() for divergence in self.divergences],
            **(self._comparison() if self.plan.against else {}),
        }

    def _comparison(self) -> JsonObject:
        base = {"against": list(self.plan.against), **(records.write(self.plan.comparison) or {})}
        return {"base": base, "changes": [change.to_change_json() for change in self.changes]}


def merge(records: Iterable[Record]) -> Record:
    """Takes the runs to have been side by side, as the shards of one run are."""
    first, *others = records
    merged = Record(first.plan, finished=True)
    for record in (first, *others):
        merged.tally.add(record.tally)
        merged.seconds = max(merged.seconds, record.seconds)
        merged.finished &= record.finished
        merged.fixed |= record.fixed
        merged.explanations |= record.explanations
        merged.unidentified += record.unidentified
        for family, targets in record.planned.items():
            merged.planned[family] = list(dict.fromkeys(merged.planned.get(family, []) + targets))
        merged.own_faults += [f for f in record.own_faults if f not in merged.own_faults]
        for engine, version in record.engines.items():
            versions = {version, *filter(None, merged.engines.get(engine, "").split(" and "))}
            merged.engines[engine] = " and ".join(sorted(versions))
        for finding in record._by_file.values():
            merged.add(finding)
    return merged


def _size(finding: Finding) -> tuple[object, ...]:
    case = exact_json.dumps(finding.case.to_json())
    return not finding.shrunk, len(case), case, finding.symptom, finding.reach is None
