"""How soon each fuzzer finds the listed faults: `python -m benchmarks.time_to_fault`."""

import json
from itertools import product
from pathlib import Path

import click

from benchmarks.faults import HALVES, all_faults, half
from benchmarks.planting import plant
from benchmarks.streams import baseline_stream
from benchmarks.tables import FUZZERS, Row, tables
from benchmarks.trial import Trial
from benchmarks.truth import Truth, parsers_of
from callfuzz import files
from callfuzz.reports.progress import say
from callfuzz.targets.dynamo.build import bridge
from callfuzz.targets.dynamo.selection import select
from callfuzz.targets.dynamo.variants import EDGES

BUDGET = 20.0


@click.command(context_settings={"show_default": True})
@click.option("--half", "halves", type=click.Choice(HALVES), multiple=True, default=["open"])
@click.option("--fuzzer", "fuzzers", type=click.Choice(FUZZERS), multiple=True, default=FUZZERS)
@click.option("--seeds", type=click.IntRange(min=1), default=5)
@click.option(
    "--out", type=click.Path(path_type=Path), help="Keeps each trial. One that is there is not run."
)
def main(halves: tuple[str, ...], fuzzers: tuple[str, ...], seeds: int, out: Path | None) -> None:
    """Prints the share of faults found within 20 CPU seconds, and the median time to each."""
    rows: list[Row] = json.loads(out.read_text()) if out and out.exists() else []
    done = {(row["half"], row["seed"], row["fuzzer"]) for row in rows}
    crates = plant(all_faults(), say)
    if "atheris" in fuzzers:  # Or the first trial would be charged for the build.
        bridge(select(str(crates)), say, EDGES)
    with parsers_of(str(crates)) as engines:
        for name, seed, fuzzer in product(halves, range(1, seeds + 1), fuzzers):
            if (name, seed, fuzzer) not in done:
                times = _times(fuzzer, seed, name, crates, Truth(engines))
                say(f"{name} half, {fuzzer}, seed {seed}: {len(times)} of {len(half(name))}")
                found = {fault: round(seconds, 2) for fault, seconds in sorted(times.items())}
                rows.append(Row(half=name, fuzzer=fuzzer, seed=seed, found=found))
                if out:
                    files.write_text(out, json.dumps(rows, indent=1) + "\n")
    print("\n".join(tables(rows)))


def _times(fuzzer: str, seed: int, name: str, crates: Path, truth: Truth) -> dict[str, float]:
    if fuzzer == "baseline":
        return truth.first_complaints(baseline_stream(seed, BUDGET), half(name))
    trial = Trial(crates, half(name), truth)
    trial.run(fuzzer, seed, BUDGET)
    return trial.found


if __name__ == "__main__":
    main()
