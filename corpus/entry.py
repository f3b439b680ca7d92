"""One corpus file: one fault, or one requirement of a conformance suite."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from callfuzz import records
from callfuzz.case import Case
from callfuzz.corpus.pattern import Pattern, Place
from callfuzz.errors import UsageError, choose, expect, located, optional, required
from callfuzz.exact_json import Json, JsonObject
from callfuzz.result import Outcome, Result, outcome_from_json, result_from_json

FORMAT = 2
SHIPPED = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Pin:
    """What one target returned for one case."""

    version: str
    result: Outcome
    is_open: bool = True
    # Here and below: the keys that a user has added, which are written back as they were.
    extra: JsonObject = field(default_factory=dict)

    def to_json(self) -> JsonObject:
        status = "open" if self.is_open else "fixed"
        return {
            "status": status,
            "version": self.version,
            "result": _briefly(self.result),
        } | self.extra

    @classmethod
    def from_json(cls, data: Json) -> Self:
        data = expect(data, dict, "a pin")
        status = choose("status", required(data, "status", str), ("open", "fixed"))
        result = outcome_from_json(required(data, "result", dict))
        extra = _besides(data, "status", "version", "result")
        return cls(optional(data, "version", str, ""), result, status == "open", extra)


@dataclass(frozen=True)
class SavedCase:
    case: Case
    # What a parser must return, and whether a grammar must accept. A round trip has both.
    result: Result | None = None
    accepts: bool | None = None
    pins: dict[str, Pin] = field(default_factory=dict)
    # The result is right but takes superlinear time, which replay never measures.
    slow: bool = False
    extra: JsonObject = field(default_factory=dict)

    def to_json(self) -> JsonObject:
        accepts = {} if self.accepts is None else {"accepts": self.accepts}
        return {
            "case": self.case.to_json(briefly=True),
            "expected": accepts | (_briefly(self.result) if self.result else {}),
            **({"slow": True} if self.slow else {}),
            "pins": {target: pin.to_json() for target, pin in sorted(self.pins.items())},
            **self.extra,
        }

    @classmethod
    def from_json(cls, data: Json) -> Self:
        data = expect(data, dict, "a saved case")
        expected = required(data, "expected", dict)
        with located("expected"):
            result = result_from_json(expected) if "calls" in expected else None
            accepts = required(expected, "accepts", bool) if "accepts" in expected else None
            if result is None and accepts is None:
                raise UsageError('needs "calls" for parsers or "accepts" for grammars')
        pins = {}
        for target, pin in optional(data, "pins", dict, {}).items():
            with located(f"pins.{target}"):
                pins[target] = Pin.from_json(pin)
        case = Case.from_json(required(data, "case", dict))
        extra = _besides(data, "case", "expected", "slow", "pins")
        return cls(case, result, accepts, pins, optional(data, "slow", bool, False), extra)


@dataclass(frozen=True)
class Entry:
    id: str
    summary: str
    cases: tuple[SavedCase, ...]
    # The engine's makers document the behaviour, or it follows from their design.
    deliberate: bool = False
    # Where they say so.
    citation: str = ""
    # The fault in one line and in a user's words.
    title: str = ""
    # The ids of entries that were merged into this one.
    aliases: tuple[str, ...] = ()
    # Whether a client of the real server sees it, and under which setting.
    served: str = ""
    # The addresses of public reports. None if nobody has looked.
    upstream: tuple[str, ...] | None = None
    # The conformance suite that this is a requirement of. Empty for a fault.
    suite: str = ""
    patterns: tuple[Pattern, ...] = ()
    path: Path | None = field(default=None, compare=False)
    extra: JsonObject = field(default_factory=dict)

    @cached_property
    def is_shipped(self) -> bool:
        return bool(self.path and self.path.resolve().is_relative_to(SHIPPED))

    def is_named(self, name: str) -> bool:
        return name.lower() in map(str.lower, (self.id, *self.aliases))

    def pinned_on(self, *, is_open: bool) -> set[Place]:
        pins = ((s.case.family, t, pin) for s in self.cases for t, pin in s.pins.items())
        return {(family, target) for family, target, pin in pins if pin.is_open == is_open}

    def open_patterns(self) -> list[Pattern]:
        """Each without the places where every pin says that the fault is fixed."""
        fixed = self.pinned_on(is_open=False) - self.pinned_on(is_open=True)
        return [replace(p, places=p.places - fixed) for p in self.patterns if p.places - fixed]

    def open_on(self) -> set[Place]:
        """Each family and target on which the fault is open."""
        return self.pinned_on(is_open=True).union(*(p.places for p in self.open_patterns()))

    def to_json(self) -> JsonObject:
        said = {
            "deliberate": self.deliberate,
            "citation": self.citation,
            "aliases": list(self.aliases),
            "served": self.served,
            "suite": self.suite,
        }
        patterns = [p.to_json([saved.case for saved in self.cases]) for p in self.patterns]
        return {
            "format": FORMAT,
            "id": self.id,
            **({"title": self.title} if self.title else {}),
            "summary": self.summary,
            **{key: value for key, value in said.items() if value},
            **({} if self.upstream is None else {"upstream": list(self.upstream)}),
            **self.extra,
            "cases": [case.to_json() for case in self.cases],
            **({"patterns": patterns} if patterns else {}),
        }

    @classmethod
    def from_json(cls, data: Json, path: Path | None = None) -> Self:
        data = expect(data, dict, "a corpus file")
        if "signature" in data:
            raise UsageError("is a finding, not a corpus file; file it with `callfuzz promote`")
        required(data, "format", int)
        records.check_format(data, FORMAT, oldest=1)
        cases = []
        for index, item in enumerate(required(data, "cases", list)):
            with located(f"cases[{index}]"):
                cases.append(SavedCase.from_json(item))
        if not cases:
            raise UsageError('"cases" is empty')
        patterns = []
        for index, item in enumerate(optional(data, "patterns", list, [])):
            with located(f"patterns[{index}]"):
                patterns.append(Pattern.from_json(item, [saved.case for saved in cases]))
        extra = _besides(
            data,
            "format",
            *(name for name in cls.__dataclass_fields__ if name not in ("path", "extra")),
        )
        summary = optional(data, "summary", str, "")
        parts = {"cases": tuple(cases), "patterns": tuple(patterns)}
        return records.read(cls, data, summary=summary, path=path, extra=extra, **parts)


def _briefly(outcome: Outcome) -> JsonObject:
    data = outcome.to_json()
    return _besides(data, *(key for key in ("reasoning", "content") if data.get(key) == ""))


def _besides(data: JsonObject, *known: str) -> JsonObject:
    return {key: value for key, value in data.items() if key not in known}
