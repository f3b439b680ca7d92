"""How JSON is spelled: separators, the characters of a string, and fixed values."""

from collections.abc import Iterator
from decimal import Decimal
from functools import partial

from callfuzz import exact_json
from callfuzz.exact_json import Json
from callfuzz.formats.reference_grammar import characters
from callfuzz.formats.reference_grammar.automata import Automaton
from callfuzz.formats.reference_grammar.characters import Characters
from callfuzz.formats.reference_grammar.ebnf import Grammar, OneOf, Option, Rule, Symbol

_SHORT_ESCAPES = dict(zip('"\\/\b\f\n\r\t', '"\\/bfnrt', strict=True))
_BARE = characters.other_than(characters.merged([(0, 0x1F), *characters.of('"\\')]))
_CONTROLS: Characters = ((0, 0x1F), (0x7F, 0x7F))
_ASCII: Characters = ((0, 0x7F),)
_PLANE = 0x10000
_LONGEST_INTEGER = 30


def separator(grammar: Grammar, mark: str) -> Rule:
    """A comma or a colon. The space after it is the only whitespace that JSON may hold here."""
    return grammar.choice("separator", [[mark], [mark + " "]])


def string(grammar: Grammar, content: Automaton) -> Option:
    return ['"', grammar.automaton("string", content, partial(character, grammar)), '"']


def character(grammar: Grammar, allowed: Characters) -> Rule:
    """Any spelling of one of the characters, so that an escape counts as what it stands for."""

    def options() -> Iterator[Option]:
        narrow = characters.common(allowed, _ASCII)
        wide = characters.common(allowed, characters.other_than(_ASCII))
        if narrow and wide:
            # The states of an automaton mostly differ in ASCII alone, and can share the rest.
            yield from ([character(grammar, part)] for part in (narrow, wide))
            return
        if bare := characters.common(allowed, _BARE):
            yield [OneOf(bare)]
        short = [
            e for c, e in _SHORT_ESCAPES.items() if characters.common(narrow, characters.of(c))
        ]
        if short:
            yield ["\\", OneOf(characters.of(short))]
        # No encoder needs `\u` for printable ASCII, so only a free string may use it there.
        escaped = allowed if wide or narrow == _ASCII else characters.common(narrow, _CONTROLS)
        for low, high in escaped:
            yield from _escapes(low, high)

    return grammar.rule("character", allowed, options)


def _escapes(low: int, high: int) -> Iterator[Option]:
    """Surrogates are only ever written in pairs."""
    yield from _units(low, min(high, _PLANE - 1))
    for lead, trail in _blocks(max(low, _PLANE) - _PLANE, high - _PLANE, 0x400, 2):
        for first in _units(0xD800 + lead[0], 0xD800 + lead[1]):
            yield from ([*first, *last] for last in _units(0xDC00 + trail[0], 0xDC00 + trail[1]))


def _units(low: int, high: int) -> Iterator[Option]:
    for block in _blocks(low, high, 16, 4):
        digits = ("0123456789abcdef"[first : last + 1] for first, last in block)
        yield ["\\u", *(OneOf(characters.of(run + run.upper())) for run in digits)]


def _blocks(low: int, high: int, base: int, width: int) -> Iterator[list[tuple[int, int]]]:
    """The numbers from `low` to `high`, in blocks that each give a range to every digit."""
    while low <= high:
        free = 0
        while (
            free < width - 1 and low % base ** (free + 1) == 0 and low + base ** (free + 1) <= high
        ):
            free += 1
        digits = [low // base**place % base for place in reversed(range(free, width))]
        count = min(base - digits[-1], (high - low + 1) // base**free)
        fixed = [(digit, digit) for digit in digits[:-1]]
        yield [*fixed, (digits[-1], digits[-1] + count - 1), *[(0, base - 1)] * free]
        low += count * base**free


def constant(grammar: Grammar, value: Json) -> Option:
    if not isinstance(value, dict | list):
        spellings = _spellings(value)
        return spellings if len(spellings) == 1 else [grammar.choice("constant", zip(spellings))]
    if isinstance(value, dict):
        colon = separator(grammar, ":")
        parts = [[*constant(grammar, k), colon, *constant(grammar, v)] for k, v in value.items()]
    else:
        parts = [[*constant(grammar, item)] for item in value]
    body: list[Symbol] = [s for part in parts for s in (separator(grammar, ","), *part)][1:]
    return ["{", *body, "}"] if isinstance(value, dict) else ["[", *body, "]"]


def _spellings(value: Json) -> list[str]:
    found = [exact_json.dumps(value), exact_json.dumps(value, ascii_only=True)]
    if exact_json.is_number(value):
        number = Decimal(found[0])
        if number == number.to_integral_value() and number.adjusted() < _LONGEST_INTEGER:
            found += [str(int(number)), f"{int(number)}.0"]
    return list(dict.fromkeys(found))
