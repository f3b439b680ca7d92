"""Holding arguments to a schema with `jsonschema`, offline and within a limit of time.

It is taught exact numbers, and ECMAScript's patterns.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from functools import cache, lru_cache
from typing import Any, TypeAlias

import jsonschema
from referencing import Registry
from referencing.exceptions import Unresolvable

from callfuzz import patterns, schemas
from callfuzz.case import Tool
from callfuzz.cpu_limit import check_time, refused_if_slow
from callfuzz.errors import UsageError
from callfuzz.exact_json import Json, JsonObject, is_number

_LARGEST_EXPONENT = 5000  # Past this, exact arithmetic takes too long.
_BOUNDS = (
    *("multipleOf", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *(end + size for end in ("min", "max") for size in ("Length", "Items", "Properties")),
)
_REFERENCES = ("$ref", "$dynamicRef")
_EXACT = Context(MAX_PREC, Emin=MIN_EMIN, Emax=MAX_EMAX)

Keyword: TypeAlias = Callable[[Any, Json, Json, JsonObject], Any]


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
    if is_number(value) and not _is_multiple(Decimal(str(value)), Decimal(str(step))):
        yield jsonschema.ValidationError(f"{value} is not a multiple of {step}")


def _is_multiple(value: Decimal, step: Decimal) -> bool:
    """Exact, in a time that depends on the digits and not on the exponents."""
    (_, digits, exponent), (_, unit, unit_exponent) = value.as_tuple(), step.as_tuple()
    # A step of n digits has fewer than 4n factors of 2 or 5, so further zeros change nothing.
    shift = max(-len(digits), min(int(exponent) - int(unit_exponent), 4 * len(unit)))
    return not _EXACT.remainder(Decimal((0, digits, shift)), Decimal((0, unit, 0)))


def _pattern(_validator: object, pattern: str, value: Json, _schema: object) -> Iterator[Any]:
    if isinstance(value, str) and patterns.matches(pattern, value) is False:
        yield jsonschema.ValidationError(f"{value!r} does not match {pattern!r}")


def _pattern_properties(
    validator: Any, by_pattern: JsonObject, value: Json, _schema: object
) -> Iterator[Any]:
    for pattern, schema in by_pattern.items():
        for key in value if isinstance(value, dict) else ():
            if patterns.matches(pattern, key):
                yield from validator.descend(value[key], schema, path=key, schema_path=pattern)


def _declared(value: JsonObject, schema: JsonObject) -> Iterator[str]:
    """A pattern that cannot be read may have been meant for any key."""
    for key in value:
        matches = (patterns.matches(p, key) for p in schema.get("patternProperties", ()))
        if key in schema.get("properties", ()) or any(match is not False for match in matches):
            yield key


def _evaluated(validator: Any, value: JsonObject, schema: Json) -> Iterator[str]:
    """The keys that the schema speaks of, itself or through the parts of it that apply."""
    if not isinstance(schema, dict):
        return
    if "additionalProperties" in schema or "unevaluatedProperties" in schema:
        yield from value
    yield from _declared(value, schema)

    def holds(part: Json) -> bool:
        return next(validator.descend(value, part), None) is None

    parts = [*schema.get("allOf", ())]
    parts += filter(holds, [*schema.get("anyOf", ()), *schema.get("oneOf", ())])
    parts += [part for key, part in schema.get("dependentSchemas", {}).items() if key in value]
    if "if" in schema:
        parts += map(schema.get, ("if", "then") if holds(schema["if"]) else ("else",))
    for part in parts:
        yield from _evaluated(validator, value, part)
    for keyword in schema.keys() & _REFERENCES:
        check_time()
        found = validator._resolver.lookup(schema[keyword])
        yield from _evaluated(validator.evolve(_resolver=found.resolver), value, found.contents)


def _other_properties(keyword: str, original: Keyword) -> Keyword:
    """`jsonschema` would find the keys that are left with Python's dialect of patterns."""

    def check(validator: Any, others: Json, value: Json, schema: JsonObject) -> Any:
        if not isinstance(value, dict):
            return None
        if keyword == "additionalProperties":
            taken = _declared(value, schema)
        else:
            taken = _evaluated(validator, value, {k: v for k, v in schema.items() if k != keyword})
        plain = {"properties": dict.fromkeys(taken, True), keyword: others}
        return original(validator, others, value, plain)

    return check


def _in_time(original: Keyword) -> Keyword:
    def check(*arguments: Any) -> Any:
        check_time()
        return original(*arguments)

    return check


@cache
def _exact(draft: Any) -> Any:
    keywords: dict[str, Keyword] = {
        "multipleOf": _multiple_of,
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
    }
    for keyword, original in draft.VALIDATORS.items():
        if keyword in ("additionalProperties", "unevaluatedProperties"):
            keywords[keyword] = _other_properties(keyword, original)
        elif keyword in (*_REFERENCES, *schemas.COMBINATORS):
            keywords[keyword] = _in_time(original)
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


def _undeclared(schema: Json) -> Json:
    """Wherever it meets `$schema`, jsonschema switches back to its own inexact class."""
    return schemas.rewrite(schema, lambda sub: {k: v for k, v in sub.items() if k != "$schema"})


@lru_cache(maxsize=256)
def _validator(tool: Tool) -> Any:
    schema = _undeclared(tool.parameters or {})
    return _exact(_draft(schema))(schema, registry=Registry())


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
    with refused_if_slow(f"the schema of tool {tool.name!r}"):
        error = jsonschema.exceptions.best_match(draft(draft.META_SCHEMA).iter_errors(schema))
    if error is not None:
        place = ".".join(["parameters", *map(str, error.absolute_path)])
        raise UsageError(f"tool {tool.name!r}: {place} is not valid JSON Schema: {error.message}")


def check_bounds(tool: Tool) -> None:
    """Raises on a bound such as `1e999999999`, which nothing could write out in full."""
    for sub in schemas.subschemas(tool.parameters):
        for keyword in _BOUNDS:
            bound = sub.get(keyword)
            if isinstance(bound, Decimal) and abs(bound.adjusted()) > _LARGEST_EXPONENT:
                raise UsageError(
                    f"tool {tool.name!r}: `{keyword}` is {str(bound)[:40]}, past the limit of "
                    f"{_LARGEST_EXPONENT:,} for an exponent"
                )


def check_patterns(tool: Tool) -> None:
    """Raises on a pattern that is no regular expression. In validation it constrains nothing."""
    for sub in schemas.subschemas(tool.parameters):
        for pattern in (*sub.get("patternProperties", ()), sub.get("pattern")):
            if isinstance(pattern, str) and patterns.matches(pattern, "") is None:
                raise UsageError(
                    f"tool {tool.name!r}: the pattern {pattern[:80]!r} is no regular expression "
                    "in ECMAScript's dialect, which JSON Schema uses"
                )
