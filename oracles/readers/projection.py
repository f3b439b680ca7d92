"""What a schema says about the type of a value, and about one member or item of it.

Each answer errs towards admitting too much, so that no valid reading is ever ruled out here.
"""

from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import TypeVar

from callfuzz import patterns
from callfuzz.exact_json import Json, JsonObject, type_of
from callfuzz.schema_keywords import (
    ANY_TYPE,
    admitted_types,
    composition,
    item_schema,
    listed_values,
)
from callfuzz.schemas import Schema

T = TypeVar("T")
ALL_TYPES = frozenset(ANY_TYPE)


def type_name(value: Json) -> str:
    """As JSON Schema sees it, to which `1.0` is an integer."""
    if type_of(value) == "number" and value == Decimal(value).to_integral_value():
        return "integer"
    return type_of(value)


def declared_types(schema: Json, root: Json) -> frozenset[str]:
    return _fold(
        schema,
        root,
        _own_types,
        lambda parts: ALL_TYPES.intersection(*parts),
        lambda parts: frozenset().union(*parts),
    )


def child(schema: Json, root: Json, step: str | int) -> Json:
    """The schema of an object's member, by key, or of an array's item, by index."""
    return _fold(schema, root, lambda node: _own_child(node, step), _all_of, _any_of)


def _fold(
    schema: Json,
    root: Json,
    own: Callable[[JsonObject], T],
    both: Callable[[list[T]], T],
    either: Callable[[list[T]], T],
) -> T:
    """Joins what `own` says of each schema that applies to the same value."""
    known: dict[int, T] = {}

    def visit(node: Json) -> T:
        if not isinstance(node, dict):
            return either([]) if node is False else both([])
        if id(node) not in known:
            known[id(node)] = both([])  # A cycle of references adds no constraint.
            _, also, choices = composition(node, root)
            parts = [own(node), *map(visit, also)]
            if "if" in node:
                choices.append([node.get("then"), node.get("else")])
            parts += [either([*map(visit, branches)]) for branches in choices]
            known[id(node)] = both(parts)
        return known[id(node)]

    try:
        return visit(schema)
    except RecursionError:
        return both([])


def _own_types(schema: JsonObject) -> frozenset[str]:
    types = admitted_types(schema)
    if (listed := listed_values(schema)) is not None:
        types &= set(map(type_name, listed))
    # OpenAPI's keyword, which some parsers honour.
    return frozenset(types | {"null"} if schema.get("nullable") is True else types)


def _own_child(schema: JsonObject, step: str | int) -> Schema:
    if ("object" if isinstance(step, str) else "array") not in _own_types(schema):
        return False
    parts = _member(schema, step) if isinstance(step, str) else [item_schema(schema, step)]
    if (listed := listed_values(schema)) is not None:
        if isinstance(step, str):
            inside = [v[step] for v in listed if isinstance(v, dict) and step in v]
        else:
            inside = [v[step] for v in listed if isinstance(v, list) and step < len(v)]
        parts.append({"enum": inside})
    return _all_of(parts)


def _member(schema: JsonObject, key: str) -> list[Json]:
    by_pattern = schema.get("patternProperties", {}).items()
    parts = [matching for pattern, matching in by_pattern if patterns.matches(pattern, key)]
    if key in schema.get("properties", {}):
        parts.append(schema["properties"][key])
    return parts or [schema.get("additionalProperties", True)]


def _all_of(parts: list[Json]) -> Schema:
    return _join("allOf", parts, neutral=True)


def _any_of(parts: list[Json]) -> Schema:
    return _join("anyOf", parts, neutral=False)


def _join(keyword: str, parts: Iterable[Json], *, neutral: bool) -> Schema:
    """Flat and without repeats, so that projecting a recursive schema does not make it grow."""
    kept: dict[str, Json] = {}
    for part in parts:
        if isinstance(part, dict):
            kept |= {repr(p): p for p in (part[keyword] if part.keys() == {keyword} else [part])}
        elif part is not neutral:
            return not neutral
    branches: list[Schema] = list(kept.values())
    return {keyword: branches} if len(branches) > 1 else branches[0] if branches else neutral
