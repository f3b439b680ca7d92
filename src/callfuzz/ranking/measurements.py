"""The shipped measurements, and their file. `docs/measure.py` writes it."""

import hashlib
import json
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import msgspec

from callfuzz.exact_json import JsonObject
from callfuzz.result import Outcome

FILE = Path(__file__).with_name("measured.json")
# Stands for the faults that no entry explains.
UNFILED = ""


class Hit(NamedTuple):
    """One fault on one family and target, with its most telling case."""

    fault: str
    # How many everyday cases it spoils. 0 if only an occasional one shows it.
    spoiled: int
    harm: str
    case: str
    property: str
    symptom: str
    # A key of `Measurements.results`.
    result: str


class Pair(NamedTuple):
    family: str
    target: str
    # Of the everyday cases with calls: how many the family can write, and how many have a verdict.
    calls: int
    counted: int
    # Of those counted: the calls arrive as they were meant, differ only in a value that the format
    # lets a parser read in two ways, or hold a value that the engine's grammar rules out.
    intact: int
    ambiguous: int
    blocked: int
    hits: tuple[Hit, ...]
    # What a reader must know of how the target was driven.
    note: str = ""


class Filed(NamedTuple):
    """What ranks an entry apart from its hits. With it, a report need not read the corpus."""

    # That of its smallest case.
    harm: str
    # False if no server shows it with default settings.
    served: bool
    # Only of a fault that spoils everyday cases.
    title: str = ""


@dataclass
class Measurements:
    # By target.
    releases: dict[str, str] = field(default_factory=dict)
    # By id, each entry that was measured.
    faults: dict[str, Filed] = field(default_factory=dict)
    pairs: list[Pair] = field(default_factory=list)
    # Most wrong results are the same on many families and targets, so each is kept once.
    results: dict[str, JsonObject] = field(default_factory=dict)

    @cached_property
    def hits(self) -> dict[str, list[tuple[Pair, Hit]]]:
        """By fault."""
        found = defaultdict(list)
        for pair in self.pairs:
            for hit in pair.hits:
                found[hit.fault].append((pair, hit))
        return dict(found)

    def keep(self, result: Outcome) -> str:
        key = hashlib.sha256(json.dumps(result.to_json()).encode()).hexdigest()[:8]
        self.results[key] = result.to_json()
        return key

    def text(self) -> str:
        """JSON with one record a line, so that a new measurement reads well as a diff."""
        used = {hit.result for pair in self.pairs for hit in pair.hits}

        def members(of: dict[str, object]) -> str:
            return ",\n".join(f"{_line(key)}:{_line(of[key])}" for key in sorted(of))

        parts = {
            "releases": "{\n" + members({**self.releases}) + "\n}",
            "faults": "{\n" + members({**self.faults}) + "\n}",
            "pairs": "[\n" + ",\n".join(map(_line, sorted(self.pairs))) + "\n]",
            "results": "{\n" + members({key: self.results[key] for key in used}) + "\n}",
        }
        return "{\n" + ",\n".join(f'"{name}":{part}' for name, part in parts.items()) + "\n}\n"


def _line(value: object) -> str:
    return msgspec.json.encode(value).decode()


@cache
def shipped() -> Measurements:
    return msgspec.json.decode(FILE.read_bytes(), type=Measurements)
