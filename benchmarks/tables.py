"""The trials' results as Markdown tables."""

import math
from collections.abc import Iterator, Sequence
from statistics import mean, median
from typing import TypedDict

from benchmarks.faults import HALVES, half

FUZZERS = ("hypothesis", "atheris", "baseline")


class Row(TypedDict):
    half: str
    fuzzer: str
    seed: int
    # By fault, the CPU seconds until it was found.
    found: dict[str, float]


def median_seconds(fault: str, rows: Sequence[Row]) -> float:
    """Infinite unless most of the seeds found the fault."""
    return median(row["found"].get(fault, math.inf) for row in rows)


def tables(rows: Sequence[Row]) -> Iterator[str]:
    groups = {
        (name, fuzzer): group
        for name in HALVES
        for fuzzer in FUZZERS
        if (group := [row for row in rows if (row["half"], row["fuzzer"]) == (name, fuzzer)])
    }
    yield from _head(
        *("Half", "Fuzzer", "Seeds", "Found by most seeds"),
        *("Mean per seed", "By any seed", "Median CPU s of those found"),
    )
    for (name, fuzzer), group in groups.items():
        medians = [median_seconds(fault.id, group) for fault in half(name)]
        found = list(filter(math.isfinite, medians))
        yield _line(
            *(name, fuzzer, len(group)),
            f"{len(found)} of {len(medians)} ({len(found) / len(medians):.0%})",
            f"{mean(len(row['found']) for row in group):.1f}",
            len({fault for row in group for fault in row["found"]}),
            f"{median(found):.1f}" if found else "-",
        )
    for name in HALVES:
        if columns := {fuzzer: group for (of, fuzzer), group in groups.items() if of == name}:
            yield ""
            yield from _head(f"Fault of the {name} half", "Origin", *columns)
            for fault in half(name):
                origin = f"{fault.stack} {fault.seen_in}" if fault.seen_in else "mutation"
                cells = (_cell(fault.id, group) for group in columns.values())
                yield _line(f"`{fault.id}`", origin, *cells)


def _cell(fault: str, rows: Sequence[Row]) -> str:
    seconds, hits = median_seconds(fault, rows), sum(fault in row["found"] for row in rows)
    shown = f"{seconds:.1f}" if math.isfinite(seconds) else "-"
    return shown if hits in (0, len(rows)) else f"{shown} ({hits}/{len(rows)})"


def _head(*titles: str) -> tuple[str, str]:
    return _line(*titles), _line(*["---"] * len(titles))


def _line(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"
