"""Numbers, as automata that compare the digits with a bound while they are read."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from callfuzz.formats.reference_grammar import characters
from callfuzz.formats.reference_grammar.automata import Automaton, State, TooLarge, explore
from callfuzz.formats.reference_grammar.patterns import Search, search
from callfuzz.formats.reference_grammar.shapes import Node, Shape, ToolSchema

_WHOLE = "-?(0|[1-9][0-9]*)"
# Decimal arithmetic, and so a validator, cannot take an exponent of any length.
_NUMBER = _WHOLE + r"(\.[0-9]+)?([eE][+-]?[0-9]{1,6})?"
# With an exponent, a number is whole if the exponent is at least its count of decimals.
_INTEGER = "|".join(
    [
        _WHOLE + r"(\.0+)?([eE]\+?[0-9]{1,3})?",
        *(
            rf"-?[1-9]\.[0-9]{{{count}}}[eE]\+?(0?[{count}-9]|[1-9][0-9]{{1,2}})"
            for count in range(1, 10)
        ),
        r"-?[1-9]\.[0-9]{10,16}[eE]\+?(1[6-9]|[2-9][0-9]|[1-9][0-9]{2})",
    ]
)
_BOUNDS = (("minimum", "exclusiveMinimum", 1), ("maximum", "exclusiveMaximum", -1))
_MOST_DIGITS = 400


def numbers(schema: ToolSchema, shape: Shape, *, whole: bool) -> Automaton:
    syntax = search(rf"^({_INTEGER if whole else _NUMBER})\Z")
    assert isinstance(syntax, Search)
    result = syntax.automaton
    for node in shape:
        for keyword, orders in _comparisons(node):
            try:
                within = _compared(Decimal(str(node.get(keyword))), orders)
                result = schema.state_limit.take(result & within)
            except TooLarge:
                schema.note(node, keyword, "wider", "the bound has too many digits")
    for node in shape:
        if node.has("multipleOf"):
            try:
                multiples = _multiples(Decimal(str(node.get("multipleOf"))))
                result = schema.state_limit.take(result & multiples)
                schema.note(node, "multipleOf", "narrower", "a multiple cannot have an exponent")
            except TooLarge:
                schema.note(node, "multipleOf", "wider", "there are too many remainders to track")
    return result


def _comparisons(node: Node) -> Iterator[tuple[str, tuple[int, ...]]]:
    """Each keyword that holds a bound, with the signs that value minus bound may have."""
    for inclusive, exclusive, side in _BOUNDS:
        if node.has(inclusive):  # In draft 4, the exclusive keyword is a flag on this one.
            yield inclusive, (side,) if node.get(exclusive) is True else (side, 0)
        if node.has(exclusive) and not isinstance(node.get(exclusive), bool):
            yield exclusive, (side,)


class _Progress(NamedTuple):
    part: str = "whole"
    sign: int = 1
    # Whether a digit other than 0 was read, and the power of ten of the first such digit.
    nonzero: bool = False
    power: int = -1
    # How many digits equal the bound's, or else whether the first that differs is higher.
    matched: int = 0
    order: int = 0


def _order(left: int, right: int) -> int:
    return (left > right) - (left < right)


@lru_cache(maxsize=128)
def _compared(bound: Decimal, orders: tuple[int, ...]) -> Automaton:
    """Assumes JSON's syntax. An exponent may only follow one digit and its decimals, as encoders
    write it: weighing any mantissa against any exponent is beyond a finite automaton."""
    digits = [int(d) for d in "".join(map(str, bound.as_tuple().digits)).strip("0")]
    sign, power = int(bound.compare(0)), bound.adjusted() if bound else 0
    if len(digits) + abs(power) > _MOST_DIGITS:
        raise TooLarge

    def clamped(exponent: int) -> int:
        return max(min(power, 0) - 1, min(exponent, max(power, 0) + 1))

    def digit_order(at: _Progress) -> int:
        return at.order or -(at.matched < len(digits))

    def step(at: _Progress, letter: str) -> _Progress | None:
        if at.part in "+-":
            if not letter.isdigit():
                return at._replace(part=letter) if letter in "+-" and not at.power else None
            return at._replace(power=clamped(at.power * 10 + int(at.part + letter)))
        if letter in "eE":
            if at.nonzero and at.power:
                return None
            return at._replace(part="+", power=0, matched=len(digits), order=digit_order(at))
        if letter == ".":
            return at._replace(part="decimals")
        if not letter.isdigit():
            return at._replace(sign=-1) if letter == "-" and at == _Progress() else None
        if letter == "0" and not at.nonzero:
            return at._replace(power=clamped(at.power - (at.part == "decimals")))
        at = at._replace(nonzero=True, power=clamped(at.power + (at.part == "whole")))
        if at.order:
            return at
        if order := _order(int(letter), digits[at.matched] if at.matched < len(digits) else 0):
            return at._replace(order=order, matched=0)
        return at._replace(matched=min(at.matched + 1, len(digits)))

    def accepts(at: _Progress) -> bool:
        ours = at.sign * at.nonzero
        if ours != sign:
            return _order(ours, sign) in orders
        return sign * (_order(at.power, power) or digit_order(at)) in orders

    return _reader(_Progress(), step, accepts)


@lru_cache(maxsize=32)
def _multiples(divisor: Decimal) -> Automaton:
    """A state is the remainder of the digits so far, and how many of them were decimals."""
    exponent = int(divisor.as_tuple().exponent)
    if abs(exponent) + abs(divisor.adjusted()) > _MOST_DIGITS:
        raise TooLarge
    places = max(0, -exponent)
    numerator, denominator = divisor.as_integer_ratio()
    modulus: int = numerator * 10**places // denominator

    def step(at: tuple[int, int | None], letter: str) -> tuple[int, int | None] | None:
        remainder, decimals = at
        if not letter.isdigit():
            return {"-": at, ".": (remainder, 0)}.get(letter) if decimals is None else None
        if decimals == places:
            return at if letter == "0" else None
        return (remainder * 10 + int(letter)) % modulus, None if decimals is None else decimals + 1

    def accepts(at: tuple[int, int | None]) -> bool:
        return at[0] * pow(10, places - (at[1] or 0), modulus) % modulus == 0

    start: tuple[int, int | None] = (0, None)
    return _reader(start, step, accepts)


def _reader(
    start: State, step: Callable[[State, str], State | None], accepts: Callable[[State], bool]
) -> Automaton:
    letters = {letter: characters.of(letter) for letter in "0123456789+-.eE"}

    def moves(state: State) -> Iterator[tuple[characters.Characters, State]]:
        for letter, on in letters.items():
            if (target := step(state, letter)) is not None:
                yield on, target

    return explore(start, moves, accepts)
