"""Raw mode: an input is a request, a way to chunk, and any text at all."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from random import Random
from typing import Literal

from callfuzz import exact_json, files
from callfuzz.case import Case
from callfuzz.dynamo_tools.guided.inputs import Input
from callfuzz.dynamo_tools.guided.search import Mutator
from callfuzz.errors import UsageError
from callfuzz.formats import family_named
from callfuzz.formats.family import split
from callfuzz.strategies.choices import RandomDraw
from callfuzz.strategies.mangling import cuts_between_tokens, edited, misdeclared
from callfuzz.strategies.samples import Sample
from callfuzz.strategies.swarm import Swarm

# A chunk ends at every nth place where one can. Zero leaves the text whole.
_STRIDES = (0, 1, 1, 1, 2, 3, 5, 8, 13, 34)
_FINISHES: tuple[Literal["stop", "length"], ...] = ("stop", "length")
_LONGEST_TEXT = 2000


@dataclass(frozen=True)
class _Parts:
    request: Case
    stride: int
    text: str

    def to_input(self) -> Input:
        request = exact_json.dumps(self.request.to_json(), compact=True)
        body = f"{request}\n{self.stride}\n{self.text[:_LONGEST_TEXT]}"
        return Input(self.request.family, body.encode())


@lru_cache(maxsize=1024)
def _request(line: str) -> Case:
    return Case.from_json(files.parse_json(line))


def _parts(data: Input) -> _Parts:
    request, stride, text = data.body.decode().split("\n", 2)
    return _Parts(_request(request), int(stride), text)


def _legal_cuts(parts: _Parts) -> list[int]:
    return cuts_between_tokens(family_named(parts.request.family), parts.text)


class Raw:
    name = "raw"
    fresh_share = 0.2

    def __init__(
        self, draw: Callable[[str, Random], Case], literals: Mapping[str, Sequence[str]]
    ) -> None:
        """`draw` gives a case of a family to start from. `literals` are by family."""
        self._draw, self._literals = draw, literals
        # By family, the last parent, whose text and schemas the next one may borrow.
        self._donors: dict[str, _Parts] = {}

    def fresh(self, family: str, random: Random) -> Input:
        case = self._draw(family, random)
        return _Parts(replace(case, chunks=()), random.choice(_STRIDES), case.text).to_input()

    def mutant(self, parent: Input, random: Random, mutate: Mutator) -> Input:
        parts = _parts(parent)
        donor, self._donors[parent.family] = self._donors.get(parent.family, parts), parts
        literals = self._literals.get(parent.family, ())
        swarm = Swarm(RandomDraw(random), family_named(parent.family), literals=literals)
        for _ in range(random.choice((1, 1, 2, 3))):
            match random.randrange(14):
                case 0:
                    parts = replace(parts, stride=random.choice(_STRIDES))
                case 1:
                    request = replace(parts.request, finish=random.choice(_FINISHES))
                    end = random.choice(_legal_cuts(parts) or [len(parts.text)])
                    parts = _Parts(request, parts.stride, parts.text[:end])
                case 2:
                    request = misdeclared(swarm.draw, parts.request, donor.request.tools)
                    parts = replace(parts, request=request)
                case 3 | 4 | 5:
                    parts = replace(parts, text=mutate(parts.text.encode()).decode(errors="ignore"))
                case _:
                    source = random.choice((parts, donor)).text
                    parts = replace(parts, text=edited(swarm, parts.text, source))
        return parts.to_input()

    def decode(self, data: Input) -> tuple[Input, list[Sample]]:
        try:
            parts = _parts(data)
        except (ValueError, UsageError):  # Saved by a release that wrote cases otherwise.
            return data, []
        cuts = _legal_cuts(parts)
        chunks = split(parts.text, cuts[parts.stride - 1 :: parts.stride] if parts.stride else [])
        return data, [Sample(replace(parts.request, chunks=chunks), "mangled")]
