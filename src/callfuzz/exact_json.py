"""JSON that loses no digit, and tells `1` from `true`."""

import json
import math
from collections.abc import Callable, Iterator
from decimal import Decimal, InvalidOperation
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


def decoder(
    object_pairs_hook: Callable[[list[tuple[str, Json]]], Json] | None = None,
) -> json.JSONDecoder:
    return json.JSONDecoder(
        parse_float=Number,
        parse_int=_integer,
        parse_constant=_refuse_constant,
        object_pairs_hook=object_pairs_hook,
    )


_DECODER = decoder()


def loads(text: str) -> Json:
    """Raises ValueError on anything but JSON."""
    try:
        return _DECODER.decode(text)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def dumps(
    value: Json, *, compact: bool = False, ascii_only: bool = False, indent: int | None = None
) -> str:
    comma, colon = (",", ":") if compact else (", " if indent is None else ",", ": ")

    def write(item: Json, margin: str) -> str:
        if isinstance(item, Decimal):
            return item.spelling if isinstance(item, Number) else str(item)
        if not item or not isinstance(item, dict | list | tuple):
            return json.dumps(item, ensure_ascii=ascii_only)
        inner = margin + " " * indent if indent else ""
        if isinstance(item, dict):
            members = (f"{write(k, '')}{colon}{write(v, inner)}" for k, v in item.items())
            return "{" + inner + (comma + inner).join(members) + margin + "}"
        return "[" + inner + (comma + inner).join(write(v, inner) for v in item) + margin + "]"

    try:
        return json.dumps(value, ensure_ascii=ascii_only, separators=(comma, colon), indent=indent)
    except TypeError:  # The fast encoder cannot write a decimal.
        return write(value, "\n" if indent else "")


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
    return type_of(value) in ("integer", "number")


def same(left: Json, right: Json) -> bool:
    """Equal in type and value. Numbers compare as decimals, and key order is ignored."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(v, right[k]) for k, v in left.items())
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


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
