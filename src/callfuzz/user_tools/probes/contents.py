"""What an argument holds, guessed from its name, description, format and bounds.

The guess errs towards a plain word: a value that an argument never holds would be a false alarm.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property

from callfuzz.case import SURROGATE
from callfuzz.exact_json import Json, JsonObject

# By kind: the last word of the names that hold it. No description overrules these.
_SHORT = {
    "word": "name key token cursor type format style mode kind arn sha hash ref branch base64 "
    "colour color email user owner repo uuid slug region language encoding",
    "id": "id number",
    "digits": "zip zipcode postcode postalcode phonenumber phone pin otp",
    "version": "version",
    "path": "path filepath filename file dir directory folder cwd workdir",
    "url": "url uri link href endpoint",
}
_LONG = {
    "line": "title subject summary label heading caption query keyword search question term",
    "prose": "body content text message comment description note prompt reason markdown "
    "paragraph instruction explanation",
    "code": "script program expression",
    "diff": "diff patch",
    "html": "html xml svg xhtml",
    "json": "json",
    "sql": "sql",
    "formula": "formula",
    "command": "command cmd",
    "regex": "regex regexp",
}
KINDS = (*_SHORT, *_LONG, "file", "snippet", "anything")

_BY_FORMAT = {
    **{kind: kind for kind in ("html", "json", "sql", "regex", "path")},
    **dict.fromkeys(("markdown", "textarea", "multiline"), "prose"),
    **dict.fromkeys(("file-path", "directory-path"), "path"),
    "xml": "html",
}
# What the first sentence of a description says outright.
_SAID = {
    "diff": r"\b(unified|git) diff\b|\bpatch (text|content|to apply)",
    "json": r"\bjson[- ](string|text|array|object|format|encoded|document)|\b(as|in) json\b",
    "html": r"^(the |raw )?x?html\b|\b(as|in) (raw )?x?html\b|\bx?html (content|body|string|text)",
    "file": r"\bfile('s)? contents?\b|\bcontents? (of|for|to write to) (the |a )?(new )?file\b",
    "sql": r"\bsql (query|statement)",
    "command": r"\b(shell|bash|terminal) command",
    "regex": r"\bregex\b|\bregular expression",
    "code": r"\b(source|python|javascript|typescript) code\b|\bcode to (run|execute|evaluate)",
    "formula": r"^(the |an? )?(\w+ )?formula\b(?! cell)",
    "prose": r"\bin markdown\b",
}
_WORD = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+(?:64)?")
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)\.\s|\n|\(e\.g")
_EXAMPLE = re.compile(
    r"""(?:\be\.g\.?|\bexamples?|\bsuch as)[\s:,]+(?:'([^'\n]{1,200})'|"([^"\n]{1,200})")"""
    r"(?![\w:])",
    re.IGNORECASE,
)
_NUMERIC = re.compile(r"(?i)numeric|number|digit|integer|(?<![\w-])\d{3,}(?![\w-])")
_PART_OF_A_TEXT = {"find", "search", "target", "anchor", "heading", "header", "line"}
_READ_OF_A_DESCRIPTION = 2000
_ROOM_FOR_A_LINE, _ROOM_FOR_PROSE = 256, 10_000


@dataclass(frozen=True)
class Slot:
    """A place for a value in a tool's arguments. An array's items share the array's."""

    tool: str
    # The user's corrections, as in `OwnTool`.
    holds: tuple[tuple[str, str], ...] = ()
    path: tuple[str, ...] = ()
    description: str = ""
    # What its `format` and bounds suggest.
    by_format: str = ""
    longest: int | None = None

    def member(self, key: str) -> "Slot":
        return Slot(self.tool, self.holds, (*self.path, key))

    def under(self, flat: JsonObject) -> "Slot":
        """With what the schema says. An outer description stands, as it is the more particular."""
        said = flat.get("description")
        said = said[:_READ_OF_A_DESCRIPTION] if isinstance(said, str) else ""
        named = str(flat.get("contentMediaType") or flat.get("format", "")).rpartition("/")[2]
        return replace(
            self,
            description=self.description or said,
            by_format=_BY_FORMAT.get(named, ""),
            longest=flat.get("maxLength"),
        )

    @cached_property
    def kind(self) -> str:
        """Empty if nothing tells."""
        paths = [".".join(self.path[:end]) for end in range(1, len(self.path) + 1)]
        for glob, kind in reversed(self.holds):
            if any(fnmatchcase(path, glob) for path in paths):
                return kind
        return self.by_format or next(filter(None, self._guesses()), "")

    def _guesses(self) -> Iterator[str]:
        words = _words(self.path[-1] if self.path else "") or [""]
        by_name = _kind_named(words[-1], _LONG)
        # Many ids are UUIDs or the like. The description of one that is not mostly says so.
        if words[-1] == "id" and self.description and not _NUMERIC.search(self.description):
            yield "word"
        yield _kind_named("".join(words[-2:]), _SHORT) or _kind_named(words[-1], _SHORT)
        if words[0] in ("old", "new") and words[1:] in (["string"], ["str"], ["text"], ["code"]):
            yield "snippet"
        opening = _SENTENCE_END.split(self.description.strip().lower(), maxsplit=1)[0]
        yield from (kind for kind, phrase in _SAID.items() if re.search(phrase, opening))
        around = _words(" ".join([self.tool, *self.path]))
        if words[-1] in ("content", "text") and "file" in around:
            yield "file"
        if words in (["source", "code"], ["code"]) and not self.description:
            yield "code"
        is_short = self.longest is not None and self.longest <= _ROOM_FOR_A_LINE
        if by_name == "prose" and (is_short or _PART_OF_A_TEXT.intersection(words)):
            yield "line"
        yield by_name
        yield "prose" if (self.longest or 0) >= _ROOM_FOR_PROSE else ""

    @property
    def is_an_id(self) -> bool:
        return self.kind in ("id", "digits") or _words(self.path[-1])[-1:] == ["id"]

    def example(self) -> Json:
        """The first that its description quotes, or None."""
        found = _EXAMPLE.search(self.description)
        quoted = found and not SURROGATE.search(found[0]) and (found[1] or found[2])
        # In the description of JSON text, a word in quotes is a part of it.
        return quoted if quoted and (self.kind != "json" or quoted[0] in "[{") else None


def has_room_for_samples(flat: JsonObject) -> bool:
    """A string of any other format, such as a date, has one shape."""
    return "format" not in flat or flat["format"] in _BY_FORMAT


def _words(name: str) -> list[str]:
    """In the singular."""
    return [re.sub("(?<=[^s])s$", "", word.lower()) for word in _WORD.findall(name)]


def _kind_named(word: str, table: dict[str, str]) -> str:
    return next((kind for kind, words in table.items() if word in words.split()), "")
