"""What a run is to do, and the units of work that it falls into."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

from callfuzz import records
from callfuzz.errors import UsageError
from callfuzz.exact_json import JsonObject
from callfuzz.targets.options import EngineOptions

CASES_PER_UNIT = 200
GROWTH = "growth"


@dataclass(frozen=True)
class Comparison:
    """What was learned of the base that `--against` names."""

    # Its versions, by engine.
    engines: dict[str, str] = field(default_factory=dict)
    # The source files that differ, and by family the targets that run them. Empty for all alike.
    files: list[str] = field(default_factory=list)
    focus: dict[str, list[str]] = field(default_factory=dict)
    # What only one side has, each in a few words.
    not_compared: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Plan:
    """All that decides what a run finds. `--resume` reads it back."""

    seed: int
    # One of these two is set.
    seconds: float | None = None
    cases: int | None = None
    # Empty means every family that a selected target knows.
    families: tuple[str, ...] = ()
    engines: EngineOptions = field(default_factory=EngineOptions)
    # Empty means a mix that suits the targets.
    sources: tuple[str, ...] = ()
    hazards: bool = True
    split_tokens: bool = False
    no_known: bool = False
    corpus: str | None = None
    # This machine's number, from 1, and the number of machines.
    shard: tuple[int, int] = (1, 1)
    fuzzer: str = "hypothesis"
    # Under `--against`: the base as the user named it, and whether a mere change exits 1.
    against: tuple[str, ...] = ()
    fails_on_changed: bool = False
    comparison: Comparison | None = None

    @classmethod
    def from_json(cls, data: JsonObject) -> Self:
        plan = records.read(cls, data, "the plan")
        if not 1 <= plan.shard[0] <= plan.shard[1]:
            raise UsageError('"shard" is not I of N')
        return plan


@dataclass(frozen=True)
class Unit:
    """Seeded by the run's seed and its own index, so any process can run it."""

    index: int
    family: str = ""
    targets: tuple[str, ...] = ()
    # What it does with the pipeline, and may return to the run. By default, it fuzzes.
    task: "Callable[[Any, Unit], object] | None" = None
    size: int = CASES_PER_UNIT
    # It follows from what other units found, so it is never marked as done.
    is_extra: bool = False
