"""The lines of the crates that hold code, and which of them a run reached."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from callfuzz import files
from callfuzz.dynamo_tools.outline import outline
from callfuzz.dynamo_tools.scope import why_apart


@dataclass(frozen=True)
class Line:
    # The stack and the path under its `src`, such as `v2/unified/mod.rs`.
    file: str
    number: int
    text: str
    # The function that it lies in.
    item: str
    reached: bool
    # Why it is no part of the total, if it is not.
    apart: str | None


def source_lines(
    counts: Mapping[Path, Mapping[int, int]], folders: Mapping[str, Path], families: Collection[str]
) -> list[Line]:
    """In the order of the source. `#[cfg(test)]` code was never compiled, so it has no counts."""
    found = []
    for stack, folder in folders.items():
        root = (folder / "src").resolve()
        for path, by_line in counts.items():
            if path.resolve().is_relative_to(root):
                name = f"{stack}/{path.resolve().relative_to(root)}"
                found += _of_file(name, files.read_text(path), by_line, families)
    return sorted(found, key=lambda line: (line.file, line.number))


def _of_file(
    name: str, text: str, counts: Mapping[int, int], families: Collection[str]
) -> list[Line]:
    source = text.replace("\r\n", "\n").split("\n")
    items, apart = outline(source), cache(partial(why_apart, name, families=families))
    return [
        Line(name, n, source[n - 1], items[n - 1], count > 0, apart(items[n - 1]))
        for n, count in counts.items()
    ]


def share(lines: Iterable[Line]) -> dict[str, float]:
    reached = [line.reached for line in lines]
    percent = round(100 * sum(reached) / max(len(reached), 1), 1)
    return {"lines": len(reached), "reached": sum(reached), "percent": percent}
