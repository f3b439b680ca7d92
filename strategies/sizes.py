"""The sizes that real output reaches. Few requests turn one on, so that most cases stay small."""

from callfuzz.strategies.choices import Draw, between, chance, pick

LONGEST_STRING, LONGEST_ARRAY, MOST_CALLS, MOST_TOOLS = 100_000, 1000, 40, 200


def draw_size(draw: Draw, least: int, most: int) -> int:
    """Mostly next to a power of two, where buffers and counters end. The large ones are rarer."""
    powers = range(least.bit_length() - 1, most.bit_length() + 1)
    power = 2 ** min(pick(draw, powers), pick(draw, powers) if chance(draw, 50) else powers[-1])
    size = power + between(draw, -1, 2) if chance(draw, 75) else between(draw, power // 2, power)
    return int(min(max(size, least), most))
