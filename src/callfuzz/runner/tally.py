"""What a unit or a whole run has done, in numbers."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Self

from callfuzz import records
from callfuzz.exact_json import JsonObject


@dataclass
class Tally:
    # Judged, and distinct in tools and text.
    cases: int = 0
    # Valid turns that met at least one grammar, and those of them that none admitted.
    gated: int = 0
    rejected: int = 0
    cpu_seconds: float = 0.0
    # The part of it that the engines' own processes spent.
    engine_seconds: float = 0.0
    # Cases by `family/target`, by source of samples, and by schema feature or hazard.
    judged: Counter[str] = field(default_factory=Counter)
    sources: Counter[str] = field(default_factory=Counter)
    features: Counter[str] = field(default_factory=Counter)
    # Rejected samples by the features that they had.
    rejections: Counter[str] = field(default_factory=Counter)
    # Cases by family for which no engine builds a grammar, so that the oracle alone is the gate.
    ungated: Counter[str] = field(default_factory=Counter)

    def add(self, other: "Tally") -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)

    def to_json(self) -> JsonObject:
        return {
            name: dict(sorted(value.items())) if isinstance(value, Counter) else round(value, 3)
            for name, value in vars(self).items()
        }

    @classmethod
    def from_json(cls, data: JsonObject) -> Self:
        counters = {
            name: Counter(records.convert(dict[str, int], data.get(name, {}), name))
            for name, default in vars(cls()).items()
            if isinstance(default, Counter)
        }
        return records.read(cls, data, **counters)


class DistinctCounter:
    """A Bloom filter, so that memory stays flat. Under ten million cases it loses under 1%."""

    _BITS = 27

    def __init__(self) -> None:
        # Filled now, or its pages would be counted as growth when they are first touched.
        self._unseen = bytearray(b"\xff") * 2 ** (self._BITS - 3)

    def is_new(self, digest: bytes) -> bool:
        new = False
        for start in range(0, 16, 4):
            index, bit = divmod(int.from_bytes(digest[start : start + 4]) % 2**self._BITS, 8)
            new |= bool(self._unseen[index] >> bit & 1)
            self._unseen[index] &= ~(1 << bit)
        return new
