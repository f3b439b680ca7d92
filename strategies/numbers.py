"""Numbers that are valid for a schema, with those that floats and 64 bits cannot hold."""

import math
from decimal import Decimal
from fractions import Fraction

from callfuzz import exact_json
from callfuzz.exact_json import JsonObject, Number
from callfuzz.strategies.choices import between, chance, pick
from callfuzz.strategies.swarm import Swarm

_LIMITS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")


def draw_number(swarm: Swarm, schema: JsonObject, *, integer: bool) -> int | Number:
    if any(keyword in schema for keyword in _LIMITS):
        return _limited(swarm, schema, integer)
    draw = swarm.draw
    if swarm.uses("big-integers", 60):
        magnitude = 2 ** pick(draw, (53, 63, 64, 31, 32, 128)) + between(draw, -2, 2)
        return int(pick(draw, (1, -1)) * magnitude)
    if not integer and swarm.uses("long-decimals", 80):
        return Number(_long_decimal(swarm))
    whole = pick(draw, (between(draw, 0, 12), between(draw, -1000, 100_000)))
    if integer or chance(draw, 25):
        return whole
    return Number(f"{whole}.{pick(draw, ('5', '25', '0', '1', '99', '125'))}")


def _long_decimal(swarm: Swarm) -> str:
    draw = swarm.draw
    digits = between(draw, 1, 10**15)
    return pick(
        draw,
        (
            repr(digits / 7e11),  # What a double prints as, so any parser could keep it.
            f"{digits % 1000}.{digits}{digits}1",
            f"{digits}{digits}.5",
            f"{digits % 9 + 1}.5e{pick(draw, ('3', '-7', '+21', '400', '-400'))}",
            f"{digits % 9 + 1}E2",
            pick(draw, ("-0.0", "1.10", "0.000001", "100.000")),
        ),
    )


def _limited(swarm: Swarm, schema: JsonObject, integer: bool) -> int | Number:
    """A multiple of some step between the limits, and often at one of them."""
    step = Fraction(str(schema.get("multipleOf", 1)))
    if integer:
        step = Fraction(step.numerator)
    elif "multipleOf" not in schema:
        step = Fraction(1, 10**8 if swarm.uses("long-decimals", 30) else 1000)
    least, most = _steps(schema, "minimum", step, 1), _steps(schema, "maximum", step, -1)
    if least is None:
        least = 0 if most is None else most - 100
    most = least + 100 if most is None else max(least, most)
    value = step * pick(swarm.draw, (least, most, between(swarm.draw, least, most)))
    if value.denominator == 1:
        return int(value)
    return Number(format(Decimal(value.numerator) / value.denominator, "f"))


def _steps(schema: JsonObject, keyword: str, step: Fraction, sign: int) -> int | None:
    """The limit, counted in steps. `sign` is -1 for the upper one."""
    inclusive, exclusive = schema.get(keyword), schema.get("exclusive" + keyword.title())
    if exclusive is True:  # Draft 4 has a flag beside the limit.
        inclusive, exclusive = None, inclusive
    counts = []
    if exact_json.is_number(inclusive):
        counts.append(math.ceil(sign * Fraction(str(inclusive)) / step))
    if exact_json.is_number(exclusive):
        counts.append(math.floor(sign * Fraction(str(exclusive)) / step) + 1)
    return sign * max(counts) if counts else None
