"""Values that carry no type on the wire: each reading is held to the schema.

A value is settled by its own schema first. Where a root combinator ties one argument's type to
another's value, the call as a whole narrows what is left.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, product

from callfuzz import schemas
from callfuzz.case import Tool
from callfuzz.exact_json import Json, same
from callfuzz.oracles.readers import projection
from callfuzz.oracles.readers.reading import Reading
from callfuzz.oracles.readers.scanner import JSON_WHITESPACE, Malformed, Scanner, Truncated
from callfuzz.validation import fits

UNTYPED_VALUE = "untyped-value"
CLOSER_IN_JSON = "closer-in-json"
MAX_READINGS = 64

_PYTHON = {"None": None, "True": True, "False": False}
_STARTS_LIKE_JSON = re.compile(r"[ \t\r\n]*[-0-9\[{tfn]")
# An array or object up to the first tag outside its strings, or up to the end of the text.
_CONTAINER = re.compile(r'[ \t\r\n]*[\[{](?:[^"<\\]|"(?:[^"\\]|\\.?)*+"?)*+', re.DOTALL)
_PLAIN_ROOT = {"type", "properties", "required", "additionalProperties", "$defs", "description"}


@dataclass(frozen=True)
class Readings:
    """What a value may be, with the string first."""

    values: Sequence[Json]
    # False when it may also be something that is not listed.
    complete: bool = True

    @property
    def is_ambiguous(self) -> bool:
        return len(self.values) > 1 or not self.complete


class UntypedCall:
    """Begins a call in the reading, and types its arguments by the tool's schema."""

    def __init__(self, reading: Reading, name: str) -> None:
        reading.begin_call(name)
        self.reading = reading
        self.tool = reading.case.tool(name) or Tool(name)
        self.root = self.tool.parameters or {}
        self._arguments: dict[str, Readings] = {}

    def child(self, schema: Json, step: str | int) -> Json:
        return projection.child(schema, self.root, step)

    def types(self, schema: Json) -> frozenset[str]:
        return projection.declared_types(schema, self.root)

    def settle(self, candidates: Sequence[Json], schema: Json) -> Readings:
        """Those that validate, or else those of a declared type, whose error should show."""
        types = self.types(schema)
        typed = [value for value in candidates if projection.type_name(value) in types]
        if len(typed) > 1:
            typed = [value for value in typed if self._is_valid(value, schema)] or typed
        return Readings(typed or candidates[:1], complete=bool(typed))

    def combine(self, parts: Sequence[Readings]) -> tuple[list[tuple[Json, ...]], bool]:
        """Ways to pick one reading of each part, and whether these are all."""
        choices = [part.values for part in parts]
        picks = list(islice(product(*choices), MAX_READINGS + 1))
        if len(picks) > MAX_READINGS:
            self.reading.unvalidated.add(len(self.reading.calls))
        return picks, len(picks) <= MAX_READINGS

    def add(self, key: str, readings: Readings) -> None:
        reason = UNTYPED_VALUE if readings.is_ambiguous else ""
        self.reading.add_argument(key, readings.values[0], ambiguous=reason)
        self._arguments[key] = readings

    def read_argument(self, key: str, *, on_own_lines: bool = False) -> None:
        """A raw string or JSON, and its closer. A template that puts it `on_own_lines` also
        prints Python's constants.
        """
        reading, schema = self.reading, self.child(self.root, key)
        closer = reading.markers["parameter-closer"]
        start = reading.position
        raw = reading.until(closer)
        text = raw.removeprefix("\n").removesuffix("\n") if on_own_lines else raw
        others, unclear = json_readings(text)
        if on_own_lines and (word := text.strip(JSON_WHITESPACE)) in _PYTHON:
            others = [_PYTHON[word]]
        if not others and (longer := self._json_past_closer(start, text, schema)):
            self.add(key, longer)
            return
        readings = self.settle([text, *others], schema)
        reading.saw_unclear_json |= unclear and not isinstance(readings.values[0], str)
        self.add(key, readings)

    def end(self) -> None:
        several = any(len(readings.values) > 1 for readings in self._arguments.values())
        if several and self.root.keys() - _PLAIN_ROOT:
            self._narrow()
        self.reading.end_call()

    def _is_valid(self, value: Json, schema: Json) -> bool:
        if value is None and any(s.get("nullable") is True for s in schemas.subschemas(schema)):
            return True
        return schema is True or fits(self.tool, schema, value)

    def _json_past_closer(self, start: int, text: str, schema: Json) -> Readings | None:
        """The value, if the closer just read stands inside one of its JSON strings."""
        reading, closer = self.reading, self.reading.markers["parameter-closer"]
        container = _CONTAINER.match(reading.text, start)
        if not container or container.end() < reading.position:
            return None
        types = self.types(schema)
        if ("array" if container.group().lstrip()[0] == "[" else "object") not in types:
            return None
        may_be_string = "string" in types and self._is_valid(text, schema)
        scanner = Scanner(reading.text[start : container.end() + len(closer)])
        try:
            value = scanner.json()
            scanner.expect(closer)
        except Malformed:
            return None
        except Truncated:
            if "string" not in types:
                raise
            reading.may_be_cut = True
            return None
        if may_be_string:
            if not self._is_valid(value, schema):
                return None
            # The longer reading is the one sure to end at a real closer.
            reading.unclear_structure = CLOSER_IN_JSON
        reading.position = start + scanner.position
        reading.saw_unclear_json |= scanner.saw_unclear_json
        return Readings([value], complete=not may_be_string)

    def _narrow(self) -> None:
        reading, index = self.reading, len(self.reading.calls)
        picks, are_all = self.combine(list(self._arguments.values()))
        calls = (dict(zip(self._arguments, pick, strict=True)) for pick in picks)
        valid = [arguments for arguments in calls if fits(self.tool, self.root, arguments)]
        if not valid:
            return
        assert reading.open_call is not None
        reading.open_call.arguments.update(valid[0])
        for key, value in valid[0].items():
            agree = are_all and all(same(value, other[key]) for other in valid)
            settled = agree and self._arguments[key].complete
            if settled and reading.ambiguous.get((index, key)) == UNTYPED_VALUE:
                del reading.ambiguous[index, key]


def json_readings(text: str) -> tuple[list[Json], bool]:
    """The text as JSON other than a string, if it is that, and whether that JSON is unclear."""
    if not _STARTS_LIKE_JSON.match(text):
        return [], False
    scanner = Scanner(text + " ")  # The space ends a number.
    try:
        value = scanner.json()
    except (Malformed, Truncated):
        return [], False
    return [value] if scanner.at_end else [], scanner.saw_unclear_json
