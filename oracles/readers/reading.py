"""What every family's reader shares: reasoning, prose, and the calls read so far."""

import re
from collections.abc import Callable
from typing import TypeAlias

from callfuzz.case import Case
from callfuzz.exact_json import Json
from callfuzz.formats.family import Family
from callfuzz.oracles.readers.scanner import Malformed, Scanner, Truncated
from callfuzz.turn import Invocation, Turn


class Reading(Scanner):
    def __init__(self, text: str, case: Case, family: Family) -> None:
        super().__init__(text)
        self.case = case
        self.family = family
        self.markers = family.all_markers
        self.reasoning: str | None = None
        self.prose: list[str] = []
        self.calls: list[Invocation] = []
        self.open_call: Invocation | None = None
        # Why each argument, by (call index, key), has more than one reading.
        self.ambiguous: dict[tuple[int, str], str] = {}
        # Why it is open where a value or a call ends, so that nothing can be judged.
        self.unclear_structure = ""
        # The text is also the start of a longer one that reads differently.
        self.may_be_cut = False
        # Each name that no quotes enclose, with its offset.
        self.bare_names: list[tuple[int, str]] = []
        # Why reading stopped before the end.
        self.error: Truncated | Malformed | None = None
        # Calls with too many readings to try, of which an untried one may be valid.
        self.unvalidated: set[int] = set()

    def turn(self) -> Turn:
        """The turn behind the text: its prose less the whitespace that the template adds."""
        family, prose = self.family, self.prose or [""]
        content = prose[0]
        if family.reasoning and self.reasoning is not None:
            content = content.removeprefix(family.reasoning.gap)
        if self.calls and (family.always_leads or content != family.lead):
            content = content.removesuffix(family.lead)
        epilogue = prose[-1].removeprefix(family.trail) if len(prose) > 1 else ""
        return Turn(tuple(self.calls), content, self.reasoning, epilogue)

    def hiding_arguments(self) -> dict[tuple[int, str], str]:
        """Those of which the reading leaves out a part, and why."""
        reasons = ("repeated-key", "unclear-json")
        return {place: why for place, why in self.ambiguous.items() if why in reasons}

    def holds_markup(self) -> bool:
        """In its prose or reasoning."""
        return any(map(self.family.markup_in_prose.search, (self.reasoning or "", *self.prose)))

    def until_tag(self, or_any_of: str = "") -> str:
        """A name, which ends at a marker, at `<`, or at one of these characters."""
        start = self.position
        name = self.span(re.compile(f"(?:(?!{self.family.markup.pattern})[^<{or_any_of}])*+"))
        self.bare_names.append((start, name))
        return name

    def begin_call(self, name: str) -> None:
        is_unknown = not self.case.tool(name)
        # Where `>` ends a name, it may be the last of a marker.
        if is_unknown and self.family.markup.search(name + ">"):
            raise Malformed(f"at character {self.position}: a marker stands in a call's name")
        if is_unknown and name != name.strip().strip('"'):
            raise Malformed(f"at character {self.position}: a space or quote pads a tool's name")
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

    def json_arguments(self) -> None:
        """A JSON object, member by member, so that a cut keeps the finished arguments."""
        self.skip_whitespace()
        self.expect("{")
        for _ in self.items("}"):
            key = self.json_string()
            self.expect(":")
            self.add_argument(key, self.json())
        self.skip_whitespace()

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
        elif spec.bare_when_empty and self.take(spec.closer):
            self.reasoning = ""

    def read_message(self, opener: str, read_block: "Reader", *, then: str = "") -> None:
        """Reasoning, then prose and blocks in turn. `read_block` starts after the opener.

        An opener that `then` does not follow is markup in prose, as it is to the grammars.
        """
        self.read_reasoning()
        while True:
            start = self.position
            self.before(opener)
            while not self.at_end and not self._may_follow(opener + then):
                self.position += len(opener)
                self.before(opener)
            prose = self.text[start : self.position]
            if not self.take(opener):
                self.prose.append(prose)
                return
            self.prose.append(prose.removesuffix(self.family.separator))
            read_block(self)

    def read_invokes(self, read_invoke: "Reader") -> None:
        """One invoke or more, and the block's closer. `read_invoke` starts after its opener."""
        self.skip_whitespace()
        while True:
            self.expect(self.markers["invoke-opener"])
            read_invoke(self)
            self.skip_whitespace()
            if self.take(self.markers["block-closer"]):
                return

    def end_bare_calls(self) -> None:
        """Calls with no marker around them are surely calls only if they are the whole message."""
        self.prose.append(self.text[self.position :])
        if self.prose[-1].strip():
            self.unclear_structure = "text-after-bare-call"

    def _may_follow(self, literal: str) -> bool:
        return literal.startswith(self.text[self.position : self.position + len(literal)])


Reader: TypeAlias = Callable[[Reading], None]
