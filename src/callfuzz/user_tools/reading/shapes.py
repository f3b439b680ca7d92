"""Finds the tools in a document of OpenAI, Anthropic, MCP or Gemini."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from callfuzz import exact_json, files
from callfuzz.case import SURROGATE, Tool
from callfuzz.errors import UsageError, expect, located, required
from callfuzz.exact_json import Json, JsonObject
from callfuzz.user_tools.reading.dialects import plain_schema, with_null_unions

MAX_SCHEMA_CHARACTERS = 1_000_000
_SCHEMA_KEYS = ("parameters", "inputschema", "parametersjsonschema")
_LISTS = ("tools", "functions", "functiondeclarations")
# A JSON-RPC reply, a line of a batch, a logged request, and Gemini's settings.
_ENVELOPES = ("result", "body", "request", "params", "config")
_GEMINI_BUILT_INS = re.compile("google.*|codeexecution|urlcontext|retrieval|filesearch|computeruse")
_LIKE_A_SCHEMA = ("arguments", "args", "params", "schema", "input", "properties")


@dataclass(frozen=True)
class OwnTool:
    # As an engine is sent it.
    tool: Tool
    # Its name, with more if another tool has that name too.
    label: str
    source: str
    destructive: bool = False

    @cached_property
    def meant(self) -> Tool:
        """The tool that values are built for and held to."""
        return Tool(self.tool.name, with_null_unions(self.tool.parameters, by_default=True))


@dataclass(frozen=True)
class BuiltIn:
    """A provider's own tool, such as web search. It has no schema to try."""

    name: str


def tools_in(document: Json, source: str) -> Iterator[OwnTool | BuiltIn]:
    if isinstance(document, list):
        yield from _listed(document, "", source, gemini=False)
    elif isinstance(document, dict):
        yield from _found(document, source, gemini=False, listed=False)


def folded(data: JsonObject) -> JsonObject:
    """By keys in which letter case, `_` and `-` make no difference, and without nulls."""
    return {re.sub("[-_ ]", "", key.lower()): v for key, v in data.items() if v is not None}


def _listed(items: list[Json], key: str, source: str, gemini: bool) -> Iterator[OwnTool | BuiltIn]:
    for index, item in enumerate(items):
        with located(f"{key}[{index}]"):
            if key or isinstance(item, dict):
                yield from _found(expect(item, dict, "a tool"), source, gemini, listed=bool(key))


def _found(raw: JsonObject, source: str, gemini: bool, listed: bool) -> Iterator[OwnTool | BuiltIn]:
    data = folded(raw)
    has_schema, kind = any(key in data for key in _SCHEMA_KEYS), data.get("type", "function")
    lists = [key for key in _LISTS if key in data]
    envelopes = [data[key] for key in _ENVELOPES if isinstance(data.get(key), dict)]
    if isinstance(data.get("function"), dict):
        yield _tool(data | folded(data["function"]), source, gemini)
    elif has_schema and not lists:
        yield _tool(data, source, gemini)
    elif lists:
        for key in lists:
            items = [data[key]] if isinstance(data[key], dict) else data[key]
            items = expect(items, list, f'"{key}"')
            yield from _listed(items, key, source, key == "functiondeclarations")
    elif listed and kind != "function":
        yield BuiltIn(str(data.get("name", kind)))
    elif listed and data and all(map(_GEMINI_BUILT_INS.fullmatch, data)):
        yield from map(BuiltIn, raw)
    elif listed or ("name" in data and data.keys() <= {"name", "description", "type", "strict"}):
        yield _tool(data, source, gemini)
    else:
        for inner in envelopes:
            yield from _found(inner, source, gemini, listed=False)


def _tool(data: JsonObject, source: str, gemini: bool) -> OwnTool:
    name = required(data, "name", str)
    if not name.strip():
        raise UsageError('"name" is empty')
    with located(f"tool {name[:80]!r}"):
        schema = _schema(data)
        strict = expect(data["strict"], bool, '"strict"') if "strict" in data else None
        tool = Tool(name, with_null_unions(schema) if gemini else schema, strict)
        if len(tool.key) > MAX_SCHEMA_CHARACTERS:
            raise UsageError(f"larger than the limit of {MAX_SCHEMA_CHARACTERS:,} characters")
        if SURROGATE.search(tool.key):
            raise UsageError("holds a lone surrogate, which is not text that an engine can receive")
    hints = folded(data["annotations"]) if isinstance(data.get("annotations"), dict) else {}
    destructive = hints.get("destructivehint") is True and hints.get("readonlyhint") is not True
    return OwnTool(tool, name, source, destructive)


def _schema(data: JsonObject) -> Json:
    schema = next((data[key] for key in _SCHEMA_KEYS if key in data), None)
    if schema is None:
        # Taken for a tool without arguments, it would be called safe.
        for key, value in data.items():
            is_schema = isinstance(value, dict) and "properties" in value
            if value and (key in _LIKE_A_SCHEMA or (is_schema and "output" not in key)):
                raise UsageError(
                    f'has "{key}", but no JSON Schema under "parameters", "input_schema" or '
                    '"inputSchema"'
                )
        return None
    if isinstance(schema, str):  # Logs often hold it as JSON text.
        with located("its schema"):
            schema = files.parse_json(schema)
    if not isinstance(schema, dict):
        raise UsageError(f"its schema must be an object, not {exact_json.type_of(schema)}")
    return plain_schema(schema)
