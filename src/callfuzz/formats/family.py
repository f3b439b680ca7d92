"""What callfuzz knows of one family's wire format."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, TypeAlias

from callfuzz import exact_json
from callfuzz.errors import UsageError, unknown
from callfuzz.exact_json import Json
from callfuzz.formats.drift import Drift
from callfuzz.turn import Invocation, Turn


@dataclass(frozen=True)
class Spelling:
    """The choices that a format leaves open. The default is what the maker's template writes."""

    # Where template and grammars differ (`None` and `null`), write as the grammars demand.
    as_grammar: bool = False
    compact: bool = False
    ascii_only: bool = False

    def json(self, value: Json) -> str:
        return exact_json.dumps(value, compact=self.compact, ascii_only=self.ascii_only)

    def raw_or_json(self, value: Json) -> str:
        return value if isinstance(value, str) else self.json(value)


NATIVE = Spelling()
SPELLINGS = (
    NATIVE,
    Spelling(as_grammar=True),
    Spelling(as_grammar=True, compact=True),
    Spelling(as_grammar=True, ascii_only=True),
)


@dataclass(frozen=True)
class Reasoning:
    opener: str = "<think>"
    closer: str = "</think>"
    # Whitespace that the template writes after the closer. Parsers return it as content.
    gap: str = ""
    opened_by: Literal["prompt", "model", "either"] = "prompt"
    # The prompt of every request opens reasoning.
    always: bool = False
    # A model that skips reasoning writes the closer alone.
    bare_when_empty: bool = False


# Writers and readers take every marker from the family that they are given, so that a variant
# needs none of its own.
Writer: TypeAlias = Callable[["Family", Sequence[Invocation], Spelling], str]


@dataclass(frozen=True, eq=False, kw_only=True)
class Family:
    name: str
    # Other names under which the engines register it.
    aliases: tuple[str, ...] = ()
    # Where the format was taken from, and whether the tests hold the writer to that source.
    source: str = "its family file"
    verified: bool = False
    # By role, such as `invoke-closer`. Roles appear in signatures.
    markers: Mapping[str, str]
    # What the model emits as one token, so that no chunk ends inside it.
    special_tokens: tuple[str, ...]
    writer: Writer
    # A function that takes a `Reading`, or `module:function` for one in `oracles.readers`.
    reader: str | Callable[[Any], None]
    # False for a call that would read as something else, such as a raw string with its closer.
    fits: Callable[["Family", Invocation], bool] = lambda _family, _call: True
    reasoning: Reasoning | None = None
    # Framing before the calls, which a parser must remove from the content.
    separator: str = ""
    # Whitespace that the template writes between content and calls. Parsers return it as content.
    lead: str = ""
    # Framing after the content, and after the whole message.
    content_closer: str = ""
    message_closer: str = ""
    # The marker that ends a raw string, if the format has raw strings.
    raw_closer: str | None = None
    # Whether a message may hold content before its calls, content after them, and several calls.
    allows_content: bool = True
    allows_epilogue: bool = True
    allows_parallel: bool = True
    # Other text that the family's parsers act on, so that prose with it has no one reading.
    foreign_markup: str | None = None
    # The template writes `lead` even when there is no content.
    always_leads: bool = False
    # Whitespace that the template writes after the last call. Parsers return it as content.
    trail: str = ""
    # Values carry no type on the wire, so that only the schema tells `5` from `"5"`.
    untyped: bool = False
    # Markup that the family's parsers know and its template never writes, for mangled output.
    unwritten_markup: tuple[str, ...] = ()
    # What stands before and after a call's arguments when a model writes them as one JSON object.
    json_body: tuple[str, str] = ("", "")
    # Takes the place of `write` where a turn is a series of messages, not prose around calls.
    turn_writer: Callable[["Family", Turn, Spelling, bool], str] | None = None
    # An argument's tag states its type, so that a grammar for an untyped one frees the others too.
    tags_state_types: bool = False
    # Prose can mention the markers of its calls.
    is_quotable: bool = True
    # How models stray from its spelling, and the families whose format they write in its place.
    drifts: tuple[Drift, ...] = ()
    siblings: tuple[str, ...] = ()

    def variant(self, name: str, **changes: Any) -> "Family":
        """This format under a new name, with other fields. `markers` holds only those that differ.

        A marker or reasoning tag is a special token if the one that it replaces was.
        """
        for role in changes.get("markers", {}).keys() - self.markers.keys():
            raise unknown("role of a marker", role, self.markers)
        changes["markers"] = {**self.markers, **changes.get("markers", {})}
        if not all(isinstance(marker, str) and marker for marker in changes["markers"].values()):
            raise UsageError("each marker must be a string that is not empty")
        changes = {"aliases": (), "source": Family.source, "verified": False, **changes}
        new = replace(self, name=name, **changes)
        renamed = {old: new.all_markers.get(role, "") for role, old in self.all_markers.items()}
        tokens = [renamed.get(token, token) for token in self.special_tokens]
        if new.reasoning and not self.reasoning:
            tokens += [new.reasoning.opener, new.reasoning.closer]
        for field in ("raw_closer", "content_closer", "message_closer"):
            changes.setdefault(field, renamed.get(getattr(self, field), getattr(self, field)))
        changes.setdefault("special_tokens", tuple(filter(None, tokens)))
        return replace(new, **changes)

    def write_calls(self, calls: Sequence[Invocation], spelling: Spelling) -> str:
        return self.writer(self, calls, spelling)

    def can_write(self, call: Invocation) -> bool:
        return self.fits(self, call)

    def write(self, turn: Turn, spelling: Spelling = NATIVE, *, in_reasoning: bool = False) -> str:
        """The model's output for the turn. `in_reasoning` says that the prompt opened reasoning."""
        if self.turn_writer:
            return self.turn_writer(self, turn, spelling, in_reasoning)
        text = ""
        if self.reasoning and (in_reasoning or turn.reasoning is not None):
            bare = self.reasoning.bare_when_empty and not turn.reasoning
            opener = "" if in_reasoning or bare else self.reasoning.opener
            text = opener + (turn.reasoning or "") + self.reasoning.closer + self.reasoning.gap
        text += turn.content + self.content_closer
        if turn.calls:
            text += self.separator + (self.lead if turn.content or self.always_leads else "")
            text += self.write_calls(turn.calls, spelling) + self.trail + turn.epilogue
        return text + self.message_closer

    @cached_property
    def all_markers(self) -> dict[str, str]:
        """The markers, with those of reasoning."""
        if not self.reasoning:
            return dict(self.markers)
        opener, closer = self.reasoning.opener, self.reasoning.closer
        return {**self.markers, "reasoning-opener": opener, "reasoning-closer": closer}

    @cached_property
    def markup(self) -> re.Pattern[str]:
        """Matches any whole marker or special token."""
        return any_of([*self.all_markers.values(), *self.special_tokens])

    @cached_property
    def markup_in_prose(self) -> re.Pattern[str]:
        """Matches whatever the family's parsers act on."""
        return re.compile("|".join(filter(None, (self.markup.pattern, self.foreign_markup))))

    @cached_property
    def quotable_markers(self) -> dict[str, str]:
        """Those that prose can mention. One that frames the prose itself would end it."""
        framed = self.turn_writer or self.content_closer
        markers = self.markers if framed else self.all_markers
        ending = self.reasoning.closer if framed and self.reasoning else None
        return {
            role: marker
            for role, marker in markers.items()
            if self.is_quotable and not role.startswith(("content", "message")) and marker != ending
        }

    def in_format_of(self, sibling: "Family") -> "Family":
        """This family's prose and reasoning around the sibling's calls."""
        own = ("name", "reasoning", "separator", "lead", "trail", "always_leads")
        return replace(sibling, **{field: getattr(self, field) for field in own})

    def pieces(self, text: str) -> list[str]:
        """The text as markers, words and single other characters."""
        return re.findall(rf"{self.markup.pattern}|[A-Za-z0-9_]+|.", text, re.DOTALL)

    def legal_cuts(self, text: str) -> list[int]:
        """Each offset at which a chunk can end in production."""
        cuts, start = list[int](), 1
        for token in self._token.finditer(text):
            cuts += range(start, token.start() + 1)
            start = token.end()
        cuts += range(start, len(text))
        return cuts

    @cached_property
    def _token(self) -> re.Pattern[str]:
        return any_of(self.special_tokens)


def any_of(literals: Sequence[str]) -> re.Pattern[str]:
    longest_first = sorted(literals, key=len, reverse=True)
    return re.compile("|".join(map(re.escape, longest_first)) or "(?!)")


def ends_early(value: str, closer: str) -> bool:
    """Whether a reader would meet the closer before the end of this raw text."""
    return (value + closer).index(closer) < len(value)


def strings_fit(family: Family, call: Invocation) -> bool:
    """Whether each argument that is a string can be written raw before the parameter's closer."""
    strings = (value for value in call.arguments.values() if isinstance(value, str))
    return not any(ends_early(value, family.markers["parameter-closer"]) for value in strings)


def fits_in_quotes(family: Family, call: Invocation) -> bool:
    """For names and keys that stand between quotes with no escapes, and raw strings."""
    quotable = not any('"' in name for name in (call.name, *call.arguments))
    return quotable and strings_fit(family, call)


def split(text: str, cuts: Sequence[int]) -> tuple[str, ...]:
    if not cuts:
        return (text,)
    edges = [0, *sorted(set(cuts)), len(text)]
    return tuple([text[start:end] for start, end in pairwise(edges)])
