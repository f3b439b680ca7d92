"""A finding: one case on which one target breaks one property."""

import hashlib
import re
from dataclasses import dataclass, field
from typing import Literal, Self, TypeAlias

from callfuzz import records
from callfuzz.case import Case
from callfuzz.errors import UsageError, expect, located, optional, required
from callfuzz.exact_json import Json, JsonObject
from callfuzz.properties import DIVERGENCE, rank
from callfuzz.result import Acceptance, Outcome, outcome_from_json

FORMAT = 1
UNCONSTRAINED = "unconstrained"
SPLIT_TOKEN = "split-token"
DELIBERATE = "deliberate"

Change: TypeAlias = Literal["broken", "changed", "fixed", "there-before"]


@dataclass(frozen=True)
class Finding:
    target: str
    property: str
    # What in the case brings the fault about, such as `edge-whitespace`.
    cause: str
    # The kind of wrong result, such as `lost-call`.
    symptom: str
    summary: str
    case: Case
    expected: Outcome
    observed: Outcome
    shrunk: bool = True
    # The corpus entry that explains it.
    fault: str | None = None
    admitted_by: tuple[str, ...] = ()
    # What every target returns for the case, and the engine behind each.
    results: dict[str, Outcome] = field(default_factory=dict)
    engines: dict[str, str] = field(default_factory=dict)
    labels: tuple[str, ...] = ()
    note: str = ""
    nearest_passing: Case | None = None
    seconds: float | None = None
    # Under `--against`: how the result stands to the base's, and the base's result.
    change: Change | None = None
    base: Outcome | None = None
    # The changed lines of source that the case runs, and those that it may run.
    changed_lines: tuple[str, ...] = ()
    candidate_lines: tuple[str, ...] = ()
    # Of a fault that has no shipped measurement: the share of everyday cases that it spoils, and
    # the most harmful case of the population that has it.
    reach: float | None = None
    example: "Finding | None" = None
    # Of an example: its harm as measured, which for a grammar takes more than one result to tell.
    harm: str = ""

    def signature(self) -> str:
        return f"{self.case.family}/{self.target}/{self.property}/{self.cause}"

    def is_new(self) -> bool:
        """Whether it makes a run exit 1."""
        if self.change:
            return self.change == "broken" and SPLIT_TOKEN not in self.labels
        return not self.fault and self.property != DIVERGENCE and SPLIT_TOKEN not in self.labels

    def blames_target(self) -> bool:
        """False for a mere difference, which has no file of its own and is no fault to file."""
        return self.property != DIVERGENCE and self.change not in ("changed", "fixed")

    def file_name(self) -> str:
        """Unique to the signature and fault, and safe whatever those hold."""
        identity = f"{self.signature()} {self.fault or self.change}"
        digest = hashlib.sha256(identity.encode(errors="backslashreplace")).hexdigest()
        return f"{slug(self.signature())[:120]}-{digest[:6]}.json"

    def fault_key(self) -> tuple[str, bool, bool]:
        """The same for all findings of one fault. It starts with the fault's name."""
        return self.fault or self.cause, isinstance(self.expected, Acceptance), self.is_new()

    def order(self) -> tuple[bool, int, str, str]:
        return not self.is_new(), rank(self.property), self.cause, self.file_name()

    def to_json(self) -> JsonObject:
        passing = self.nearest_passing
        return {
            "format": FORMAT,
            "signature": self.signature(),
            "family": self.case.family,
            "target": self.target,
            "property": self.property,
            "symptom": self.symptom,
            "summary": self.summary,
            "note": self.note,
            "labels": list(self.labels),
            "fault": self.fault,
            "shrunk": self.shrunk,
            **({} if self.seconds is None else {"seconds": round(self.seconds, 2)}),
            "case": self.case.to_json(),
            "expected": self.expected.to_json(),
            "observed": self.observed.to_json(),
            "admitted_by": list(self.admitted_by),
            "results": {target: result.to_json() for target, result in self.results.items()},
            "engines": self.engines,
            "nearest_passing": passing and passing.to_json(),
            **(self._comparison(self.base) if self.base else {}),
            **({} if self.reach is None else {"reach": self.reach}),
            **({"harm": self.harm} if self.harm else {}),
            **({"example": self.example.to_json()} if self.example else {}),
        }

    def _comparison(self, base: Outcome) -> JsonObject:
        return {
            "change": self.change,
            "base": base.to_json(),
            "changed_lines": list(self.changed_lines),
            "candidate_lines": list(self.candidate_lines),
        }

    def to_change_json(self) -> JsonObject:
        """Of a difference that is not broken."""
        data = self.to_json() | {"kind": self.change, "head": self.observed.to_json()}
        kept = (
            *("kind", "family", "target", "signature", "summary", "shrunk"),
            *("case", "base", "head", "changed_lines", "candidate_lines"),
        )
        return {key: data[key] for key in kept}

    @classmethod
    def from_json(cls, data: Json) -> Self:
        data = expect(data, dict, "a finding")
        if "signature" not in data:
            raise UsageError("is not a finding; `callfuzz run` saves those in its run directory")
        records.check_format(data, FORMAT)
        with located("case"):
            case = Case.from_json(data.get("case"))
        passing, base = data.get("nearest_passing"), data.get("base")
        results = optional(data, "results", dict, {})
        return records.read(
            cls,
            {"symptom": "", "summary": "", "shrunk": False} | data,
            cause=required(data, "signature", str).split("/", 3)[-1],
            case=case,
            expected=outcome_from_json(required(data, "expected", dict)),
            observed=outcome_from_json(required(data, "observed", dict)),
            results={target: outcome_from_json(result) for target, result in results.items()},
            nearest_passing=Case.from_json(passing) if passing else None,
            base=outcome_from_json(base) if base else None,
            example=cls.from_json(data["example"]) if data.get("example") else None,
        )


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9_]+", "-", text.lower()).strip("-")
