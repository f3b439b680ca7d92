"""Finding one's way around a JSON Schema."""

import re
from collections.abc import Callable, Iterator
from typing import TypeAlias
from urllib.parse import unquote

from callfuzz import patterns
from callfuzz.cpu_limit import check_time
from callfuzz.exact_json import Json, JsonObject, type_of

Schema: TypeAlias = JsonObject | bool

COMBINATORS = ("anyOf", "oneOf", "allOf")
CONDITIONS = ("not", "if", "then", "else")
# One string that is certainly valid for each `format`.
FORMAT_EXAMPLES = {
    "date": "2024-02-29",
    "date-time": "2024-02-29T13:05:00Z",
    "time": "13:05:00Z",
    "duration": "P3D",
    "email": "ada@example.com",
    "hostname": "example.com",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "uri": "https://example.com/a?b=1&c=2",
    "uuid": "123e4567-e89b-42d3-a456-426614174000",
}
_MOST_HOPS = 6
_ONE = (
    *("items", "additionalItems", "unevaluatedItems", "contains"),
    *("additionalProperties", "unevaluatedProperties", "propertyNames"),
    *CONDITIONS,
)
_MANY = (*COMBINATORS, "prefixItems", "items")
_BY_NAME = (
    *("properties", "patternProperties", "$defs", "definitions"),
    *("dependentSchemas", "dependencies"),
)


def rewrite(schema: Json, change: Callable[[JsonObject], Json]) -> Json:
    """A copy with `change` applied to each subschema, innermost first."""
    if not isinstance(schema, dict):
        return schema
    copy = {}
    for keyword, value in schema.items():
        if keyword in _MANY and isinstance(value, list):
            value = [rewrite(item, change) for item in value]
        elif keyword in _BY_NAME and isinstance(value, dict):
            value = {name: rewrite(item, change) for name, item in value.items()}
        elif keyword in _ONE:
            value = rewrite(value, change)
        copy[keyword] = value
    return change(copy)


def subschemas(schema: Json) -> Iterator[JsonObject]:
    """The schema and each one inside it. A property named like a keyword is not taken for one."""
    if not isinstance(schema, dict):
        return
    yield schema
    for keyword, value in schema.items():
        if keyword in _MANY and isinstance(value, list):
            children = value
        elif keyword in _BY_NAME and isinstance(value, dict):
            children = list(value.values())
        else:
            children = [value] if keyword in _ONE else []
        for child in children:
            yield from subschemas(child)


def parts(root: Json) -> Iterator[tuple[str, JsonObject]]:
    """The root, then each schema that only a `$ref` reaches, after that `$ref`."""
    pending, seen = [("", root)], set[int]()
    for reference, part in pending:
        if isinstance(part, dict) and id(part) not in seen:
            yield reference, part
            for sub in subschemas(part):
                seen.add(id(sub))
                if "$ref" in sub:
                    pending.append((sub["$ref"], follow(sub["$ref"], root)))


def reachable(root: Json) -> Iterator[JsonObject]:
    """Every schema that validation can meet."""
    return (sub for _, part in parts(root) for sub in subschemas(part))


def steps(reference: str) -> list[str]:
    """The keys and indexes that a `$ref` names, from the root down."""
    return [s.replace("~1", "/").replace("~0", "~") for s in unquote(reference).split("/")[1:]]


def follow(reference: Json, root: Json) -> Schema | None:
    """What a local `$ref` points at. None for a dangling or remote one, which is never fetched."""
    check_time()
    if not isinstance(reference, str) or not re.match(r"#(/|$)", reference):
        return None
    node = root
    for step in steps(reference):
        try:
            node = node[int(step) if isinstance(node, list) else step]
        except (LookupError, TypeError, ValueError):
            return None
    return node if isinstance(node, dict | bool) else None


def dangling(schema: Json, root: Json) -> list[str]:
    """The references in the schema that lead nowhere."""
    references = (sub["$ref"] for sub in subschemas(schema) if "$ref" in sub)
    return [str(reference) for reference in references if follow(reference, root) is None]


def member(schema: JsonObject, key: str) -> Json:
    """The schema that this object schema itself gives the key."""
    if key in schema.get("properties", {}):
        return schema["properties"][key]
    for pattern, matching in schema.get("patternProperties", {}).items():
        if patterns.matches(pattern, key):
            return matching
    return schema.get("additionalProperties", True)


def infer(*values: Json) -> JsonObject:
    """The plainest schema that describes all of the values."""
    kinds: list[JsonObject] = []
    for kind in dict.fromkeys(map(type_of, values)):
        own = [value for value in values if type_of(value) == kind]
        kinds.append({"type": kind})
        if kind == "object":
            keys = dict.fromkeys(key for value in own for key in value)
            kinds[-1]["properties"] = {k: infer(*(v[k] for v in own if k in v)) for k in keys}
        elif kind == "array":
            kinds[-1]["items"] = infer(*([item for value in own for item in value] or [""]))
    return kinds[0] if len(kinds) == 1 else {"anyOf": kinds}


def alternatives(schema: Json, root: Json, hops: int = 0) -> Iterator[JsonObject]:
    """The schema, and each one that it reaches through references and combinators."""
    if not isinstance(schema, dict) or hops > _MOST_HOPS:
        return
    yield schema
    for keyword in COMBINATORS:
        for part in schema.get(keyword, ()):
            yield from alternatives(part, root, hops + 1)
    if "$ref" in schema:
        yield from alternatives(follow(schema["$ref"], root), root, hops + 1)


def described(
    value: Json, schemas: list[Json], root: Json
) -> Iterator[tuple[Json, list[JsonObject]]]:
    """The value and everything inside it, each with the schemas that may describe it."""
    options = [option for schema in schemas for option in alternatives(schema, root)]
    yield value, options
    if isinstance(value, dict):
        for key, child in value.items():
            yield from described(child, [member(option, key) for option in options], root)
    elif isinstance(value, list):
        for index, child in enumerate(value):
            leading = [option.get("prefixItems", ())[index : index + 1] for option in options]
            items = [option.get("items") for option in options]
            yield from described(child, [s for found in leading for s in found] + items, root)
