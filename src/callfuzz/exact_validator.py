"""`jsonschema`'s validator, taught exact numbers, ECMAScript's patterns and the limit of time."""

from collections.abc import Callable, Iterator
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from functools import cache
from typing import Any, TypeAlias

import jsonschema

from callfuzz import patterns, schemas
from callfuzz.cpu_limit import check_time
from callfuzz.exact_json import Json, JsonObject, is_number

_REFERENCES = ("$ref", "$dynamicRef")
_EXACT = Context(MAX_PREC, Emin=MIN_EMIN, Emax=MAX_EMAX)

Keyword: TypeAlias = Callable[[Any, Json, Json, JsonObject], Any]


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
        _check_stack()
        return original(*arguments)

    return check


def _check_stack(frames: int = 60) -> None:
    """Lets a cycle of references overflow here. In `jsonschema`'s Rust code that is a panic."""
    if frames:
        _check_stack(frames - 1)


@cache
def exact_validator(draft: Any) -> Any:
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
