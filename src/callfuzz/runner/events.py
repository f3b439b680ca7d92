"""What a process that runs units tells the run."""

from dataclasses import dataclass, field
from typing import TypeAlias

from callfuzz.case import Case
from callfuzz.finding import Finding
from callfuzz.runner.plan import Unit
from callfuzz.runner.tally import Tally


@dataclass(frozen=True)
class Sighting:
    """A failure that is about to be shrunk, or None once that is over."""

    unit: Unit
    finding: Finding | None


@dataclass(frozen=True)
class OwnFault:
    """A fault in callfuzz itself, which is never held against an engine."""

    problem: str
    case: Case | None = None


@dataclass(frozen=True)
class Done:
    unit: Unit
    tally: Tally
    # Of each case's tools and text.
    digests: list[bytes] = field(default_factory=list)
    # Corpus pins that now pass, as (entry id, family, target).
    fixed: frozenset[tuple[str, str, str]] = frozenset()
    # What the unit's task returned.
    result: object = None


Event: TypeAlias = Finding | Sighting | OwnFault | Done
