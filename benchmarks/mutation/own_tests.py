"""Which mutants the crates' own tests kill: those in the library, and those in `tests/`."""

import json
import os
import subprocess
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.mutation.mutants import Mutant, sample
from benchmarks.mutation.switchboard import MOST_MEMORY, Switchboard
from benchmarks.planting import plant
from callfuzz.reports.progress import say
from callfuzz.targets.cache import cache_dir, exclusive
from callfuzz.targets.dynamo.build import write_project
from callfuzz.targets.dynamo.cargo import cargo
from callfuzz.targets.dynamo.selection import CRATES, crates_in
from callfuzz.targets.dynamo.vocabulary import vocabulary

_LIMITS = (0.15, 300)


class Test(NamedTuple):
    program: str
    folder: Path
    name: str


def build() -> Iterator[Test]:
    """In a workspace with the bridge, whose dependencies are then built already."""
    project, home = plant(sample(), say, "mutants-with-tests"), cache_dir() / "bridge"
    write_project(crates_in(project), project, say)
    options = [f"--config=profile.dev.package.{crate}.opt-level=0" for crate in CRATES.values()]
    options += ["--config=profile.dev.opt-level=0", f"--target-dir={home / 'target'}"]
    with exclusive(home, say):
        command = ["test", "--workspace", "--tests", "--no-run", "--message-format=json"]
        messages = map(json.loads, cargo([*command, *options], project, say).splitlines())
    for built in (m for m in messages if m.get("executable") and m["profile"]["test"]):
        program, folder = built["executable"], Path(built["manifest_path"]).parent
        listed = subprocess.check_output([program, "--list", "--format=terse"], text=True)
        for line in listed.splitlines():
            yield Test(program, folder, line.removesuffix(": test"))


def killed_by_tests(tests: Iterable[Test], mutants: Sequence[Mutant]) -> dict[str, str]:
    """By mutant, a test that it makes fail or hang. The quick tests go first."""
    board = Switchboard([mutant.id for mutant in sample()])
    env = os.environ | board.env | {"TIKTOKEN_ENCODINGS_BASE": str(vocabulary(say))}

    def fails(test: Test, seconds: float) -> bool:
        command = ["prlimit", f"--as={MOST_MEMORY}", test.program, "--exact", test.name]
        options = {"cwd": test.folder, "env": env, "capture_output": True, "timeout": seconds}
        with suppress(subprocess.TimeoutExpired):
            return subprocess.run(command, **options).returncode != 0
        return True

    killed: dict[str, str] = {}
    for limit in _LIMITS:
        waiting, tests = tests, []
        for test in waiting:
            board.turn_on(())
            began = time.monotonic()
            if fails(test, limit):
                tests.append(test)
                continue
            asked = board.asked() & {mutant.id for mutant in mutants} - killed.keys()
            again = partial(fails, test, 0.5 + 4 * (time.monotonic() - began))
            killed |= dict.fromkeys(board.culprits(asked, again), test.name)
        say(f"{len(killed)} killed. {len(tests)} tests did not pass within {limit:g} s.")
    return killed
