"""Values built valid for a schema, whether callfuzz drew the schema or a user wrote it."""

from contextlib import suppress
from functools import lru_cache
from itertools import cycle, islice

from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument

from callfuzz import exact_json, patterns, schema_keywords, schemas
from callfuzz.case import Tool
from callfuzz.exact_json import Json, JsonObject
from callfuzz.schema_keywords import composition, item_schema, item_schemas
from callfuzz.strategies.choices import chance, pick, some
from callfuzz.strategies.names import draw_keys
from callfuzz.strategies.numbers import LIMITS, draw_number
from callfuzz.strategies.sizes import LONGEST_ARRAY, LONGEST_STRING, draw_size
from callfuzz.strategies.swarm import Swarm
from callfuzz.strategies.text import draw_text, lengthened
from callfuzz.validation import fits

# Past this depth only what the schema demands is built, so that recursion ends.
_OPTIONAL_DEPTH = 4
_MAX_DEPTH = 24
_MAX_SIZE = 10_000
_ATTEMPTS = 8
# A long array repeats so many, since a draw has only so many bytes.
_DISTINCT_ITEMS = 7
# A value for these is built for the rest of its schema, and then checked.
_CHECKED = frozenset(
    {"oneOf", "allOf", "not", "if", "pattern", "uniqueItems", "contains", "propertyNames"}
    | {"dependentRequired", "dependentSchemas", "dependencies", "minProperties", "maxProperties"}
)
_COMPOSING = frozenset({"$ref", *schemas.COMBINATORS})
TYPE_HINTS = {"properties": "object", "required": "object", "items": "array", "pattern": "string"}
ANY_TYPE = schema_keywords.ANY_TYPE


class Unbuildable(Exception):
    """No value was found. The message names the keyword in the way."""


def draw_arguments(swarm: Swarm, tool: Tool) -> JsonObject:
    if tool.parameters is None:
        return {}
    arguments = draw_value(swarm, tool, {"type": "object"} | tool.parameters, depth=0)
    if not isinstance(arguments, dict):
        raise Unbuildable("type")
    return arguments


def draw_value(swarm: Swarm, tool: Tool, schema: Json, depth: int = 1) -> Json:
    """A value for a schema that stands inside the tool's."""
    if schema is False or depth > _MAX_DEPTH:
        raise Unbuildable("false" if schema is False else "$ref")
    schema = schema if isinstance(schema, dict) else {}
    composed, checked = not _COMPOSING.isdisjoint(schema), _CHECKED.intersection(schema)
    if not (composed or checked):
        return _build(swarm, tool, schema, depth)
    problem = Unbuildable(min(checked, default="anyOf"))
    for _ in range(_ATTEMPTS):
        try:
            flat = _flatten(swarm, tool, schema, depth) if composed else schema
            value = _build(swarm, tool, flat, depth)
        except Unbuildable as error:
            if depth > _OPTIONAL_DEPTH + 2:  # Retrying at every level would take exponential time.
                raise
            problem = error
            continue
        if fits(tool, schema, value):
            return value
    raise problem


def _flatten(swarm: Swarm, tool: Tool, schema: Json, depth: int, hops: int = 0) -> JsonObject:
    """One schema without references or combinators, with a branch of each union chosen."""
    if schema is False or hops > _MAX_DEPTH:
        raise Unbuildable("$ref")
    if not isinstance(schema, dict):
        return {}
    flat, parts, unions = composition(schema, tool.parameters)
    if None in parts:
        raise Unbuildable("$ref")
    for branches in unions:
        leaves = [b for b in branches if isinstance(b, dict) and "$ref" not in b]
        parts.append(pick(swarm.draw, leaves if leaves and depth > _OPTIONAL_DEPTH else branches))
    for part in parts:
        flat = merge(flat, _flatten(swarm, tool, part, depth, hops + 1))
    return flat


def merge(left: JsonObject, right: JsonObject) -> JsonObject:
    """Close to what both demand. A value built for it is still to be checked against each."""
    merged = left | right
    if "required" in left and "required" in right:
        merged["required"] = [*left["required"], *right["required"]]
    if "properties" in left and "properties" in right:
        ours, theirs = left["properties"], right["properties"]
        both = {key: {"allOf": [ours[key], theirs[key]]} for key in ours if key in theirs}
        merged["properties"] = ours | theirs | both
    return merged


def _build(swarm: Swarm, tool: Tool, schema: JsonObject, depth: int) -> Json:
    if "const" in schema:
        return schema["const"]
    if "enum" in schema:
        plain = schema.keys() <= {"enum", "title", "description", "default"}
        if members := [v for v in schema["enum"] if plain or fits(tool, schema, v)]:
            return pick(swarm.draw, members)
        raise Unbuildable("enum")
    match _draw_type(swarm, schema, depth):
        case "string":
            return _string(swarm, schema)
        case "integer" | "number" as kind:
            if (number := draw_number(swarm, schema, integer=kind == "integer")) is None:
                raise Unbuildable(next(keyword for keyword in LIMITS if keyword in schema))
            return number
        case "boolean":
            return chance(swarm.draw, 50)
        case "array":
            return _array(swarm, tool, schema, depth)
        case "object":
            return _object(swarm, tool, schema, depth)
    return None


def _draw_type(swarm: Swarm, schema: JsonObject, depth: int) -> str:
    if isinstance(named := schema.get("type"), str) and named:
        return named
    hinted = [kind for keyword, kind in TYPE_HINTS.items() if keyword in schema][:1]
    kinds = named or hinted or ANY_TYPE[: 7 if depth < _OPTIONAL_DEPTH - 1 else 5]
    return str(pick(swarm.draw, kinds))


def _string(swarm: Swarm, schema: JsonObject) -> str:
    least, most = int(schema.get("minLength", 0)), int(schema.get("maxLength", LONGEST_STRING))
    if least > min(most, _MAX_SIZE):
        raise Unbuildable("minLength")
    text = schemas.FORMAT_EXAMPLES.get(schema.get("format", "")) or draw_text(swarm)
    if "format" not in schema and swarm.uses("long-string", 50):
        text = lengthened(swarm, text, most)
    text = text[:most].ljust(least, "x")
    pattern = schema.get("pattern")
    if pattern is None or patterns.matches(pattern, text):
        return text
    if (strings := _matching(pattern)) is None:
        raise Unbuildable("pattern")
    matching = swarm.draw.example(strings)
    # A pattern without anchors may match any part of the string.
    longer = (matching + text)[:most]
    return longer if patterns.matches(pattern, longer) else matching[:most]


@lru_cache(maxsize=512)
def _matching(pattern: str) -> st.SearchStrategy[str] | None:
    """None for a pattern that Python cannot read, or Hypothesis cannot follow."""
    if (regex := patterns.approximation(pattern)) is None:
        return None
    ascii_only = pattern.isascii() and "\\u" not in pattern and regex.pattern.isascii()
    printable = st.characters(min_codepoint=32, max_codepoint=126)
    for alphabet in [printable] * ascii_only + [st.characters(codec="utf-8")]:
        with suppress(InvalidArgument, NotImplementedError, ValueError):
            strings = st.from_regex(regex, fullmatch=True, alphabet=alphabet)
            strings.validate()
            return strings
    return None


def _array(swarm: Swarm, tool: Tool, schema: JsonObject, depth: int) -> list[Json]:
    leading, rest = item_schemas(schema)
    least = int(schema.get("minItems", 0))
    most = len(leading) if rest is False else int(schema.get("maxItems", _MAX_SIZE))
    if least > min(most, _MAX_SIZE):
        raise Unbuildable("minItems")
    wanted = pick(swarm.draw, (1, 0, 1, 2, 3)) if depth < _OPTIONAL_DEPTH else 0
    if depth == 1 and swarm.uses("long-array", 30):
        wanted = draw_size(swarm.draw, 8, LONGEST_ARRAY)
    count = min(max(wanted, least, len(leading)), most)
    drawn = min(count, max(len(leading), least) + _DISTINCT_ITEMS)
    items = [draw_value(swarm, tool, item_schema(schema, n), depth + 1) for n in range(drawn)]
    items += islice(cycle(items[len(leading) :]), count - drawn)
    if schema.get("uniqueItems"):
        return list({exact_json.dumps(item): item for item in items}.values())
    return items


def _object(swarm: Swarm, tool: Tool, schema: JsonObject, depth: int) -> JsonObject:
    draw, shallow = swarm.draw, depth < _OPTIONAL_DEPTH
    declared, required = schema.get("properties", {}), schema.get("required", [])
    keys = [key for key in declared if key in required or (shallow and chance(draw, 65))]
    keys += [key for key in dict.fromkeys(required) if key not in declared]
    extra = schema.get("additionalProperties", True)
    if shallow and "patternProperties" in schema:
        keys += [
            k for k in ["extra1"] if schemas.member(schema, k) is not extra and chance(draw, 70)
        ]
    elif shallow and extra is not False:
        invited = isinstance(extra, dict) or "properties" not in schema
        if (invited and chance(draw, 70)) or swarm.uses("undeclared-keys"):
            keys += [key for key in draw_keys(swarm, 1, 2) if key not in declared]
    if (missing := min(int(schema.get("minProperties", 0)), _MAX_SIZE) - len(keys)) > 0:
        spare = [*declared, *(f"extra{number}" for number in range(missing))]
        keys += [key for key in spare if key not in keys][:missing]
    if len(keys) > 1 and swarm.uses("key-order"):
        keys = some(draw, keys, len(keys), len(keys))
    members = {}
    for key in keys:
        try:
            members[key] = draw_value(swarm, tool, schemas.member(schema, key), depth + 1)
        except Unbuildable:
            if key in required:
                raise
    return members
