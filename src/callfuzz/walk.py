"""A walk: text made by following a compiled grammar."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from callfuzz.case import Case


@dataclass(frozen=True)
class Walk:
    """A plan for a walk. The grammar takes each piece that it allows, and the rest is skipped."""

    pieces: Sequence[str]
    # Offered in turn after the pieces, until the grammar can end.
    endings: Sequence[str]


class Matcher(Protocol):
    def follow(self, request: Case, walk: Walk) -> str | None:
        """The text at which the walk ended or met a dead end. None if it did neither."""
