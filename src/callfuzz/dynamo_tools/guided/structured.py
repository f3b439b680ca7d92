"""Structured mode: an input is the bytes from which the strategies draw a request and its turns."""

from collections.abc import Callable
from functools import cache
from random import Random

from hypothesis import strategies as st

from callfuzz.dynamo_tools.guided.inputs import Input
from callfuzz.dynamo_tools.guided.search import Mutator
from callfuzz.strategies.drawing import BYTES_PER_EXAMPLE, decoder
from callfuzz.strategies.samples import Sample

# What is drawn from once an input's own bytes run out.
_PADDING = Random(0).randbytes(BYTES_PER_EXAMPLE)
_NEXT_BYTES = st.binary(min_size=8, max_size=8)


class Structured:
    name = "structured"
    fresh_share = 0.5

    def __init__(self, strategy_of: Callable[[str], st.SearchStrategy[list[Sample]]]) -> None:
        self._decoder = cache(lambda family: decoder(st.tuples(strategy_of(family), _NEXT_BYTES)))

    def fresh(self, family: str, random: Random) -> Input:
        return Input(family, random.randbytes(BYTES_PER_EXAMPLE))

    def mutant(self, parent: Input, random: Random, mutate: Mutator) -> Input:
        # Most bytes are one choice each, and the early ones decide what the later ones mean.
        body = bytearray(parent.body)
        at = random.randrange(len(body) + 1)
        match random.randrange(4):
            case 0:
                body = bytearray(mutate(parent.body))
            case 1:
                body[at:] = random.randbytes(len(body))
            case _:
                for _ in range(random.randint(1, 4)):
                    at = random.randrange(len(body) + 1)
                    body[at : at + 1] = random.randbytes(1)
        return Input(parent.family, bytes(body))

    def decode(self, data: Input) -> tuple[Input, list[Sample]]:
        padded = data.body + _PADDING
        if (drawn := self._decoder(data.family)(padded)) is None:
            return data, []
        # One more draw shows where the strategy stopped. Mutating what lies beyond would be idle.
        samples, following = drawn
        used = padded.find(following)
        return (Input(data.family, padded[:used]) if used > 0 else data), samples
