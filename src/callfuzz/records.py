"""Dataclasses to JSON data and back. No number loses a digit, and a wrong type is named."""

from dataclasses import MISSING, fields
from decimal import Decimal
from functools import cache
from typing import Any, TypeVar, get_args, get_type_hints

import msgspec

from callfuzz.errors import UsageError, expect
from callfuzz.exact_json import Json, Number

T = TypeVar("T")
_hints: Any = cache(get_type_hints)


def convert(kind: Any, data: Json, name: str = "") -> Any:
    """The data as `kind`, which is any type that msgspec knows. `name` says where it stands."""
    if isinstance(data, Decimal) and float in (kind, *get_args(kind)):
        data = Decimal(data)
    try:
        return msgspec.convert(data, kind)
    except (msgspec.ValidationError, UnicodeError) as error:
        problem, _, path = str(error).partition(" - at `$")
        place = (name + path.rstrip("`")).lstrip(".")
        raise UsageError(f'"{place}": {problem}' if place else problem) from None


def read(kind: type[T], data: Json, what: str = "it", /, **ready: Any) -> T:
    """A null counts as left out, and unknown keys are passed over. `ready` fields are not read."""
    data, values = expect(data, dict, what), {}
    for field in fields(kind):  # type: ignore[arg-type]
        if field.name in ready:
            continue
        if data.get(field.name) is not None:
            values[field.name] = convert(_hints(kind)[field.name], data[field.name], field.name)
        elif field.default is MISSING and field.default_factory is MISSING:
            raise UsageError(f'"{field.name}" is missing')
    return kind(**values, **ready)


def write(record: object) -> Json:
    return msgspec.to_builtins(record, builtin_types=(Number, Decimal))


def check_format(data: Json, newest: int, *, oldest: int | None = None) -> None:
    version = convert(int, data.get("format", newest), "format")
    if not (oldest or newest) <= version <= newest:
        raise UsageError(f"has format {version}, and this callfuzz reads {newest}; upgrade it")
