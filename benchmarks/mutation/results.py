"""What killed each mutant: as a file, a table and a plot."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from matplotlib.figure import Figure

from benchmarks.mutation.comparison import BUDGET, SHORT
from benchmarks.mutation.mutants import Mutant

# A killer's column holds the name of a test, or CPU seconds. It is None for a survivor.
Row: TypeAlias = dict[str, Any]


def rows(mutants: Sequence[Mutant], **killers: Mapping[str, object]) -> list[Row]:
    return [
        {"id": mutant.id, "half": mutant.half, "place": str(mutant.hunk), "rule": mutant.rule}
        | {killer: killed.get(mutant.id) for killer, killed in killers.items()}
        for mutant in sorted(mutants, key=lambda mutant: (mutant.hunk.file, mutant.start))
    ]


def _killed(half: Sequence[Row], killer: str, seconds: float = BUDGET) -> set[str]:
    found = (row for row in half if row[killer] is not None)
    return {row["id"] for row in found if killer == "tests" or row[killer] <= seconds}


def _by_anything(half: Sequence[Row]) -> set[str]:
    return {name for killer in ("tests", "baseline", "against") for name in _killed(half, killer)}


def table(every: Sequence[Row]) -> Iterator[str]:
    for name in ("open", "sealed"):
        half = [row for row in every if row["half"] == name]
        tests, against = _killed(half, "tests"), _killed(half, "against")
        counts = {
            "mutants": half,
            "killed by anything": _by_anything(half),
            "by the crates' tests": tests,
            "by the baseline": _killed(half, "baseline"),
            f"by --against in {SHORT:g} s": _killed(half, "against", SHORT),
            f"as BROKEN in {SHORT:g} s": _killed(half, "broken", SHORT),
            f"by --against in {BUDGET:g} s": against,
            f"as BROKEN in {BUDGET:g} s": _killed(half, "broken"),
            "only by callfuzz": against - tests - _killed(half, "baseline"),
            "only by the tests": tests - against - _killed(half, "baseline"),
        }
        yield from (f"{name}: {len(found)} {what}" for what, found in counts.items())


def write(every: Sequence[Row], folder: Path) -> None:
    with (folder / "results.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, every[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(every)
    _plot([row for row in every if row["half"] == "sealed"]).savefig(folder / "mutants.png")


def _plot(half: Sequence[Row]) -> Figure:
    figure = Figure((7.5, 3.8), dpi=110, layout="constrained")
    axes = figure.subplots()
    for killer, label, end in (
        ("against", "--against, BROKEN or CHANGED", BUDGET),
        ("broken", "--against, BROKEN", BUDGET),
        ("baseline", "baseline", SHORT),
    ):
        times = [tenth / 10 for tenth in range(int(end * 10) + 1)]
        axes.plot(times, [len(_killed(half, killer, time)) for time in times], label=label)
    axes.axhline(len(_killed(half, "tests")), color="black", ls="--", label="the crates' tests")
    axes.axhline(len(_by_anything(half)), color="grey", ls=":", label="anything")
    axes.set(xlabel="CPU seconds", ylabel=f"Killed, of {len(half)} sealed mutants")
    axes.set(xlim=(0, BUDGET), ylim=(0, None))
    axes.legend(loc="lower right", frameon=False, ncols=2)
    return figure
