import json
import subprocess
import sys

import pytest

from callfuzz.targets.engines import Engines, prepare
from callfuzz.targets.registry import READY_TARGETS


@pytest.fixture(scope="session")
def engines():
    """The real bridge and real XGrammar. The first use builds the bridge."""
    with Engines(prepare(defaults=READY_TARGETS)) as running:
        yield running


@pytest.fixture
def callfuzz(tmp_path):
    """Runs the command line in a scratch folder. With `--json`, the result has `.json`."""

    def run(*arguments, stdin=None, env=None):
        command = [sys.executable, "-m", "callfuzz", *map(str, arguments)]
        done = subprocess.run(
            command, cwd=tmp_path, input=stdin, env=env, capture_output=True, encoding="utf-8"
        )
        done.json = json.loads(done.stdout) if "--json" in arguments and done.stdout else None
        return done

    return run
