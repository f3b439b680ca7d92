"""Draws from a strategy outside a test, the same way on every machine.

Hypothesis's usual search starts from the simplest example, repeats spans, and mixes in constants
from whatever modules are loaded. Fed with bytes instead, it does none of that and draws twice as
fast. The bytes come from a seed, or from a coverage-guided fuzzer.
"""

from collections.abc import Callable, Iterator
from random import Random
from typing import TypeVar

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

T = TypeVar("T")

BYTES_PER_EXAMPLE = 8192


def decoder(strategy: st.SearchStrategy[T]) -> Callable[[bytes], T | None]:
    """A function from bytes to the example that they spell, or None if they spell none."""
    drawn: list[T] = []

    @settings(database=None, deadline=None, suppress_health_check=list(HealthCheck))
    @given(strategy)
    def keep(example: T) -> None:
        drawn.append(example)

    feed = keep.hypothesis.fuzz_one_input  # type: ignore[attr-defined]

    def decode(data: bytes) -> T | None:
        feed(data)
        return drawn.pop() if drawn else None

    return decode


def examples(strategy: st.SearchStrategy[T], seed: object, attempts: int) -> Iterator[T]:
    decode, random = decoder(strategy), Random(str(seed))
    for _ in range(attempts):
        if (example := decode(random.randbytes(BYTES_PER_EXAMPLE))) is not None:
            yield example
