"""Holding arguments to a schema with `jsonschema`, taught exact numbers and kept offline."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

import jsonschema
from referencing import Registry
from referencing.exceptions import Unresolvable

from callfuzz import schemas
from callfuzz.case import Tool
from callfuzz.errors import UsageError
from callfuzz.exact_json import Json, JsonObject, is_number

_LARGEST_EXPONENT = 5000  # Past this, exact arithmetic takes too long.


@dataclass(frozen=True)
class SchemaError:
    keyword: str
    path: tuple[str | int, ...]
    message: str

    def __str__(self) -> str:
        return f"{'.'.join(map(str, self.path)) or 'arguments'}: {self.message}"


def _is_integer(_checker: object, value: Json) -> bool:
    if isinstance(value, Decimal):
        return value == value.to_integral_value()
    return is_number(value) and value == int(value)


def _multiple_of(_validator: object, step: Json, value: Json, _schema: object) -> Iterator[Any]:
    if not is_number(value) or abs(Decimal(value).adjusted()) > _LARGEST_EXPONENT:
        return
    if Fraction(str(value)) % Fraction(str(step)):
        yield jsonschema.ValidationError(f"{value} is not a multiple of {step}")


def _pattern(_validator: object, pattern: str, value: Json, _schema: object) -> Iterator[Any]:
    if isinstance(value, str) and schemas.matches(pattern, value) is False:
        yield jsonschema.ValidationError(f"{value!r} does not match {pattern!r}")


@cache
def _exact(draft: Any) -> Any:
    keywords = {"multipleOf": _multiple_of, "pattern": _pattern}
    checker = draft.TYPE_CHECKER.redefine("integer", _is_integer)
    return jsonschema.validators.extend(draft, keywords, type_checker=checker)  # type: ignore[no-untyped-call]


def _draft(schema: JsonObject) -> Any:
    """Tools seldom name their draft, so the spellings that only older drafts have decide."""
    for sub in schemas.subschemas(schema):
        if any(isinstance(sub.get(k), bool) for k in ("exclusiveMinimum", "exclusiveMaximum")):
            return jsonschema.Draft4Validator
        if isinstance(sub.get("items"), list):
            return jsonschema.Draft7Validator
    return jsonschema.Draft202012Validator


@lru_cache(maxsize=256)
def _validator(tool: Tool) -> Any:
    # With `$schema` left in, jsonschema would switch back to its own inexact class.
    schema = {k: v for k, v in (tool.parameters or {}).items() if k != "$schema"}
    return _exact(_draft(schema))(schema, registry=Registry())


def schema_errors(tool: Tool, arguments: Json) -> list[SchemaError]:
    """What is wrong with the arguments. A reference that leads nowhere constrains nothing."""
    try:
        errors = list(_validator(tool).iter_errors(arguments))
    except (Unresolvable, RecursionError):
        return []
    telling = map(_most_telling, errors)
    return [SchemaError(str(e.validator), tuple(e.absolute_path), e.message) for e in telling]


def _most_telling(error: jsonschema.ValidationError) -> jsonschema.ValidationError:
    """Under a union, the error of a branch whose type the value has."""
    branches: dict[object, list[jsonschema.ValidationError]] = {}
    for inner in error.context or ():
        branches.setdefault(inner.relative_schema_path[0], []).append(inner)
    for found in branches.values():
        if not any(e.validator == "type" and not e.relative_path for e in found):
            return _most_telling(found[0])
    return error


def fits(tool: Tool, schema: Json, value: Json) -> bool:
    """Whether the value is valid for a schema that stands inside the tool's."""
    try:
        return bool(_validator(tool).evolve(schema=schema).is_valid(value))
    except (Unresolvable, RecursionError):
        return True


def check_schema(tool: Tool) -> None:
    """Raises unless the tool's parameters are a JSON Schema of some draft."""
    schema = {k: v for k, v in (tool.parameters or {}).items() if k != "$schema"}
    draft = _draft(schema)
    error = jsonschema.exceptions.best_match(draft(draft.META_SCHEMA).iter_errors(schema))
    if error is not None:
        place = ".".join(["parameters", *map(str, error.absolute_path)])
        raise UsageError(f"tool {tool.name!r}: {place} is not valid JSON Schema: {error.message}")
