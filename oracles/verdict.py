"""The oracle's verdict on a case."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeAlias

from callfuzz import exact_json
from callfuzz.exact_json import JsonObject
from callfuzz.formats.family import NATIVE, Spelling
from callfuzz.result import Call, Result
from callfuzz.turn import Invocation, Turn
from callfuzz.validation import SchemaError

Status: TypeAlias = Literal["valid", "ambiguous", "truncated", "malformed"]


@dataclass(frozen=True, eq=False)
class Verdict:
    status: Status
    # Why it is not valid.
    reason: str
    # As far as it could be read, with finished calls only.
    turn: Turn
    # The text outside the markup: before the first block of calls, and after each.
    prose: tuple[str, ...]
    # The call in which reading stopped, with its finished arguments.
    open_call: Invocation | None = None
    # Arguments with more than one reading, as (call index, key).
    ambiguous_arguments: frozenset[tuple[int, str]] = frozenset()
    # Markup in prose leaves open what is a call at all.
    markup_in_prose: bool = False
    # Validating is slow and most cases never need it, so it waits for `errors`.
    validate: Callable[[], Iterable[tuple[int, SchemaError]]] = field(default=tuple, repr=False)
    # The spelling in which the writer gives this very text. None if there is none.
    spelling: Spelling | None = None

    @cached_property
    def errors(self) -> tuple[tuple[int, SchemaError], ...]:
        """By call index."""
        return tuple(self.validate())

    @property
    def is_whole(self) -> bool:
        return self.status in ("valid", "ambiguous")

    @property
    def is_past_a_limit(self) -> bool:
        """Whether reading stopped at a limit of the oracle's, and not at a rule of the format."""
        return self.status == "malformed" and "the limit of" in self.reason

    @property
    def is_native(self) -> bool:
        """Whether it is spelled as the model was trained to."""
        return self.spelling == NATIVE and not self.turn.epilogue

    def ambiguous_keys(self, call: int) -> set[str]:
        return {key for index, key in self.ambiguous_arguments if index == call}

    @cached_property
    def result(self) -> Result:
        calls = tuple(Call(call.name, exact_json.dumps(call.arguments)) for call in self.turn.calls)
        return Result(self.turn.reasoning or "", "".join(self.prose), calls)

    @property
    def schema_errors(self) -> list[str]:
        return [f"{self.turn.calls[index].name}: {error}" for index, error in self.errors]

    def to_json(self) -> JsonObject:
        return {
            "status": self.status,
            "reason": self.reason,
            "result": self.result.to_json(),
            "schema_errors": self.schema_errors,
        }
