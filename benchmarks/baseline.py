"""The fuzzer that a user would write in an afternoon, for callfuzz to be measured against.

It draws a small object schema, draws a value with hypothesis-jsonschema, writes one call, keeps
what XGrammar accepts, and compares each parser's result with the value. It uses callfuzz's
writers and engines, so that only the fuzzing differs.
"""

import json
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from string import ascii_lowercase
from typing import Any

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import seed as seeded
from hypothesis import strategies as st
from hypothesis_jsonschema import from_schema

from callfuzz import exact_json
from callfuzz.case import Case, Tool
from callfuzz.formats import family_named
from callfuzz.formats.family import Spelling
from callfuzz.result import Acceptance, Outcome, Result
from callfuzz.runner.pipeline import digest
from callfuzz.targets.dynamo.engine import DYNAMO_PARSERS
from callfuzz.targets.engines import Engines
from callfuzz.turn import Invocation, Turn

_SCALARS = ("string", "integer", "number", "boolean", "null")
_NAMES = st.text(ascii_lowercase, min_size=1, max_size=8)
_EXAMPLES_PER_TURN = 200


def _objects(members: st.SearchStrategy[Any]) -> st.SearchStrategy[Any]:
    return st.dictionaries(_NAMES, members, min_size=1, max_size=4).map(
        lambda properties: {
            "type": "object",
            "properties": properties,
            "required": list(properties),
            "additionalProperties": False,
        }
    )


@st.composite
def _members(draw: st.DrawFn, depth: int) -> Any:
    kind = draw(st.sampled_from([*_SCALARS, *(["array", "object"] if depth else [])]))
    if kind == "object":
        return draw(_objects(_members(depth - 1)))
    return {"type": kind, **({"items": draw(_members(depth - 1))} if kind == "array" else {})}


_SCHEMAS = _objects(_members(depth=2))
_DRAWS = _SCHEMAS.flatmap(lambda schema: st.tuples(st.just(schema), from_schema(schema)))


def _in_order(value: Any, schema: Any) -> Any:
    """XGrammar takes keys only in the schema's order."""
    if isinstance(value, dict):
        return {key: _in_order(value[key], inner) for key, inner in schema["properties"].items()}
    if isinstance(value, list):
        return [_in_order(item, schema["items"]) for item in value]
    return value


@dataclass(frozen=True)
class Attempt:
    case: Case
    value: dict[str, Any]
    # Of this process and the engines, from the start until this case was judged.
    cpu_seconds: float


class _OutOfTime(BaseException):
    """Not an `Exception`, which Hypothesis would take for a failing test."""


def case_of(family: str, schema: Any, value: dict[str, Any]) -> Case:
    call = Invocation("f", exact_json.loads(json.dumps(_in_order(value, schema))))
    text = family_named(family).write(Turn((call,)), Spelling(as_grammar=True))
    return Case(family, (Tool("f", schema),), (text,))


def complaint(value: dict[str, Any], outcome: Outcome) -> str | None:
    """How the result differs from the one call that was written."""
    if not isinstance(outcome, Result):
        return "error"
    if [call.name for call in outcome.calls] != ["f"]:
        return "calls"
    with suppress(ValueError):
        if json.loads(outcome.calls[0].arguments) == value:
            return None
    return "arguments"


class Baseline:
    def __init__(self, engines: Engines) -> None:
        self._engines = engines
        # Distinct in tools and text, as callfuzz counts its own.
        self.attempts: list[Attempt] = []
        self.complaints = 0
        self._seen: set[bytes] = set()
        self._own_start, self._engines_start = time.process_time(), engines.cpu_seconds()

    def engine_seconds(self) -> float:
        return self._engines.cpu_seconds() - self._engines_start

    def cpu_seconds(self) -> float:
        return time.process_time() - self._own_start + self.engine_seconds()

    def run(self, families: Sequence[str], seed: int, budget: float) -> None:
        """The families take turns until the CPU seconds are spent."""
        with suppress(_OutOfTime):
            for turn in count():
                self._fuzz(families[turn % len(families)], f"{seed}/{turn}", budget)

    def _fuzz(self, family: str, seed: str, budget: float) -> None:
        @seeded(seed)
        @settings(
            max_examples=_EXAMPLES_PER_TURN,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
            database=None,
            deadline=None,
        )
        @given(_DRAWS)
        def test(drawn: tuple[dict[str, Any], Any]) -> None:
            if self.cpu_seconds() > budget:
                raise _OutOfTime
            self._judge(family, *drawn)

        test()

    def _judge(self, family: str, schema: dict[str, Any], value: dict[str, Any]) -> None:
        case = case_of(family, schema, value)
        if self._engines.grammar("xgrammar").run([case]) != [Acceptance(True)]:
            return
        for target in self._engines.serving(family, DYNAMO_PARSERS):
            self.complaints += bool(complaint(value, self._engines.targets[target].run([case])[0]))
        if digest(case) not in self._seen:
            self._seen.add(digest(case))
            self.attempts.append(Attempt(case, value, self.cpu_seconds()))
