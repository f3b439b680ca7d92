"""The documents in a file: JSON, JSON Lines or YAML."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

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


@dataclass
class _Node:
    value: Json
    # As they would be with every alias written out.
    values: int = 1
    characters: int = 0
    depth: int = 0


def _yaml_documents(text: str) -> Iterator[tuple[int, Json]]:
    """Built from the parser's events, so that an alias bomb is counted and never expanded."""
    builder = _YamlBuilder()
    try:
        for event in yaml.parse(text, _LOADER):
            if isinstance(event, yaml.DocumentStartEvent):
                line = _line_of(event)
            elif (root := builder.take(event)) and root.value is not None:
                yield line, root.value
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = f"line {mark.line + 1}, column {mark.column + 1}: " if mark else ""
        raise UsageError(f"{place}not valid YAML: {error.problem}") from None
    except yaml.YAMLError as error:
        raise UsageError(f"not valid YAML: {' '.join(str(error).split())}") from None


def _line_of(event: yaml.Event) -> int:
    return int(event.start_mark.line) + 1 if event.start_mark else 1


class _YamlBuilder:
    def __init__(self) -> None:
        self._open: list[tuple[yaml.CollectionStartEvent, list[_Node]]] = []
        self._anchors: dict[str, _Node] = {}
        self._values = self._characters = 0

    def take(self, event: yaml.Event) -> _Node | None:
        """Returns a document's root once it is whole."""
        line, anchor = _line_of(event), getattr(event, "anchor", None)
        if isinstance(event, yaml.CollectionStartEvent):
            self._open.append((event, []))
            self._count(_Node(None), line)
            return None
        if isinstance(event, yaml.CollectionEndEvent):
            start, children = self._open.pop()
            node, anchor = _collection(start, children), start.anchor
        elif isinstance(event, yaml.AliasEvent):
            if anchor not in self._anchors:
                raise UsageError(f"line {line}: the alias *{anchor} names no finished value")
            node = self._count(self._anchors[anchor], line)
        elif isinstance(event, yaml.ScalarEvent):
            is_key = bool(self._open) and _awaits_key(*self._open[-1])
            value = yaml_scalar(event.value) if event.implicit[0] and not is_key else event.value
            node = self._count(_Node(value, characters=len(event.value)), line)
        else:
            return None
        if anchor:
            self._anchors[anchor] = node
        if not self._open:
            return node
        self._open[-1][1].append(node)
        return None

    def _count(self, node: _Node, line: int) -> _Node:
        self._values += node.values
        self._characters += node.characters
        if self._values > MAX_YAML_VALUES or self._characters > files.MAX_BYTES:
            raise UsageError(
                f"line {line}: with its aliases written out, larger than the limit of "
                f"{MAX_YAML_VALUES:,} values or {files.MAX_BYTES // 2**20} MiB"
            )
        if len(self._open) + node.depth > files.MAX_DEPTH:
            raise _too_deep(line)
        return node


def _awaits_key(start: yaml.CollectionStartEvent, children: list[_Node]) -> bool:
    return isinstance(start, yaml.MappingStartEvent) and len(children) % 2 == 0


def yaml_scalar(text: str) -> Json:
    """Only what JSON has. YAML 1.1 would also read `no`, `007` and dates as something else."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if _INTEGER.fullmatch(text):
        return int(text)
    return Number(text.removeprefix("+")) if _DECIMAL.fullmatch(text) else text


def _collection(start: yaml.CollectionStartEvent, children: list[_Node]) -> _Node:
    items = [child.value for child in children]
    is_mapping = isinstance(start, yaml.MappingStartEvent)
    return _Node(
        _mapping(items, _line_of(start)) if is_mapping else items,
        1 + sum(child.values for child in children),
        sum(child.characters for child in children),
        1 + max((child.depth for child in children), default=0),
    )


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
