import json
import subprocess
import sys
from contextlib import closing
from functools import partial

import pytest
from warm_commands import WarmCommands

from callfuzz.targets.engines import Engines, prepare
from callfuzz.targets.registry import READY_TARGETS


@pytest.fixture(scope="session")
def engines():
    """The real bridge and real XGrammar. The first use builds the bridge."""
    with Engines(prepare(defaults=READY_TARGETS)) as running:
        yield running


@pytest.fixture(scope="session")
def callfuzz_in():
    """Runs the command line in a folder. With `--json`, the result has `.json`.

    It runs in a fork of a loaded process, unless it is to be `fresh` or has an `env` of its own.
    """

    def run(folder, *arguments, stdin=None, env=None, fresh=False):
        arguments = list(map(str, arguments))
        if fresh or env:
            command = [sys.executable, "-m", "callfuzz", *arguments]
            done = subprocess.run(
                command, cwd=folder, input=stdin, env=env, capture_output=True, encoding="utf-8"
            )
        else:
            done = warm.run(arguments, folder, stdin)
        done.json = json.loads(done.stdout) if "--json" in arguments and done.stdout else None
        return done

    with closing(WarmCommands()) as warm:
        yield run


@pytest.fixture
def callfuzz(callfuzz_in, tmp_path):
    """`callfuzz_in` the test's scratch folder."""
    return partial(callfuzz_in, tmp_path)
