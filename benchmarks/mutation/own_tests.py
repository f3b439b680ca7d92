"""Which mutants the crates' own tests kill: those in the library, and those in `tests/`."""

import json
import os
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby, islice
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

_TESTS_PER_PROCESS = 20
_SECONDS_FOR_A_HINT, _MOST_SECONDS = 8, 300


class Test(NamedTuple):
    program: str
    folder: Path
    name: str


def build() -> Iterator[Test]:
    """In a workspace with the bridge, whose dependencies are then built already."""
    project, home = plant(sample(), say, "mutants-with-tests"), cache_dir() / "bridge"
    write_project(crates_in(project), project, say)
    # The quickest build, but for v2, some of whose tests would then take minutes.
    levels = {"": 0, f"package.{CRATES['v1']}.": 0, f"package.{CRATES['v2']}.": 1}
    options = [f"--config=profile.dev.{where}opt-level={level}" for where, level in levels.items()]
    options += [f"--target-dir={home / 'target'}"]
    with exclusive(home, say):
        command = ["test", "--workspace", "--tests", "--no-run", "--message-format=json"]
        messages = map(json.loads, cargo([*command, *options], project, say).splitlines())
    for built in (m for m in messages if m.get("executable") and m["profile"]["test"]):
        program, folder = built["executable"], Path(built["manifest_path"]).parent
        listed = subprocess.check_output([program, "--list", "--format=terse"], text=True)
        for line in listed.splitlines():
            yield Test(program, folder, line.removesuffix(": test"))


def killed_by_tests(tests: Iterable[Test], mutants: Sequence[Mutant]) -> dict[str, str]:
    """By mutant, a test that it makes fail or hang. Tests run with all living mutants on."""
    board = Switchboard([mutant.id for mutant in sample()])
    env = os.environ | board.env | {"TIKTOKEN_ENCODINGS_BASE": str(vocabulary(say))}
    living, killed = {mutant.id for mutant in mutants}, {}

    def fails(some: Sequence[Test], cpu_seconds: int) -> bool:
        limits = ["prlimit", "--core=0", f"--as={MOST_MEMORY}", f"--cpu={cpu_seconds}"]
        command = [*limits, some[0].program, "--test-threads=1", "--exact", *(t.name for t in some)]
        done = subprocess.run(command, cwd=some[0].folder, env=env, capture_output=True)
        return done.returncode != 0

    def hunt(some: Sequence[Test]) -> None:
        board.turn_on(living)
        if not fails(some, _SECONDS_FOR_A_HINT):
            return
        if len(some) > 1:
            for test in some:
                hunt([test])
            return
        board.turn_on(())
        began = os.times().children_user
        if fails(some, _MOST_SECONDS):
            say(f"Left out, as it fails without a mutant: {some[0].name}")
            return
        again = partial(fails, some, 1 + int(3 * (os.times().children_user - began)))
        killed.update(dict.fromkeys(board.culprits(board.asked() & living, again), some[0].name))
        living.difference_update(killed)

    for _, of_program in groupby(tests, lambda test: test.program):
        while some := [*islice(of_program, _TESTS_PER_PROCESS)]:
            hunt(some)
    return killed
