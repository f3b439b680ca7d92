"""Raw mode: an input is a request, a way to chunk, and any text at all."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from random import Random
from typing import Literal

from callfuzz import exact_json, files
from callfuzz.case import Case, Tool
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
_FINISHES: tuple[Literal["stop", "length"], ...] = ("stop", "length")
_LONGEST_TEXT = 2000
# libFuzzer learns markers from the crates that the family does not list. These would be one token.
_TOKEN_SHAPED = re.compile(r"<[|｜]\S{1,40}?[|｜]>")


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
def _dictionary(name: str) -> tuple[str, ...]:
    family = family_named(name)
    return tuple(dict.fromkeys([*family.all_markers.values(), *family.special_tokens]))


def _legal_cuts(parts: _Parts) -> list[int]:
    tokens = _TOKEN_SHAPED.finditer(parts.text)
    inside = {offset for token in tokens for offset in range(token.start() + 1, token.end())}
    cuts = family_named(parts.request.family).legal_cuts(parts.text)
    return [cut for cut in cuts if cut not in inside]


def _with_schemas_of(donor: Case, request: Case, random: Random) -> Case:
    """The same tools and keys under other schemas, so that values meet types that do not fit."""

    def graft(tool: Tool) -> Tool:
        keys = (tool.parameters or {}).get("properties", {})
        parameters = random.choice(donor.tools).parameters or {}
        if not (schemas := list(parameters.get("properties", {}).values())):
            return tool
        properties = {key: random.choice(schemas) for key in keys}
        return replace(tool, parameters=parameters | {"properties": properties, "required": []})

    return replace(request, tools=tuple(map(graft, request.tools))) if donor.tools else request


def _edited(parts: _Parts, donor: _Parts, random: Random) -> str:
    """Puts a marker, syntax, other text or nothing in the place of a few pieces or none."""
    family = family_named(parts.request.family)
    pieces, markers = family.pieces(parts.text), _dictionary(family.name)
    marker, source = random.choice(markers), family.pieces(random.choice((parts, donor)).text)
    copied = random.randrange(len(source) + 1)
    options = (
        *(marker, marker, marker[: random.randrange(len(marker) + 1)]),
        *(random.choice(_SYNTAX), "".join(source[copied : copied + random.randint(1, 24)]), ""),
    )
    instead, at = random.choice(options), random.randrange(len(pieces) + 1)
    # Half of the edits fall on a marker or just after it, where the parsers change state.
    places = [index for index, piece in enumerate(pieces) if piece in markers]
    if places and random.random() < 0.5:
        at = random.choice(places) + random.randrange(2)
    pieces[at : at + random.choice((0, 0, 1) if instead else (1, 1, 2, 4, 12))] = [instead]
    return "".join(pieces)


class Raw:
    name = "raw"
    fresh_share = 0.2

    def __init__(self, draw: Callable[[str, Random], Case]) -> None:
        """`draw` gives a case of a family to start from."""
        self._draw = draw
        # By family, the last parent, whose text and schemas the next one may borrow.
        self._donors: dict[str, _Parts] = {}

    def fresh(self, family: str, random: Random) -> Input:
        case = self._draw(family, random)
        return _Parts(replace(case, chunks=()), random.choice(_STRIDES), case.text).to_input()

    def mutant(self, parent: Input, random: Random, mutate: Mutator) -> Input:
        parts = _parts(parent)
        donor, self._donors[parent.family] = self._donors.get(parent.family, parts), parts
        for _ in range(random.choice((1, 1, 2, 3))):
            match random.randrange(14):
                case 0:
                    parts = replace(parts, stride=random.choice(_STRIDES))
                case 1:
                    request = replace(parts.request, finish=random.choice(_FINISHES))
                    end = random.choice(_legal_cuts(parts) or [len(parts.text)])
                    parts = _Parts(request, parts.stride, parts.text[:end])
                case 2:
                    request = _with_schemas_of(donor.request, parts.request, random)
                    parts = replace(parts, request=request)
                case 3 | 4 | 5:
                    parts = replace(parts, text=mutate(parts.text.encode()).decode(errors="ignore"))
                case _:
                    parts = replace(parts, text=_edited(parts, donor, random))
        return parts.to_input()

    def decode(self, data: Input) -> tuple[Input, list[Sample]]:
        try:
            parts = _parts(data)
        except (ValueError, UsageError):  # Saved by a release that wrote cases otherwise.
            return data, []
        cuts = _legal_cuts(parts)
        chunks = split(parts.text, cuts[parts.stride - 1 :: parts.stride] if parts.stride else [])
        return data, [Sample(replace(parts.request, chunks=chunks), "broken")]
