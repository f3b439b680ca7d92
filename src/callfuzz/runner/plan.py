"""What a run is to do, and the units of work that it falls into."""

from dataclasses import asdict, dataclass, field, fields
from typing import Literal, Self

from callfuzz.case import Case
from callfuzz.exact_json import JsonObject
from callfuzz.targets.options import EngineOptions

CASES_PER_UNIT = 200
GROWTH = "growth"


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

    def to_json(self) -> JsonObject:
        return asdict(self)

    @classmethod
    def from_json(cls, data: JsonObject) -> Self:
        def known(kind: type, source: JsonObject) -> JsonObject:
            values = {f.name: source[f.name] for f in fields(kind) if f.name in source}
            return {k: tuple(v) if isinstance(v, list) else v for k, v in values.items()}

        engines = EngineOptions(**known(EngineOptions, data.get("engines", {})))
        seconds = data.get("seconds") and float(data["seconds"])
        converted: JsonObject = {"engines": engines, "seconds": seconds}
        return cls(**known(cls, data) | converted)


@dataclass(frozen=True)
class Unit:
    """Seeded by the run's seed and its own index, so any process can run it."""

    index: int
    family: str
    targets: tuple[str, ...]
    task: Literal["fuzz", "growth", "shrink"] = "fuzz"
    size: int = CASES_PER_UNIT
    # For `shrink`: the case that an earlier process was killed over.
    case: Case | None = None
    # That case is held only to what mangled text is.
    mangled: bool = False
