"""Coverage as JSON, as a table, and as the source of what was never reached."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from rich import box
from rich.console import Console
from rich.table import Table

from callfuzz.dynamo_tools.coverage.lines import Line, share
from callfuzz.exact_json import JsonObject
from callfuzz.reports.grouping import grouped
from callfuzz.reports.terminal import show_line
from callfuzz.visible import safe

UNREACHED = "unreached.txt"
_MOST_FUNCTIONS = 12


def to_json(lines: Sequence[Line]) -> JsonObject:
    counted = [line for line in lines if not line.apart]
    by_reason = grouped((line.apart, line) for line in lines if line.apart)
    return {
        "total": share(counted),
        "files": _files(counted),
        "apart": [
            {"reason": reason, **share(group), "files": _files(group)}
            for reason, group in sorted(by_reason.items())
        ],
        "everything": share(lines),
    }


def show(out: Console, lines: Sequence[Line]) -> None:
    summary = to_json(lines)
    table = Table("parser file", box=box.SIMPLE_HEAD)
    for heading in ("lines", "reached", "%"):
        table.add_column(heading, justify="right")

    def add(label: str, row: JsonObject, style: str = "") -> None:
        figures = f"{row['lines']:,}", f"{row['reached']:,}", f"{row['percent']:.1f}"
        table.add_row(safe(label), *figures, style=style)

    for row in summary["files"]:
        add(row["file"], row)
    add("total", summary["total"], "bold")
    table.add_section()
    for row in summary["apart"]:
        add(f"apart: {row['reason']}", row, "dim")
    add("everything in the crates", summary["everything"], "dim")
    out.print(table)
    missed = Counter((line.file, line.item) for line in lines if not (line.reached or line.apart))
    if missed:
        show_line(out, "Most lines never reached:")
    for (file, item), count in missed.most_common(_MOST_FUNCTIONS):
        show_line(out, f"{count:>6}  {file}  {item}")


def unreached_source(lines: Sequence[Line]) -> str:
    """Each stretch of parser code that never ran, under its place."""
    return "\n".join(
        f"{stretch[0].file}:{stretch[0].number}  {stretch[0].item}\n"
        + "".join(f"{line.number:>6} {line.text}\n" for line in stretch)
        for stretch in _stretches(line for line in lines if not line.apart)
    )


def _files(lines: Sequence[Line]) -> list[JsonObject]:
    def extent(run: list[Line]) -> JsonObject:
        first, last = run[0], run[-1]
        return {"item": first.item, "first": first.number, "last": last.number, "lines": len(run)}

    return [
        {"file": file, **share(group), "unreached": list(map(extent, _stretches(group)))}
        for file, group in sorted(grouped((line.file, line) for line in lines).items())
    ]


def _stretches(lines: Iterable[Line]) -> Iterator[list[Line]]:
    for (*_, reached), run in groupby(lines, lambda line: (line.file, line.item, line.reached)):
        if not reached:
            yield list(run)
