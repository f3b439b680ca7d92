"""A finding: one case on which one target breaks one property."""

import hashlib
import re
from dataclasses import dataclass, field
from typing import Self

from callfuzz.case import Case
from callfuzz.errors import UsageError, expect, located, optional, required
from callfuzz.exact_json import Json, JsonObject
from callfuzz.result import Outcome, outcome_from_json

FORMAT = 1
DIVERGENCE = "divergence"
# Most harmful first: a wrong call, then a lost call or a crash, then prose, then the grammars.
PROPERTIES = (
    *("arguments", "calls", "no-crash", "recovery", "chunking", "deltas", "reasoning", "content"),
    *("growth", "sound", "complete", "compiles", "can-end", DIVERGENCE),
)

UNCONSTRAINED = "unconstrained"
SPLIT_TOKEN = "split-token"
DELIBERATE = "deliberate"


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

    def signature(self) -> str:
        return f"{self.case.family}/{self.target}/{self.property}/{self.cause}"

    def is_new(self) -> bool:
        """Whether it makes a run exit 1."""
        return not self.fault and self.property != DIVERGENCE and SPLIT_TOKEN not in self.labels

    def file_name(self) -> str:
        """Unique to the signature and fault, and safe whatever those hold."""
        digest = hashlib.sha256(f"{self.signature()} {self.fault}".encode()).hexdigest()
        return f"{slug(self.signature())[:120]}-{digest[:6]}.json"

    def order(self) -> tuple[bool, int, str, str]:
        rank = PROPERTIES.index(self.property) if self.property in PROPERTIES else 0
        return not self.is_new(), rank, self.cause, self.file_name()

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
        }

    @classmethod
    def from_json(cls, data: Json) -> Self:
        data = expect(data, dict, "a finding")
        if "signature" not in data:
            raise UsageError("is not a finding; `callfuzz run` saves those in its run directory")
        if data.get("format", FORMAT) != FORMAT:
            raise UsageError(f"has format {data['format']}; upgrade callfuzz to read it")
        with located("case"):
            case = Case.from_json(data.get("case"))
        passing, seconds = data.get("nearest_passing"), data.get("seconds")
        results = optional(data, "results", dict, {})
        return cls(
            target=required(data, "target", str),
            property=required(data, "property", str),
            cause=required(data, "signature", str).split("/", 3)[-1],
            symptom=optional(data, "symptom", str, ""),
            summary=optional(data, "summary", str, ""),
            case=case,
            expected=outcome_from_json(required(data, "expected", dict)),
            observed=outcome_from_json(required(data, "observed", dict)),
            shrunk=optional(data, "shrunk", bool, False),
            fault=optional(data, "fault", str, "") or None,
            admitted_by=tuple(map(str, optional(data, "admitted_by", list, []))),
            results={target: outcome_from_json(result) for target, result in results.items()},
            engines={k: str(v) for k, v in optional(data, "engines", dict, {}).items()},
            labels=tuple(map(str, optional(data, "labels", list, []))),
            note=optional(data, "note", str, ""),
            nearest_passing=Case.from_json(passing) if passing else None,
            seconds=None if seconds is None or isinstance(seconds, str) else float(seconds),
        )


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9_]+", "-", text.lower()).strip("-")
