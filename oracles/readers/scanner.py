"""A cursor over model output that knows cut-off text from wrong text."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NoReturn

from callfuzz import exact_json
from callfuzz.case import SURROGATE
from callfuzz.exact_json import Json
from callfuzz.files import MAX_DEPTH
from callfuzz.visible import quoted

JSON_WHITESPACE = " \t\r\n"
_SPACES = tuple(JSON_WHITESPACE)
_UNFINISHED_TOKEN = re.compile(
    r"-?|[.eE][+-]?|t(ru?)?|f(a(ls?)?)?|n(ul?)?|\\?u[0-9a-fA-F]{0,4}(\\u?[0-9a-fA-F]{0,4})?|\\"
)


class Truncated(Exception):
    """The text ends where more must follow."""


class Malformed(Exception):
    """No continuation makes the text valid."""


class Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self._could_continue_at = -1
        # Set when JSON was read whose meaning RFC 8259 leaves open.
        self.saw_unclear_json = False
        # For mending: each literal that was looked for in vain, and each raw text with its closer.
        self.missed: list[tuple[int, str]] = []
        self.raw_texts: list[tuple[int, str, str]] = []

    @property
    def at_end(self) -> bool:
        return self.position >= len(self.text)

    def sees(self, literal: str) -> bool:
        if self.text.startswith(literal, self.position):
            return True
        self.missed.append((self.position, literal))
        left = len(self.text) - self.position
        if left < len(literal) and literal.startswith(self.text[self.position :]):
            self._could_continue_at = self.position
        return False

    def take(self, literal: str) -> bool:
        if found := self.sees(literal):
            self.position += len(literal)
        return found

    def expect(self, literal: str) -> None:
        if not self.take(literal):
            self.fail(f"expected {quoted(literal)}")

    def one_of(self, literals: Iterable[str]) -> str:
        options = list(literals)
        for literal in options:
            if self.take(literal):
                return literal
        return self.fail(f"expected {' or '.join(map(quoted, options))}")

    def fail(self, why: str) -> NoReturn:
        if self.at_end or self._could_continue_at == self.position:
            raise Truncated(f"the text ends early: {why}")
        raise Malformed(f"at character {self.position}: {why}")

    def skip_whitespace(self) -> None:
        while self.text.startswith(_SPACES, self.position):
            self.position += 1

    def until(self, closer: str) -> str:
        """The raw text before the first closer, which is consumed too."""
        end = self.text.find(closer, self.position)
        raw = self.text[self.position : None if end < 0 else end]
        self.raw_texts.append((self.position, raw, closer))
        self.position = len(self.text) if end < 0 else end + len(closer)
        if end < 0:
            raise Truncated(f"the text ends early: expected {quoted(closer)}")
        return raw

    def before(self, literal: str) -> str:
        """The text before the literal, which stays unread, or else all that is left."""
        end = self.text.find(literal, self.position)
        start, self.position = self.position, len(self.text) if end < 0 else end
        return self.text[start : self.position]

    def span(self, pattern: re.Pattern[str]) -> str:
        """What the pattern matches here, which may be nothing."""
        match = pattern.match(self.text, self.position)
        self.position = match.end() if match else self.position
        return match.group() if match else ""

    def items(self, closer: str) -> Iterator[None]:
        """Stops at each item of a comma-separated list, for the caller to read it."""
        self.skip_whitespace()
        if self.take(closer):
            return
        while True:
            self.skip_whitespace()
            yield
            self.skip_whitespace()
            if self.one_of([",", closer]) == closer:
                return

    def check_depth(self, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise Malformed(f"a value is nested deeper than the limit of {MAX_DEPTH} levels")

    def scalar(self, words: Mapping[str, Json]) -> Json:
        """One of the words' values, or a JSON number."""
        for word, value in words.items():
            if self.take(word):
                return value
        if self.at_end or self.text[self.position] not in "-0123456789":
            self.fail("expected a value")
        return self.json()

    def json_string(self) -> str:
        if not self.sees('"'):
            self.fail("expected a JSON string")
        return str(self.json())

    def json(self) -> Json:
        """One JSON value, and the whitespace around it. A marker in a JSON string is data."""
        self.skip_whitespace()
        try:
            value, end = self._decode()
        except json.JSONDecodeError as error:
            self.position = error.pos
            if error.msg.startswith("Unterminated") or self._ends_inside_token(error.pos):
                raise Truncated("the text ends inside JSON") from None
            raise Malformed(f"at character {error.pos}: not JSON: {error.msg}") from None
        except (ValueError, RecursionError) as error:
            raise Malformed(f"at character {self.position}: not JSON: {error}") from None
        if end - self.position > MAX_DEPTH:
            self.check_depth(exact_json.depth(value))
        if exact_json.is_number(value) and self._ends_inside_token(end):
            raise Truncated("the text ends inside a number")
        if "\\u" in self.text[self.position : end] and SURROGATE.search(exact_json.dumps(value)):
            self.saw_unclear_json = True
        self.position = end
        self.skip_whitespace()
        return value

    def _ends_inside_token(self, position: int) -> bool:
        return _UNFINISHED_TOKEN.fullmatch(self.text, position) is not None

    def _decode(self) -> tuple[Json, int]:
        try:
            return exact_json.decoder(unique_keys=True).raw_decode(self.text, self.position)
        except exact_json.RepeatedKey:
            self.saw_unclear_json = True
            return exact_json.decoder().raw_decode(self.text, self.position)
