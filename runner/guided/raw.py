"""Raw mode: an input is a request, a way to chunk, and any text at all."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from random import Random

from callfuzz import exact_json, files
from callfuzz.case import Case
from callfuzz.errors import UsageError
from callfuzz.formats import family_named
from callfuzz.formats.family import split
from callfuzz.runner.guided.inputs import Input
from callfuzz.runner.guided.search import Mutator
from callfuzz.strategies.samples import Sample

# A chunk ends at every nth place where one can. Zero leaves the text whole.
_STRIDES = (0, 1, 1, 1, 2, 3, 5, 8, 13, 34)
_SYNTAX = (
    *"{}[]()<>,:;=\"'\\ \n\t",
    *("null", "None", "true", "True", "-1", "1.5e3", "\\u00e9", "&amp;", "é", "😀", "```"),
)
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


@cache
def dictionary(name: str) -> tuple[str, ...]:
    family = family_named(name)
    return tuple(dict.fromkeys([*family.all_markers.values(), *family.special_tokens]))


class Raw:
    name = "raw"

    def __init__(self, draw: Callable[[str, Random], Case]) -> None:
        """`draw` gives a case of a family to start from."""
        self._draw = draw
        # By family, the pieces of the last parent, to splice into the next.
        self._donors: dict[str, list[str]] = {}

    def fresh(self, family: str, random: Random) -> Input:
        case = self._draw(family, random)
        return _Parts(replace(case, chunks=()), random.choice(_STRIDES), case.text).to_input()

    def mutant(self, parent: Input, random: Random, mutate: Mutator) -> Input:
        parts = original = _parts(parent)
        for _ in range(random.choice((1, 1, 2, 3))):
            match random.randrange(12):
                case 0:
                    parts = replace(parts, stride=random.choice(_STRIDES))
                case 1:
                    finish = random.choice(("stop", "length"))
                    request = replace(parts.request, finish=finish)  # type: ignore[arg-type]
                    parts = _Parts(request, parts.stride, self._cut_off(parts, random))
                case 2 | 3 | 4:
                    parts = replace(parts, text=mutate(parts.text.encode()).decode(errors="ignore"))
                case _:
                    parts = replace(parts, text=self._edit(parts, random))
        self._donors[parent.family] = family_named(parent.family).pieces(original.text)
        return parts.to_input()

    def decode(self, data: Input) -> tuple[Input, list[Sample]]:
        try:
            parts = _parts(data)
        except (ValueError, UsageError):  # Saved by a release that wrote cases otherwise.
            return data, []
        cuts = family_named(data.family).legal_cuts(parts.text)
        chunks = split(parts.text, cuts[parts.stride - 1 :: parts.stride] if parts.stride else [])
        return data, [Sample(replace(parts.request, chunks=chunks), "broken")]

    @staticmethod
    def _cut_off(parts: _Parts, random: Random) -> str:
        cuts = family_named(parts.request.family).legal_cuts(parts.text)
        return parts.text[: random.choice(cuts)] if cuts else parts.text

    def _edit(self, parts: _Parts, random: Random) -> str:
        """Puts a marker, syntax, other text or nothing in the place of a few pieces or none."""
        family = parts.request.family
        pieces, marker = family_named(family).pieces(parts.text), random.choice(dictionary(family))
        source = random.choice((pieces, self._donors.get(family, pieces)))
        copied = random.randrange(len(source) + 1)
        options = (
            marker,
            marker,
            marker[: random.randrange(len(marker) + 1)],
            random.choice(_SYNTAX),
            "".join(source[copied : copied + random.randint(1, 24)]),
            "",
        )
        instead, at = random.choice(options), random.randrange(len(pieces) + 1)
        pieces[at : at + random.choice((0, 0, 1) if instead else (1, 1, 2, 4, 12))] = [instead]
        return "".join(pieces)
