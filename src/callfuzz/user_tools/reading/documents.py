"""The documents in a file: JSON, JSON Lines or YAML."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from callfuzz import exact_json, files
from callfuzz.errors import UsageError, located
from callfuzz.exact_json import Json, Number

MAX_YAML_VALUES = 2_000_000
YAML_SUFFIXES = (".yaml", ".yml")
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")

_NOT_SPACE = re.compile(r"\S")
# Up to the NaN or Infinity that Python's own `json` writes. The decoder does not say where it is.
_CONSTANT = re.compile(r'(?:[^"NI]++|"(?:[^"\\]++|\\.)*+")*+')
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,999})")
_DECIMAL = re.compile(r"[-+]?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]{1,6})?")
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@dataclass(frozen=True)
class Source:
    """A file, or a server's list, as it was read."""

    name: str
    # Each with its place: the name, and the line too if there are several.
    documents: list[tuple[str, Json]]
    text: str
    is_yaml: bool = False


def read_source(path: Path) -> Source:
    text, name, suffix = files.read_text(path), files.label(path), path.suffix.lower()
    is_json = suffix in JSON_SUFFIXES or (
        suffix not in YAML_SUFFIXES and text.lstrip().startswith(("{", "["))
    )
    with located(name):
        found = list(_json_documents(text) if is_json else _yaml_documents(text))
        if not found:
            raise UsageError("empty; expected JSON, JSON Lines or YAML")
    placed = [(f"{name}: line {line}" if len(found) > 1 else name, value) for line, value in found]
    return Source(name, placed, text, is_yaml=not is_json)


def _json_documents(text: str) -> Iterator[tuple[int, Json]]:
    decoder, line, counted, end = exact_json.decoder(), 1, 0, 0
    while first := _NOT_SPACE.search(text, end):
        start = first.start()
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            if str(error).endswith("is not JSON") and (found := _CONSTANT.match(text, start)):
                line += text.count("\n", start, found.end())
                raise UsageError(f"line {line}: not valid JSON: {error}") from None
            # Read again for the sake of the message, with the column kept.
            margin = " " * (start - text.rfind("\n", 0, start) - 1)
            files.parse_json(margin + text[start:], line)
            raise
        if exact_json.depth(value) > files.MAX_DEPTH:
            raise _too_deep(line)
        yield line, value


def _too_deep(line: int) -> UsageError:
    return UsageError(f"line {line}: nested deeper than the limit of {files.MAX_DEPTH} levels")


def _yaml_documents(text: str) -> Iterator[tuple[int, Json]]:
    try:
        yield from _YamlReader(text).documents()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = f"line {mark.line + 1}, column {mark.column + 1}: " if mark else ""
        raise UsageError(f"{place}not valid YAML: {error.problem}") from None
    except yaml.YAMLError as error:
        raise UsageError(f"not valid YAML: {' '.join(str(error).split())}") from None


def _line_of(event: yaml.Event) -> int:
    return int(event.start_mark.line) + 1 if event.start_mark else 1


class _YamlReader:
    """Builds on the parser's events, so that an alias bomb is counted and never expanded."""

    def __init__(self, text: str) -> None:
        self._events: Iterator[Any] = yaml.parse(text, _LOADER)
        # As they would be with every alias written out: so far, and in each anchor's value.
        self._values = self._characters = 0
        self._anchors: dict[str | None, tuple[Json, int, int]] = {}

    def documents(self) -> Iterator[tuple[int, Json]]:
        for start in (e for e in self._events if isinstance(e, yaml.DocumentStartEvent)):
            if (root := self._read(next(self._events), 0)) is not None:
                yield _line_of(start), root

    def _read(self, event: yaml.NodeEvent, depth: int, *, is_key: bool = False) -> Json:
        """The value that starts with the event."""
        line, values, characters = _line_of(event), self._values, self._characters
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise UsageError(f"line {line}: the alias *{event.anchor} names no finished value")
            value, values, characters = self._anchors[event.anchor]
            self._count(line, depth + exact_json.depth(value), values, characters)
            return value
        if isinstance(event, yaml.ScalarEvent):
            self._count(line, depth, 1, len(event.value))
            value = yaml_scalar(event.value) if event.implicit[0] and not is_key else event.value
        else:
            self._count(line, depth + 1, 1, 0)
            is_mapping, items = isinstance(event, yaml.MappingStartEvent), list[Json]()
            while isinstance(child := next(self._events), yaml.NodeEvent):
                awaits_key = is_mapping and len(items) % 2 == 0
                items.append(self._read(child, depth + 1, is_key=awaits_key))
            value = _mapping(items, line) if is_mapping else items
        if event.anchor:
            size = self._values - values, self._characters - characters
            self._anchors[event.anchor] = value, *size
        return value

    def _count(self, line: int, depth: int, values: int, characters: int) -> None:
        self._values += values
        self._characters += characters
        if self._values > MAX_YAML_VALUES or self._characters > files.MAX_BYTES:
            raise UsageError(
                f"line {line}: with its aliases written out, larger than the limit of "
                f"{MAX_YAML_VALUES:,} values or {files.MAX_BYTES // 2**20} MiB"
            )
        if depth > files.MAX_DEPTH:
            raise _too_deep(line)


def yaml_scalar(text: str) -> Json:
    """Only what JSON has. YAML 1.1 would also read `no`, `007` and dates as something else."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if _INTEGER.fullmatch(text):
        return int(text)
    return Number(text.removeprefix("+")) if _DECIMAL.fullmatch(text) else text


def _mapping(items: list[Json], line: int) -> Json:
    members: dict[str, Json] = {}
    for key, value in zip(items[::2], items[1::2], strict=True):
        if not isinstance(key, str):
            raise UsageError(f"line {line}: a key of this mapping is not a string")
        merged = value if isinstance(value, list) else [value]
        if key == "<<" and all(isinstance(other, dict) for other in merged):
            for other in merged:
                members |= {k: v for k, v in other.items() if k not in members}
        else:
            members[key] = value
    return members
