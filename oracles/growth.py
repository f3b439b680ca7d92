"""The property `growth`: a parser's time grows no faster than its input."""

from collections.abc import Callable, Iterator
from itertools import accumulate, pairwise
from math import prod
from typing import TypeAlias

from callfuzz import schemas
from callfuzz.case import Case, Tool
from callfuzz.errors import UsageError
from callfuzz.exact_json import JsonObject
from callfuzz.formats import family_named
from callfuzz.formats.family import Family, split
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.turn import Invocation, Turn

# The CPU seconds that a target takes for a case.
Clock: TypeAlias = Callable[[Case], float]

SHOWN_SIZE = 200
_SMALLEST, LARGEST = 250, 512_000
_CHUNK = 4
# Less time than this is mostly noise, and more is not worth waiting for.
MEASURABLE, LONGEST = 0.01, 3.0
# Three doublings take 8 times as long if time is linear, and 64 times if it is quadratic. A fixed
# cost for each chunk pulls the second figure toward the first.
DOUBLINGS, SUSPECT_RATIO = 3, 20.0
# What each of them must show, so that one jump is not enough.
_LEAST_STEP = 2.25


def too_slow(detail: str) -> Mismatch:
    return Mismatch("growth", "superlinear", detail, ("superlinear-time",))


def shapes(family: Family) -> Iterator[tuple[str, Callable[[int], Case]]]:
    """Kinds of long output, each as a function from a size to a case."""

    def case(arguments: JsonObject, content: str = "") -> Case:
        turn = Turn((Invocation("f", arguments),), content)
        in_reasoning = family.reasoning is not None and family.reasoning.always
        text = family.write(turn, in_reasoning=in_reasoning)
        chunks = split(text, family.legal_cuts(text)[::_CHUNK])
        tools = (Tool("f", schemas.infer(arguments)),)
        return Case(family.name, tools, chunks, starts_in_reasoning=in_reasoning)

    def run_of(piece: str, size: int) -> str:
        return piece * (size // len(piece)) + "x"

    closer = family.raw_closer or ["</a>", *family.markers.values()][-1]
    opener = next(iter(family.markers.values()), "<a>")
    yield "a long string", lambda size: case({"a": run_of("some text ", size)})
    yield "a long array", lambda size: case({"a": ["text"] * (size // 24)})
    yield "near-markers in a string", lambda size: case({"a": run_of(closer[:-1] + " ", size)})
    if family.allows_content:
        yield "near-markers in prose", lambda size: case({"a": "x"}, run_of(opener[:2] + " ", size))


def repeatable(case: Case) -> tuple[int, tuple[str, ...]]:
    """Where a finding's chunks take more of their filling, and chunks to put there repeatedly."""
    family = family_named(case.family)
    for _, case_of in shapes(family):
        if case_of(SHOWN_SIZE).text != case.text:
            continue
        longer = case_of(2 * SHOWN_SIZE).text
        for place, start in enumerate(accumulate(map(len, case.chunks)), 1):
            more = longer[start : start + len(longer) - len(case.text)]
            if case.text[:start] + more + case.text[start:] == longer:
                return place, split(more, family.legal_cuts(more)[_CHUNK - 1 :: _CHUNK])
    raise UsageError("this case is none of the long outputs that callfuzz times")


def superlinear(case_of: Callable[[int], Case], clock: Clock) -> list[tuple[int, float]] | None:
    """Sizes and CPU seconds, if time grew too fast on three doublings in a row.

    Noise only adds time, so a suspect is measured again and the lesser time counts.
    """
    times: list[tuple[int, float]] = []
    size = _SMALLEST
    while size <= LARGEST and not (times and times[-1][1] > LONGEST):
        if (seconds := clock(case_of(size))) >= MEASURABLE:
            times.append((size, seconds))
        if _grows(last := times[-DOUBLINGS - 1 :]):
            again = [(n, min(before, clock(case_of(n)))) for n, before in last]
            # The clock gives 0 once the run is out of time.
            if all(seconds for _, seconds in again) and _grows(again):
                return again
        # Too few doublings are left for a series that has not begun to grow.
        if size > LARGEST // 2**DOUBLINGS and min(_steps(times[-2:]), default=0) < _LEAST_STEP:
            break
        size *= 2
    return None


def _grows(times: list[tuple[int, float]]) -> bool:
    steps = _steps(times)
    return len(steps) == DOUBLINGS and min(steps) > _LEAST_STEP and prod(steps) > SUSPECT_RATIO


def _steps(times: list[tuple[int, float]]) -> list[float]:
    return [later / earlier for (_, earlier), (_, later) in pairwise(times)]
