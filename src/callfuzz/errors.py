"""The error that a user can mend, and helpers that word it."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any, TypeVar

T = TypeVar("T")
_KINDS = {str: "a string", bool: "true or false", list: "a list", dict: "an object"}


class UsageError(ValueError):
    """Bad usage, input or set-up. The message says what to do, and the exit code is 2."""


def did_you_mean(name: str, known: Collection[str]) -> str:
    """A sentence to end a message with. Empty if no known name is near."""
    nearest = get_close_matches(name, known, n=1)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""


def unknown(kind: str, name: str, known: Collection[str]) -> UsageError:
    hint = did_you_mean(name.lower(), known)
    return UsageError(f"unknown {kind} {name!r}.{hint} Choose from: {', '.join(sorted(known))}")


def choose(kind: str, name: str, known: Collection[str]) -> str:
    """The known name that `name` spells, in any letter case and with `-` or `_`."""
    for candidate in known:
        if candidate.lower().replace("-", "_") == name.strip().lower().replace("-", "_"):
            return candidate
    raise unknown(kind, name, known)


@contextmanager
def located(place: object) -> Iterator[None]:
    """Puts `place` in front of any usage error raised inside."""
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{place}: {error}") from None


def expect(value: object, kind: type[T], what: str) -> T:
    if not isinstance(value, kind):
        raise UsageError(f"{what} must be {_KINDS.get(kind, kind.__name__)}")
    return value


def required(data: Mapping[str, Any], key: str, kind: type[T]) -> T:
    if key not in data:
        raise UsageError(f'"{key}" is missing')
    value = data[key]
    return value if isinstance(value, kind) else expect(value, kind, f'"{key}"')


def optional(data: Mapping[str, Any], key: str, kind: type[T], default: T) -> T:
    return default if data.get(key) is None else required(data, key, kind)
