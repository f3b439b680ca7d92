"""Joins schemas into one that admits exactly the same values, or declines to."""

from callfuzz import exact_json, schemas
from callfuzz.exact_json import Json, JsonObject
from callfuzz.schema_keywords import composition

_ANNOTATIONS = {"title", "description", "default", "examples", "deprecated", "$comment", "$schema"}
_ANNOTATIONS |= {"readOnly", "writeOnly", "$defs", "definitions"}
_OF_AN_OBJECT = {"type", "properties", "required", "additionalProperties"}
_MOST_HOPS = 8


def constraints(schema: JsonObject) -> set[str]:
    return {key for key in schema if key not in _ANNOTATIONS and not key.startswith("x-")}


def unwrapped(outer: JsonObject, keyword: str, inner: Json) -> JsonObject | None:
    """`inner` in the place of the keyword that held it, if nothing beside that constrains."""
    if constraints(outer) != {keyword} or not isinstance(inner, dict):
        return None
    merged: JsonObject = {}
    for key, value in outer.items():
        if key == keyword:
            merged |= {k: v for k, v in inner.items() if k == keyword or k not in outer}
        else:
            merged[key] = value
    return merged


def inlined(schema: Json, root: JsonObject, hops: int = 0) -> Json:
    """With its type in plain sight. What lies deeper keeps its references."""
    if not isinstance(schema, dict) or hops > _MOST_HOPS:
        return schema
    if "$ref" in schema:
        target = schemas.follow(schema["$ref"], root)
        whole = None if target is root else unwrapped(schema, "$ref", target)
        return schema if whole is None else inlined(whole, root, hops + 1)
    for keyword in [keyword for keyword in schemas.COMBINATORS if keyword in schema]:
        parts = [inlined(part, root, hops + 2) for part in schema[keyword]]
        if keyword != "allOf":  # Zod writes an optional value as a union with "nothing".
            parts = [part for part in parts if part != {"not": {}}] or parts
        schema = with_branches(schema, keyword, parts)
    return schema


def with_branches(schema: JsonObject, keyword: str, branches: list[Json]) -> JsonObject:
    alone = unwrapped(schema, keyword, branches[0]) if len(branches) == 1 else None
    return schema | {keyword: branches} if alone is None else alone


def flattened(root: JsonObject) -> JsonObject | None:
    """One object in the place of the root's `$ref` or `allOf`."""
    parts = _conjuncts(root, root, 0)
    if not parts or len(parts) == 1:
        return None
    properties: JsonObject = {}
    for key, schema in (member for part in parts for member in part.get("properties", {}).items()):
        is_same = key not in properties or exact_json.same(properties[key], schema)
        properties[key] = schema if is_same else {"allOf": [properties[key], schema]}
    # A part's `additionalProperties` also applies to what only the other parts declare.
    closing = [part for part in parts if part.get("additionalProperties", True) is not True]
    if len(closing) > 1 or any(
        p.get("properties", {}).keys() != properties.keys() for p in closing
    ):
        return None
    if any(part.get("type", "object") != "object" for part in parts):
        return None
    merged = {"type": "object"} | parts[0] | {"properties": properties}
    if required := list(dict.fromkeys(key for part in parts for key in part.get("required", ()))):
        merged["required"] = required
    if closing:
        merged["additionalProperties"] = closing[0]["additionalProperties"]
    return merged


def _conjuncts(schema: Json, root: JsonObject, hops: int) -> list[JsonObject] | None:
    """The schema's own keywords, and then those of each that applies as well."""
    if not isinstance(schema, dict) or hops > _MOST_HOPS:
        return None
    own, also, unions = composition(schema, root)
    if unions or constraints(own) - _OF_AN_OBJECT:
        return None
    found = [own]
    for part in also:
        if (inner := _conjuncts(part, root, hops + 1)) is None:
            return None
        found += inner
    return found
