"""The other ways to write a turn, among which a grammar may choose for the model.

A client gets the same calls from each: JSON gives the keys of an object no order, JSON Schema takes
`5.0` and `5` for one integer, and neither JSON's spaces nor a newline before or after the calls is
part of them.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import product, starmap
from typing import TypeAlias

from callfuzz import schemas
from callfuzz.case import Case
from callfuzz.exact_json import Json, JsonObject
from callfuzz.formats import family_named
from callfuzz.formats.family import NATIVE, Family, Spelling
from callfuzz.oracles.oracle import read
from callfuzz.turn import Turn

# Takes a value, and the schemas that may describe it.
_Change: TypeAlias = Callable[[Json, list[JsonObject]], Json]
# Past every exponent that a strategy draws, and short of Python's limit on an integer's digits.
_MOST_DIGITS = 1000


def equivalents(case: Case) -> list[Case]:
    """A grammar that rejects the case is incomplete only if it rejects all of these too."""
    family, turn = family_named(case.family), read(case).turn
    if not turn.calls:
        may_lead = family.lead and turn.reasoning is None
        return [case.with_chunks((family.lead + case.text,))] if may_lead else []
    texts = []
    spellings = [NATIVE, Spelling(compact=True)] if _has_listed_container(case, turn) else [NATIVE]
    turns = [(t, [*_other_orders(case, t)]) for t in (turn, _changed(case, turn, _as_integer))]
    framings = _framings(case, family, turn)
    for writer, (spelled, orders), spelling in product(framings, turns, spellings):
        as_sent = writer.write(spelled, spelling, in_reasoning=case.starts_in_reasoning)
        texts.append(as_sent)
        for ordered in orders:
            text = writer.write(ordered, spelling, in_reasoning=case.starts_in_reasoning)
            if text == as_sent:  # This template sorts the keys.
                free = Spelling(as_grammar=True)
                text = writer.write(ordered, free, in_reasoning=case.starts_in_reasoning)
            texts.append(text)
    return [case.with_chunks((text,)) for text in dict.fromkeys(texts) if text != case.text]


def _framings(case: Case, family: Family, turn: Turn) -> list[Family]:
    framings = [family, replace(family, trail="")]
    if turn.reasoning is None:  # Nemotron's template then writes its lead even without content.
        framings += [replace(framing, always_leads=True) for framing in framings]
    # Unless a call is forced, a grammar could take it for prose once its newlines are gone.
    if case.forces_call:
        framings += [replace(without_newlines(one), always_leads=False) for one in framings[:2]]
    return framings


def without_newlines(family: Family) -> Family:
    """Those that its template writes after reasoning and before the calls."""
    reasoning = family.reasoning and replace(family.reasoning, gap="")
    return replace(family, reasoning=reasoning, separator=family.separator.lstrip("\n"))


def _has_listed_container(case: Case, turn: Turn) -> bool:
    """A grammar may hold an array or object of `enum` or `const` in one spelling."""
    roots = ((call, tool.parameters) for call in turn.calls if (tool := case.tool(call.name)))
    return any(
        isinstance(value, list | dict) and _is_listed(options)
        for call, root in roots
        for value, options in schemas.described(call.arguments, [root], root)
    )


def _is_listed(options: list[JsonObject]) -> bool:
    return any("enum" in option or "const" in option for option in options)


def _other_orders(case: Case, turn: Turn) -> Iterator[Turn]:
    """A format with markup for arguments may order them by one rule, and nested keys by another."""
    orders = (_as_declared, _as_in_one_branch, _required_first)
    turns = [_changed(case, turn, order) for order in orders]
    # Dictionaries that differ only in order are equal, and their spellings are not.
    mixed = {repr(one): one for one in starmap(_with_arguments_as_in, product(turns, turns))}
    return (one for spelling, one in mixed.items() if spelling != repr(turn))


def _with_arguments_as_in(model: Turn, turn: Turn) -> Turn:
    calls = (
        replace(call, arguments=_led_by(list(other.arguments), call.arguments))
        for other, call in zip(model.calls, turn.calls, strict=True)
    )
    return replace(turn, calls=tuple(calls))


def _changed(case: Case, turn: Turn, change: _Change) -> Turn:
    calls = []
    for call in turn.calls:
        root = tool.parameters if (tool := case.tool(call.name)) else None
        described = schemas.described(call.arguments, [root], root)
        calls.append(replace(call, arguments=_rebuilt(described, change)))
    return replace(turn, calls=tuple(calls))


def _rebuilt(described: Iterator[tuple[Json, list[JsonObject]]], change: _Change) -> Json:
    """`described` gives each value before those inside it."""
    value, options = next(described)
    if isinstance(value, dict):
        value = {key: _rebuilt(described, change) for key in value}
    elif isinstance(value, list):
        value = [_rebuilt(described, change) for _ in value]
    return change(value, options)


def _as_integer(value: Json, options: list[JsonObject]) -> Json:
    """Where any number will do, `5.0` is an everyday spelling that a grammar must take."""
    if not isinstance(value, Decimal) or value.adjusted() >= _MOST_DIGITS or value != int(value):
        return value
    types = [option.get("type", ()) for option in options]
    is_integer = any("integer" in t for t in types) and not any("number" in t for t in types)
    return int(value) if _is_listed(options) or is_integer else value


def _as_declared(value: Json, options: list[JsonObject]) -> Json:
    return _led_by([key for option in options for key in option.get("properties", ())], value)


def _as_in_one_branch(value: Json, options: list[JsonObject]) -> Json:
    if not isinstance(value, dict):
        return value
    branches = (list(option.get("properties", ())) for option in options)
    return _led_by(max(branches, key=lambda keys: len(value.keys() & keys), default=[]), value)


def _required_first(value: Json, options: list[JsonObject]) -> Json:
    required = [key for option in options for key in option.get("required", ())]
    return _led_by(required, _as_declared(value, options))


def _led_by(keys: list[str], value: Json) -> Json:
    if not isinstance(value, dict):
        return value
    return {key: value[key] for key in keys if key in value} | value
