"""The oracle's verdict on a case."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, TypeAlias

from callfuzz import exact_json
from callfuzz.case import Case
from callfuzz.exact_json import JsonObject
from callfuzz.formats.family import NATIVE, Spelling
from callfuzz.result import Call, Result
from callfuzz.turn import Invocation, Turn
from callfuzz.validation import SchemaError

Status: TypeAlias = Literal["valid", "ambiguous", "truncated", "malformed"]


@dataclass(frozen=True)
class Meant:
    """What a model plainly meant by text that strays from its format, or that quotes markup."""

    # The property that judges it: `drift` or `quoting`.
    property: str
    # What the model did, such as `missing-invoke-closer`.
    kind: str
    # The same turn with none of that, and its verdict.
    plain: Case
    verdict: "Verdict"
    # By the word that stands for it in the plain text, each quote.
    quotes: Mapping[str, "Quote"] = field(default_factory=dict)

    def restored(self, prose: str) -> str:
        for word, quote in self.quotes.items():
            prose = prose.replace(word, quote.text)
        return prose


@dataclass(frozen=True)
class Quote:
    text: str
    # It holds more than one marker, so a parser may fairly take it for a call.
    is_example: bool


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
    # The arguments of which the reading leaves out a part that a parser may have acted on, and why.
    hiding_arguments: Mapping[tuple[int, str], str] = field(default_factory=dict)
    # Validating is slow and most cases never need it, so it waits for `errors`.
    validate: Callable[[], Iterable[tuple[int, SchemaError]]] = field(default=tuple, repr=False)
    # So do the searches for its `spelling`, and for what the model `meant`.
    respell: Callable[[], Spelling | None] = field(default=lambda: None, repr=False)
    interpret: Callable[[], Meant | None] = field(default=lambda: None, repr=False)

    @cached_property
    def spelling(self) -> Spelling | None:
        """That in which the writer gives this very text. None if there is none."""
        return self.respell()

    @cached_property
    def meant(self) -> Meant | None:
        return self.interpret()

    @cached_property
    def unsearched(self) -> "Verdict":
        """The same, with no word on what was meant."""
        return replace(self, interpret=lambda: None)

    @cached_property
    def errors(self) -> tuple[tuple[int, SchemaError], ...]:
        """By call index."""
        return tuple(self.validate())

    @property
    def hidden_text(self) -> str:
        """Why the reading leaves out part of the text, if it does."""
        return min(self.hiding_arguments.values(), default="")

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

    @property
    def calls_seen(self) -> tuple[Invocation, ...]:
        """Those that were meant, or else the finished ones and the one that reading stopped in."""
        if self.meant:
            return self.meant.verdict.turn.calls
        return (*self.turn.calls, *filter(None, [self.open_call]))

    def ambiguous_keys(self, call: int) -> set[str]:
        return {key for index, key in self.ambiguous_arguments if index == call}

    @cached_property
    def result(self) -> Result:
        """The best result: what the model meant, as far as that is plain."""
        if not (meant := self.meant):
            return self.literal
        plain = meant.verdict.literal
        return Result(meant.restored(plain.reasoning), meant.restored(plain.content), plain.calls)

    @cached_property
    def literal(self) -> Result:
        """What the text says by the format's rules alone."""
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
            **({self.meant.property: self.meant.kind} if self.meant else {}),
        }
