"""Cases judged per CPU second, callfuzz beside the baseline: `python -m benchmarks.speed`."""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from typing import NamedTuple

import click

from benchmarks.baseline import Baseline
from benchmarks.trial import run_command
from benchmarks.truth import parsers_of

FAMILY = "deepseek_v4"


class Speed(NamedTuple):
    cases: float
    cpu_seconds: float
    engine_seconds: float

    @property
    def rate(self) -> float:
        return self.cases / self.cpu_seconds

    def __str__(self) -> str:
        return (
            f"{self.cases:,} cases in {self.cpu_seconds:.1f} CPU s: {self.rate:.1f} a second, "
            f"{self.engine_seconds / self.cpu_seconds:.0%} of the time in the engines"
        )


def of_callfuzz(seed: int, seconds: float, sources: Sequence[str]) -> Speed:
    narrowed = (f"--source={source}" for source in sources)
    command = run_command([FAMILY], f"--seed={seed}", f"--time={seconds}", "--json", *narrowed)
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    if done.returncode not in (0, 1):
        raise click.ClickException(f"the run exited with {done.returncode}:\n{done.stderr}")
    report = json.loads(done.stdout)
    return Speed(*(report[field] for field in Speed._fields))


def of_baseline(seed: int, cpu_seconds: float) -> Speed:
    with parsers_of(None) as engines:
        baseline = Baseline(engines)
        baseline.run([FAMILY], seed, cpu_seconds)
        return Speed(len(baseline.attempts), baseline.cpu_seconds(), baseline.engine_seconds())


@click.command(context_settings={"show_default": True})
@click.option("--seeds", type=click.IntRange(min=1), default=3)
@click.option("--seconds", type=click.FloatRange(min=1), default=30, help="For each of callfuzz's.")
@click.option("--source", "sources", multiple=True, help="As for `callfuzz run`.")
def main(seeds: int, seconds: float, sources: tuple[str, ...]) -> None:
    """The two take turns, and the baseline gets the CPU time that callfuzz has just used."""
    ours, theirs = [], []
    for seed in range(1, seeds + 1):
        ours.append(of_callfuzz(seed, seconds, sources))
        theirs.append(of_baseline(seed, ours[-1].cpu_seconds))
    callfuzz, baseline = (Speed(*map(sum, zip(*runs, strict=True))) for runs in (ours, theirs))
    print(f"callfuzz: {callfuzz}\nbaseline: {baseline}\nratio: {callfuzz.rate / baseline.rate:.1f}")


if __name__ == "__main__":
    main()
