"""Holding arguments to a schema, offline and within a limit of time."""

from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

import jsonschema
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable

from callfuzz import patterns, schemas
from callfuzz.case import Tool
from callfuzz.cpu_limit import refused_if_slow
from callfuzz.errors import UsageError
from callfuzz.exact_json import Json, JsonObject
from callfuzz.exact_validator import exact_validator

_LARGEST_EXPONENT = 5000  # Past this, exact arithmetic takes too long.
_BOUNDS = (
    *("multipleOf", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *(end + size for end in ("min", "max") for size in ("Length", "Items", "Properties")),
)


@dataclass(frozen=True)
class SchemaError:
    keyword: str
    path: tuple[str | int, ...]
    message: str

    def __str__(self) -> str:
        return f"{'.'.join(map(str, self.path)) or 'arguments'}: {self.message}"


def _draft(schema: JsonObject) -> Any:
    """Tools seldom name their draft, so the spellings that only older drafts have decide."""
    subs = list(schemas.reachable(schema))
    if any(
        isinstance(s.get(k), bool) for s in subs for k in ("exclusiveMinimum", "exclusiveMaximum")
    ):
        return jsonschema.Draft4Validator
    if any(isinstance(sub.get("items"), list) for sub in subs):
        return jsonschema.Draft7Validator
    return jsonschema.Draft202012Validator


def _undeclared(schema: Json) -> Json:
    """Wherever it meets `$schema`, jsonschema switches back to its own inexact class."""
    return schemas.rewrite(schema, lambda sub: {k: v for k, v in sub.items() if k != "$schema"})


@lru_cache(maxsize=256)
def _validator(tool: Tool) -> Any:
    schema = _undeclared(tool.parameters or {})
    return exact_validator(_draft(schema))(schema, registry=Registry())


def schema_errors(tool: Tool, arguments: Json) -> list[SchemaError]:
    """What is wrong with the arguments. A reference that leads nowhere constrains nothing."""
    try:
        with refused_if_slow(f"the schema of tool {tool.name!r}"):
            errors = list(_validator(tool).iter_errors(arguments))
    except (Unresolvable, RecursionError):
        return []
    telling = map(_most_telling, errors)
    return [SchemaError(str(e.validator), tuple(e.absolute_path), e.message) for e in telling]


def _most_telling(error: jsonschema.ValidationError) -> jsonschema.ValidationError:
    """Under a union, the error of a branch whose type the value has."""
    branches: dict[object, list[jsonschema.ValidationError]] = {}
    for inner in error.context or ():
        if inner.relative_schema_path:  # The branch `false` has none.
            branches.setdefault(inner.relative_schema_path[0], []).append(inner)
    for found in branches.values():
        if not any(e.validator == "type" and not e.relative_path for e in found):
            return _most_telling(found[0])
    return error


def fits(tool: Tool, schema: Json, value: Json) -> bool:
    """Whether the value is valid for a schema that stands inside the tool's."""
    if '"$schema"' in tool.key:
        schema = _undeclared(schema)
    try:
        with refused_if_slow(f"the schema of tool {tool.name!r}"):
            return bool(_validator(tool).evolve(schema=schema).is_valid(value))
    except (Unresolvable, RecursionError):
        return True


def check_schema(tool: Tool) -> None:
    """Raises unless the tool's parameters are a JSON Schema of some draft."""
    schema = _undeclared(tool.parameters or {})
    draft = _draft(schema)
    meta = draft(draft.META_SCHEMA)
    with refused_if_slow(f"the schema of tool {tool.name!r}"):
        for start, part in schemas.parts(schema):
            if error := jsonschema.exceptions.best_match(meta.iter_errors(part)):
                place = ".".join([start or "parameters", *map(str, error.absolute_path)])
                raise UsageError(
                    f"tool {tool.name!r}: {place} is not valid JSON Schema: {error.message}"
                )
        _check_addresses(tool, schema)


def _check_addresses(tool: Tool, schema: JsonObject) -> None:
    """One may lead nowhere, but not to a value that is no schema."""
    resolver = Registry().with_resource("", Resource.opaque(schema)).resolver()
    for sub in schemas.reachable(schema):
        for keyword in ("$id", "$ref", "$dynamicRef"):
            if not isinstance(address := sub.get(keyword), str):
                continue
            try:
                urlsplit(address)
                is_sound = keyword == "$id" or isinstance(
                    resolver.lookup(address).contents, dict | bool
                )
            except Unresolvable:
                continue
            except (TypeError, ValueError):
                is_sound = False
            if not is_sound:
                raise UsageError(f"tool {tool.name!r}: `{keyword}` {address!r} names no schema")


def check_bounds(tool: Tool) -> None:
    """Raises on a bound such as `1e999999999`, which nothing could write out in full."""
    for sub in schemas.reachable(tool.parameters):
        for keyword in _BOUNDS:
            bound = sub.get(keyword)
            if isinstance(bound, Decimal) and abs(bound.adjusted()) > _LARGEST_EXPONENT:
                raise UsageError(
                    f"tool {tool.name!r}: `{keyword}` is {str(bound)[:40]}, past the limit of "
                    f"{_LARGEST_EXPONENT:,} for an exponent"
                )


def check_patterns(tool: Tool) -> None:
    """Raises on a pattern that is no regular expression. In validation it constrains nothing."""
    for sub in schemas.reachable(tool.parameters):
        for pattern in (*sub.get("patternProperties", ()), sub.get("pattern")):
            if isinstance(pattern, str) and patterns.matches(pattern, "") is None:
                raise UsageError(
                    f"tool {tool.name!r}: the pattern {pattern[:80]!r} is no regular expression "
                    "in ECMAScript's dialect, which JSON Schema uses"
                )
