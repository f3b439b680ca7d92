"""The record of a place where the grammar and the schema differ."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Path: TypeAlias = tuple[str | int, ...]
# A wider grammar admits some invalid values. A narrower one rejects some valid values.
Direction: TypeAlias = Literal["wider", "narrower"]


@dataclass(frozen=True)
class Unenforced:
    tool: str
    # From the tool's `parameters` to the subschema that the keyword belongs to.
    path: Path
    keyword: str
    direction: Direction
    reason: str

    def __str__(self) -> str:
        place = ".".join(map(str, ("parameters", *self.path, self.keyword)))
        return f"{self.tool}: {place}: the grammar is {self.direction}: {self.reason}"
