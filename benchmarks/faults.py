"""The list of faults, and its two halves."""

import hashlib
import json
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from callfuzz.case import Case, Tool
from callfuzz.errors import UsageError

HALVES = ("open", "sealed")
_LIST = Path(__file__).with_name("faults.toml")


@dataclass(frozen=True)
class Fault:
    """The head of faults.toml explains the fields."""

    id: str
    summary: str
    file: str
    find: str
    replace: str
    family: str
    target: str
    output: str = ""
    properties: str = '{"a": {"type": "string"}}'
    starts_in_reasoning: bool = False
    seen_in: str | None = None
    fixed_in: str | None = None
    # Of a small edit: the filed fault that it sits next to, or that the format has no opinion.
    beside: str | None = None
    is_of_tolerance: bool = False

    @property
    def stack(self) -> str:
        return self.target[:2]

    def span(self, source: str) -> tuple[int, int]:
        code = re.split(r"^mod \w*tests? \{", source, maxsplit=1, flags=re.MULTILINE)[0]
        places = list(re.finditer(r"\s+".join(map(re.escape, self.find.split())), code))
        if len(places) != 1:
            raise UsageError(f"{self.id}: `find` occurs {len(places)} times in {self.file}")
        return places[0].span()

    @property
    def witness(self) -> Case:
        tool = Tool("f", {"type": "object", "properties": json.loads(self.properties)})
        text = self.output.replace("<|", "<｜DSML｜").replace("</|", "</｜DSML｜")
        chunks = tuple(text.split("┊"))
        return Case(self.family, (tool,), chunks, starts_in_reasoning=self.starts_in_reasoning)


def all_faults() -> list[Fault]:
    return _read(_LIST)


def small_edits() -> list[Fault]:
    return _read(_LIST.with_name("edits.toml"))


def _read(path: Path) -> list[Fault]:
    listed = tomllib.loads(path.read_text(encoding="utf-8"))
    return [Fault(name, **fields) for name, fields in listed.items()]


def half(name: str) -> list[Fault]:
    """The faults whose ids have the lower hashes are open, and the others sealed."""
    faults = all_faults()
    by_hash = sorted(faults, key=lambda fault: hashlib.sha256(fault.id.encode()).digest())
    opened = by_hash[: len(faults) // 2]
    return [fault for fault in faults if (fault in opened) == (name == "open")]


def families() -> list[str]:
    return sorted({fault.family for fault in all_faults()})
