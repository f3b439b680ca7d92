"""Finds the tools in a document of OpenAI, Anthropic, MCP, Gemini or Bedrock."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from callfuzz import exact_json, files
from callfuzz.case import SURROGATE, Tool
from callfuzz.errors import UsageError, expect, located, required
from callfuzz.exact_json import Json, JsonObject
from callfuzz.user_tools.reading.dialects import plain_schema, undescribed, with_null_unions
from callfuzz.user_tools.reading.own_tool import OwnTool

MAX_SCHEMA_CHARACTERS = 1_000_000
_SCHEMA_KEYS = ("parameters", "inputschema", "parametersjsonschema")
_LISTS = ("tools", "functions", "functiondeclarations")
_WRAPPERS = ("function", "toolspec")
# A JSON-RPC reply, a line of a batch, a logged request, and Gemini's and Bedrock's settings.
_ENVELOPES = ("result", "body", "request", "params", "config", "toolconfig")
_LIKE_A_SCHEMA = ("arguments", "args", "params", "schema", "input", "properties")


@dataclass(frozen=True)
class Declaration:
    """A tool, and where in its document its schema stands."""

    own: OwnTool
    holder: JsonObject
    key: str | None
    gemini: bool


@dataclass(frozen=True)
class PassedOver:
    """An entry of a tool list that has no function to try."""

    note: str


@dataclass(frozen=True)
class _Context:
    source: str
    gemini: bool = False
    namespace: str = ""
    # Whether it stands where only a tool can, or else beside one.
    listed: bool = False
    among_tools: bool = False


Found = Iterator[Declaration | PassedOver]


def tools_in(documents: Sequence[tuple[str, Json]], source: str) -> Found:
    """Each document comes with its place."""
    items = [item for _, found in documents for item in _as_list(found)]
    context = _Context(source, among_tools=any(map(_is_tool, items)))
    for place, document in documents:
        with located(place):
            if isinstance(document, list):
                yield from _listed(document, "", context)
            elif isinstance(document, dict):
                yield from _found(document, context)


def folded(data: JsonObject) -> JsonObject:
    """By keys in which letter case, `_` and `-` make no difference, and without nulls."""
    return {_fold(key): value for key, value in data.items() if value is not None}


def _fold(key: str) -> str:
    return re.sub("[-_ ]", "", key.lower())


def _as_list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value]


def _is_tool(item: Json) -> bool:
    keys = folded(item).keys() if isinstance(item, dict) else set[str]()
    return not keys.isdisjoint((*_SCHEMA_KEYS, *_WRAPPERS, "functiondeclarations"))


def _listed(items: list[Json], key: str, context: _Context) -> Found:
    for index, item in enumerate(items):
        with located(f"{key}[{index}]"):
            if key or isinstance(item, dict):
                yield from _found(expect(item, dict, "a tool"), replace(context, listed=bool(key)))


def _found(raw: JsonObject, context: _Context) -> Found:
    data = folded(raw)
    has_schema, kind = any(key in data for key in _SCHEMA_KEYS), data.get("type", "function")
    wrapped = [data[key] for key in _WRAPPERS if isinstance(data.get(key), dict)]
    is_entry = context.listed or context.among_tools
    if wrapped:
        yield _declaration([raw, wrapped[0]], context)
    elif data.keys() & _LISTS:
        yield from _lists(raw, context)
    elif has_schema and (kind == "function" or "name" in data):
        yield _declaration([raw], context)
    elif is_entry and kind == "custom":
        name = (data["custom"] if isinstance(data.get("custom"), dict) else data).get("name")
        yield PassedOver(f"{name} was not tried: a custom tool takes free text, not arguments")
    elif is_entry and kind != "function":
        yield _built_in(data.get("name", kind))
    elif is_entry and data and all(_is_switch(*member) for member in data.items()):
        yield from (_built_in(key) for key in raw if raw[key] is not None)
    elif context.listed or (
        "name" in data and data.keys() <= {"name", "description", "type", "strict"}
    ):
        yield _declaration([raw], context)
    else:
        for inner in (data[key] for key in _ENVELOPES if isinstance(data.get(key), dict)):
            yield from _found(inner, _Context(context.source))


def _lists(raw: JsonObject, context: _Context) -> Found:
    data = folded(raw)
    if data.get("type") == "namespace":
        context = replace(context, namespace=required(data, "name", str))
    for key in (key for key in _LISTS if key in data):
        items = expect([data[key]] if isinstance(data[key], dict) else data[key], list, f'"{key}"')
        yield from _listed(items, key, replace(context, gemini=key == "functiondeclarations"))
    if "functiondeclarations" in data:
        yield from (_built_in(key) for key, value in raw.items() if _is_switch(_fold(key), value))
    # What a tool search has loaded stands in the conversation.
    for item in _as_list(data.get("input")):
        if isinstance(item, dict) and isinstance(item.get("tools"), list):
            with located("input"):
                yield from _lists(item, context)


def _is_switch(key: str, value: Json) -> bool:
    """Gemini turns a tool of its own on by a key, whose value holds that tool's settings."""
    is_ours = key in (*_SCHEMA_KEYS, *_LISTS, *_ENVELOPES, *_LIKE_A_SCHEMA)
    return not is_ours and isinstance(value, dict) and not _is_tool(value)


def _built_in(name: Json) -> PassedOver:
    return PassedOver(f"{name} was not tried: it is a provider's own tool")


def _declaration(layers: list[JsonObject], context: _Context) -> Declaration:
    """The inner of two layers has the last word."""
    data = {key: value for layer in layers for key, value in folded(layer).items()}
    name = required(data, "name", str)
    if not name.strip():
        raise UsageError('"name" is empty')
    holder, key = _place_of_schema(layers)
    with located(f"tool {name[:80]!r}"):
        if key is None:
            _refuse_misplaced_schema(data)
        schema = None if key is None else read_schema(holder[key], gemini=context.gemini)
        strict = expect(data["strict"], bool, '"strict"') if "strict" in data else None
        tool = Tool(name, undescribed(schema), strict)
        if len(tool.key) > MAX_SCHEMA_CHARACTERS:
            raise UsageError(f"larger than the limit of {MAX_SCHEMA_CHARACTERS:,} characters")
        if SURROGATE.search(tool.key):
            raise UsageError("holds a lone surrogate, which is not text that an engine can receive")
    hints = folded(data["annotations"]) if isinstance(data.get("annotations"), dict) else {}
    destructive = hints.get("destructivehint") is True and hints.get("readonlyhint") is not True
    described = Tool(name, schema, strict)
    own = OwnTool(tool, name, context.source, destructive, described, context.namespace)
    return Declaration(own, holder, key, context.gemini)


def _place_of_schema(layers: list[JsonObject]) -> tuple[JsonObject, str | None]:
    for wanted in _SCHEMA_KEYS:
        for layer in reversed(layers):
            for key, value in layer.items():
                if _fold(key) == wanted and value is not None:
                    is_bedrocks = isinstance(value, dict) and value.keys() == {"json"}
                    return (value, "json") if is_bedrocks else (layer, key)
    return layers[-1], None


def _refuse_misplaced_schema(data: JsonObject) -> None:
    """Taken for a tool without arguments, it would be called safe."""
    for key, value in data.items():
        is_schema = isinstance(value, dict) and "properties" in value
        if value and (key in _LIKE_A_SCHEMA or (is_schema and "output" not in key)):
            raise UsageError(
                f'has "{key}", but no JSON Schema under "parameters", "input_schema" or '
                '"inputSchema"'
            )


def read_schema(written: Json, *, gemini: bool) -> Json:
    if isinstance(written, str):  # Logs often hold it as JSON text.
        with located("its schema"):
            written = files.parse_json(written)
    if not isinstance(written, dict):
        raise UsageError(f"its schema must be an object, not {exact_json.type_of(written)}")
    return with_null_unions(plain_schema(written)) if gemini else plain_schema(written)
