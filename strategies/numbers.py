"""Numbers that are valid for a schema, with those that floats and 64 bits cannot hold."""

import math
from decimal import Decimal, localcontext
from fractions import Fraction

from callfuzz import exact_json
from callfuzz.exact_json import JsonObject, Number
from callfuzz.strategies.choices import between, chance, pick
from callfuzz.strategies.swarm import Swarm

LIMITS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
# Enough for the limits of a double. Far past it, exact arithmetic would never end.
_LARGEST_EXPONENT = 400


def draw_number(swarm: Swarm, schema: JsonObject, *, integer: bool) -> int | Number | None:
    """None if no number lies within the schema's limits."""
    if any(keyword in schema for keyword in LIMITS):
        return _limited(swarm, schema, integer)
    draw = swarm.draw
    if swarm.uses("big-integers", 60):
        magnitude = 2 ** pick(draw, (53, 63, 64, 31, 32, 128)) + between(draw, -2, 2)
        return int(pick(draw, (1, -1)) * magnitude)
    if not integer and swarm.uses("long-decimals", 80):
        return Number(_long_decimal(swarm))
    if not integer and swarm.uses("number-shapes", 80):
        return _any_shape(swarm)
    whole = pick(draw, (between(draw, 0, 12), between(draw, -1000, 100_000)))
    if integer or chance(draw, 25):
        return whole
    return Number(f"{whole}.{pick(draw, ('5', '25', '0', '1', '99', '125'))}")


def _any_shape(swarm: Swarm) -> int | Number:
    """Each choice that JSON's grammar leaves open, with few enough digits for a double."""
    draw = swarm.draw
    whole = pick(draw, ("", "-")) + pick(draw, ("0", "0", "7", "10", "250"))
    fraction = pick(draw, ("", ".5", ".5", ".0", ".05", ".250"))
    exponent = (
        pick(draw, "eE") + pick(draw, ("", "+", "-", "-")) + pick(draw, ("0", "2", "07", "12"))
    )
    number: int | Number = exact_json.loads(whole + fraction + exponent * chance(draw, 40))
    return number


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


def _limited(swarm: Swarm, schema: JsonObject, integer: bool) -> int | Number | None:
    """A multiple of some step between the limits, and often at one of them."""
    limits = [Decimal(schema[key]) for key in LIMITS if exact_json.is_number(schema.get(key))]
    if any(abs(limit.adjusted()) > _LARGEST_EXPONENT for limit in limits):
        return None
    step = Fraction(str(schema.get("multipleOf", 1)))
    if integer:
        step = Fraction(step.numerator)
    elif "multipleOf" not in schema:
        step = Fraction(1, 10**8 if swarm.uses("long-decimals", 30) else 1000)
        if _span(schema, step) is None:  # The limits lie closer together than one step.
            step = Fraction(10) ** (min(int(limit.as_tuple().exponent) for limit in limits) - 1)
    if (span := _span(schema, step)) is None:
        return None
    value = step * pick(swarm.draw, (*span, between(swarm.draw, *span)))
    if value.denominator == 1:
        return int(value)
    with localcontext(prec=4 * _LARGEST_EXPONENT):
        return Number(format(Decimal(value.numerator) / value.denominator, "f"))


def _span(schema: JsonObject, step: Fraction) -> tuple[int, int] | None:
    least, most = _steps(schema, "minimum", step, 1), _steps(schema, "maximum", step, -1)
    if least is None:
        least = 0 if most is None else most - 100
    most = least + 100 if most is None else most
    return (least, most) if least <= most else None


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
