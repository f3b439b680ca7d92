"""JSON that loses no digit, and tells `1` from `true`."""

import json
import math
from collections.abc import Callable, Iterator
from decimal import Decimal, InvalidOperation
from functools import cache
from typing import Any, NoReturn, Self, TypeAlias

Json: TypeAlias = Any
JsonObject: TypeAlias = dict[str, Any]

_LONGEST_INT = 4000  # CPython refuses to convert much longer ones.


class Number(Decimal):
    """A JSON number that remembers how it was spelled."""

    spelling: str

    def __new__(cls, spelling: str) -> Self:
        try:
            number = super().__new__(cls, spelling)
        except InvalidOperation:
            raise ValueError(f"the number {spelling[:40]} is past the limit of exponents") from None
        number.spelling = spelling
        return number

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (self.spelling,)

    def __repr__(self) -> str:
        return self.spelling


def _integer(spelling: str) -> int | Number:
    return Number(spelling) if spelling == "-0" or len(spelling) > _LONGEST_INT else int(spelling)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


class RepeatedKey(ValueError):
    """RFC 8259 leaves open what such an object means."""


def unique_members(pairs: list[tuple[str, Json]]) -> JsonObject:
    if len(members := dict(pairs)) < len(pairs):
        raise RepeatedKey
    return members


@cache
def decoder(*, unique_keys: bool = False) -> json.JSONDecoder:
    return json.JSONDecoder(
        parse_float=Number,
        parse_int=_integer,
        parse_constant=_refuse_constant,
        object_pairs_hook=unique_members if unique_keys else None,
    )


def loads(text: str) -> Json:
    """Raises ValueError on anything but JSON."""
    try:
        return decoder().decode(text)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def dumps(
    value: Json, *, compact: bool = False, ascii_only: bool = False, indent: int | None = None
) -> str:
    encoder = _encoder(compact, ascii_only, indent)
    if isinstance(value, dict | list | tuple):
        try:
            return encoder.encode(value)
        except TypeError:  # It cannot write a decimal.
            pass
    return _write(value, encoder, "\n" if indent else "", " " * (indent or 0))


@cache
def _encoder(compact: bool, ascii_only: bool, indent: int | None) -> json.JSONEncoder:
    separators = (",", ":") if compact else (", " if indent is None else ",", ": ")
    return json.JSONEncoder(ensure_ascii=ascii_only, separators=separators, indent=indent)


def _write(item: Json, encoder: json.JSONEncoder, margin: str, step: str) -> str:
    if isinstance(item, Decimal):
        return item.spelling if isinstance(item, Number) else str(item)
    if type(item) is int:
        return str(item)
    if not item or not isinstance(item, dict | list | tuple):
        return encoder.encode(item)
    inner, colon = margin + step, encoder.key_separator
    comma = encoder.item_separator + inner
    if isinstance(item, dict):
        members = [
            encoder.encode(k) + colon + _write(v, encoder, inner, step) for k, v in item.items()
        ]
        return "{" + inner + comma.join(members) + margin + "}"
    return "[" + inner + comma.join([_write(v, encoder, inner, step) for v in item]) + margin + "]"


def type_of(value: Json) -> str:
    """The JSON Schema type. A number written with a point or an exponent is a `number`."""
    match value:
        case None:
            return "null"
        case bool():
            return "boolean"
        case int():
            return "integer"
        case str():
            return "string"
        case list():
            return "array"
        case dict():
            return "object"
    return "number"


def is_number(value: Json) -> bool:
    return value is not None and not isinstance(value, (str, dict, list, bool))


def same(left: Json, right: Json) -> bool:
    """Equal in type and value. Numbers compare as decimals, and key order is ignored."""
    return bool(left == right) and _same_booleans(left, right)


def _same_booleans(left: Json, right: Json) -> bool:
    """Of values that Python calls equal, as it does `1` and `true`."""
    if isinstance(left, dict):
        return all(map(_same_booleans, left.values(), map(right.get, left)))
    if isinstance(left, list):
        return all(map(_same_booleans, left, right))
    return isinstance(left, bool) == isinstance(right, bool)


def same_as_read(left: Json, right: Json) -> bool:
    """As `same`, or equal to a client that reads a number with a point or exponent as a double."""

    def as_read(node: Json) -> Json:
        return float(node) if isinstance(node, Decimal) and math.isfinite(node) else node

    return same(left, right) or same(transform(left, as_read), transform(right, as_read))


def nodes(value: Json) -> Iterator[Json]:
    """The value and everything inside it."""
    yield value
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from nodes(child)


def transform(
    value: Json, change: Callable[[Json], Json], rename: Callable[[str], str] = str
) -> Json:
    """A copy with `change` applied to every node, children first, and `rename` to every key."""
    if isinstance(value, dict):
        value = {rename(k): transform(v, change, rename) for k, v in value.items()}
    elif isinstance(value, list):
        value = [transform(v, change, rename) for v in value]
    return change(value)


def depth(value: Json) -> int:
    """How deeply the value nests. Safe on any depth."""
    level, deepest = [value], 0
    while level := [v for v in level if isinstance(v, dict | list)]:
        deepest += 1
        level = [c for v in level for c in (v.values() if isinstance(v, dict) else v)]
    return deepest
