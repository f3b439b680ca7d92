"""What every family's reader shares: reasoning, prose, and the calls read so far."""

from collections.abc import Callable
from typing import TypeAlias

from callfuzz.case import Case
from callfuzz.exact_json import Json
from callfuzz.formats.family import Family
from callfuzz.oracles.readers.scanner import Scanner, Truncated
from callfuzz.turn import Invocation


class Reading(Scanner):
    def __init__(self, case: Case, family: Family) -> None:
        super().__init__(case.text)
        self.case = case
        self.family = family
        self.reasoning: str | None = None
        self.prose: list[str] = []
        self.calls: list[Invocation] = []
        self.open_call: Invocation | None = None
        # Why each argument, by (call index, key), has more than one reading.
        self.ambiguous: dict[tuple[int, str], str] = {}

    def begin_call(self, name: str) -> None:
        self.open_call = Invocation(name, {})

    def add_argument(self, key: str, value: Json, *, ambiguous: str = "") -> None:
        """`ambiguous` names why the value could be read otherwise, such as `untyped-value`."""
        assert self.open_call is not None
        if key in self.open_call.arguments:
            ambiguous = "repeated-key"
        if self.saw_unclear_json:
            ambiguous, self.saw_unclear_json = "unclear-json", False
        if ambiguous:
            self.ambiguous[len(self.calls), key] = ambiguous
        self.open_call.arguments[key] = value

    def end_call(self) -> None:
        assert self.open_call is not None
        self.calls.append(self.open_call)
        self.open_call = None

    def read_reasoning(self) -> None:
        spec = self.family.reasoning
        if spec is None:
            return
        if self.case.starts_in_reasoning or (spec.opened_by != "prompt" and self.take(spec.opener)):
            self.reasoning = self.before(spec.closer)
            if not self.take(spec.closer):
                raise Truncated("the text ends inside reasoning")

    def read_message(self, opener: str, read_block: "Reader") -> None:
        """Reasoning, then prose and blocks in turn. `read_block` starts after the opener."""
        self.read_reasoning()
        while True:
            prose = self.before(opener)
            if not self.take(opener):
                self.prose.append(prose)
                return
            self.prose.append(prose.removesuffix(self.family.separator))
            read_block(self)


Reader: TypeAlias = Callable[[Reading], None]
