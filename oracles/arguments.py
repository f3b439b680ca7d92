"""The property `arguments`: every value arrives with its type, its bytes and its number."""

import html
import json
import math
import re
from collections.abc import Collection, Iterator
from decimal import Decimal

from callfuzz import exact_json
from callfuzz.exact_json import Json, JsonObject, is_number, type_of
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.visible import quoted, safe

# Unicode's White_Space, which Rust's `trim` removes. Python's `strip` removes four more.
WHITESPACE = (
    "\t\n\v\f\r \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000"
)
ENTITY = re.compile(r"&#?\w+;")
_64_BITS = range(-(2**63), 2**64)


def parse_arguments(text: str) -> JsonObject | None:
    """None unless the text is one JSON object with one meaning."""
    try:
        value = exact_json.decoder(unique_keys=True).decode(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def compare_arguments(
    tool: str, expected: JsonObject, text: str, ambiguous: Collection[str] = ()
) -> Iterator[Mismatch]:
    """Judges each argument apart, so that one fault does not hide another."""
    observed = parse_arguments(text)
    if observed is None:
        if not ambiguous:
            detail = f"the arguments of {safe(tool)} are no sound JSON object: {quoted(text)}"
            cause = ("huge-exponent",) if _overflowed(expected, text) else ()
            yield Mismatch("arguments", "invalid-json", detail, cause)
        return
    if ambiguous:
        expected, observed = (
            {key: value for key, value in side.items() if key not in ambiguous}
            for side in (expected, observed)
        )
    yield from _compare(expected, observed, ())


def arrives_as(written: Json, observed: Json) -> bool:
    """An integer keeps its digits. RFC 8259 lets any other number be held in a double."""
    if isinstance(written, Decimal):
        return exact_json.same_as_read(written, observed)
    return exact_json.same(written, observed)


def _compare(expected: Json, observed: Json, path: tuple[str | int, ...]) -> Iterator[Mismatch]:
    if exact_json.same(expected, observed):
        return
    if isinstance(expected, dict) and isinstance(observed, dict):
        yield from _compare_keys(expected, observed, path)
        for key in expected:
            if key in observed:
                yield from _compare(expected[key], observed[key], (*path, key))
    elif isinstance(expected, list) and isinstance(observed, list):
        if len(expected) != len(observed):
            yield _mismatch("wrong-length", expected, observed, path)
        else:
            for index, pair in enumerate(zip(expected, observed, strict=True)):
                yield from _compare(*pair, (*path, index))
    elif not arrives_as(expected, observed):
        for symptom, cause in _changes(expected, observed, nested=len(path) > 1):
            yield _mismatch(symptom, expected, observed, path, cause)


def _compare_keys(
    expected: JsonObject, observed: JsonObject, path: tuple[str | int, ...]
) -> Iterator[Mismatch]:
    lost, invented = expected.keys() - observed.keys(), observed.keys() - expected.keys()
    if lost or invented:
        symptom = "renamed-key" if lost and invented else "lost-key" if lost else "invented-key"
        yield _mismatch(symptom, expected, observed, path)


def _changes(expected: Json, observed: Json, nested: bool) -> list[tuple[str, tuple[str, ...]]]:
    """Symptom and cause. A cause is given only where it predicts the observed value."""
    if isinstance(expected, str) and isinstance(observed, str):
        # A nested string takes another path through a parser, so its fault has another name.
        prefix = "nested-" if nested else ""
        trimmed = ("trimmed", (prefix + "edge-whitespace",))
        decoded = ("decoded", (prefix + "entities",))
        if observed == expected.strip(WHITESPACE):
            return [trimmed]
        if _is_decoded(expected, observed):
            return [decoded]
        if _is_decoded(expected.strip(WHITESPACE), observed):
            return [trimmed, decoded]
        return [("cut" if expected.startswith(observed) else "changed-string", ())]
    if is_number(expected) and is_number(observed):
        if not _went_through_a_double(Decimal(expected), Decimal(observed)):
            return [("changed-number", ())]
        return [("rounded", (_kind_of_number(expected), *(["nested"] if nested else [])))]
    if isinstance(expected, str) or isinstance(observed, str):
        return [("coerced" if isinstance(expected, str) else "stringified", ())]
    return [("changed-value" if type_of(expected) == type_of(observed) else "wrong-type", ())]


def _overflowed(expected: JsonObject, text: str) -> bool:
    """Whether the text is JSON but for an `Infinity` for each number beyond a double's range."""
    constants: list[str] = []
    try:
        json.loads(
            text, parse_constant=constants.append, object_pairs_hook=exact_json.unique_members
        )
    except (ValueError, RecursionError):
        return False
    doubles = (float(Decimal(node)) for node in exact_json.nodes(expected) if is_number(node))
    return bool(constants) and constants == [json.dumps(d) for d in doubles if math.isinf(d)]


def _is_decoded(expected: str, observed: str) -> bool:
    def decode(text: str) -> str:
        for _ in range(4):  # `&amp;lt;` decodes twice.
            text = ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
        return text

    return len(observed) < len(expected) and decode(expected) == decode(observed)


def _went_through_a_double(expected: Decimal, observed: Decimal) -> bool:
    """Allows for fast number parsers, which land a step or two from the nearest double."""
    nearest, arrived = float(expected), float(observed)
    if math.isinf(nearest) or observed not in (Decimal(repr(arrived)), Decimal(arrived)):
        return False
    return abs(arrived - nearest) <= 3 * math.ulp(nearest)


def _kind_of_number(number: int | Decimal) -> str:
    if isinstance(number, int):
        return "64-bit-integer" if number in _64_BITS else "big-integer"
    return "misread-double"


def _mismatch(
    symptom: str,
    expected: Json,
    observed: Json,
    path: tuple[str | int, ...],
    cause: tuple[str, ...] = (),
) -> Mismatch:
    place = "argument " + safe(".".join(map(str, path)), keep=" ") if path else "the arguments"
    detail = f"{place}: {_show(expected)} arrives as {_show(observed)}"
    return Mismatch("arguments", symptom, detail, cause)


def _show(value: Json) -> str:
    if isinstance(value, str):
        return quoted(value)
    text = exact_json.dumps(value)
    return safe(text[:80], keep=" ") + ("…" if len(text) > 80 else "")
