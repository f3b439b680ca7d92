"""`python -m benchmarks.mutation FOLDER`."""

import json
import multiprocessing
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import click

from benchmarks.mutation import own_tests, results
from benchmarks.mutation.comparison import by_focus, shared_run
from benchmarks.mutation.mutants import Mutant, built, sample
from benchmarks.mutation.plain_calls import killed_by_baseline
from benchmarks.mutation.real_runs import real_run
from callfuzz import files
from callfuzz.reports.progress import say


@click.command(context_settings={"show_default": True})
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--seed", default=1)
@click.option("--real-runs", default=16, help="Check so many open mutants with the real command.")
def main(folder: Path, seed: int, real_runs: int) -> None:
    """Writes results.csv and the plot to FOLDER. A step that it has kept there is not run again."""
    folder.mkdir(exist_ok=True)
    crates, mutants = built()
    kept = partial(_kept, folder)
    tests = kept("tests", lambda: own_tests.killed_by_tests(own_tests.build(), mutants))
    baseline = kept("baseline", lambda: killed_by_baseline(crates, mutants))
    awaited = {m.id for m in mutants if m.half == "sealed"} & {*tests, *baseline}
    first, broken = {}, {}
    for group in by_focus(mutants):
        kills = kept(f"run-{group[0].id}", partial(_in_new_process, crates, group, awaited, seed))
        first, broken = first | kills["any"], broken | kills["broken"]
    rows = results.rows(mutants, tests=tests, baseline=baseline, against=first, broken=broken)
    results.write(rows, folder)
    print("\n".join(results.table(rows)))
    for mutant in [mutant for mutant in mutants if mutant.half == "open"][:real_runs]:
        real = kept(f"real-{mutant.id}", partial(real_run, crates, mutant, seed))
        print(f"{mutant.id}: {first.get(mutant.id)} s in the shared run, {real} s in a real one")


def _kept(folder: Path, name: str, measure: Callable[[], Any]) -> Any:
    if not (file := folder / f"{name}.json").exists():
        say(f"Measuring {name}.")
        files.write_text(file, json.dumps(measure(), indent=1, default=sorted) + "\n")
    return json.loads(file.read_text())


def _in_new_process(crates: Path, group: Sequence[Mutant], awaited: set[str], seed: int) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        planted = [mutant.id for mutant in sample()]
        return vars(pool.submit(shared_run, crates, planted, group, awaited, seed).result())


if __name__ == "__main__":
    main()
