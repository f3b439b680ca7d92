"""A run on a user's tools can be resumed and sharded like any other."""

import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

from callfuzz.runner.directory import STATE

TOOLS = Path(__file__).parents[2] / "examples" / "tools.json"
RUN = ("run", "--tools", str(TOOLS), "--family=qwen3_coder", "--target=v1-batch", "--seed=1")
RUN += ("--workers=1", "--no-known")

pytestmark = pytest.mark.usefixtures("engines")


def verdicts(done):
    rows = sorted(done.json["tools"], key=lambda row: row["tool"])
    return done.returncode, done.json["finished"], done.json["arguments"], rows


@pytest.fixture(scope="module")
def whole(engines, callfuzz_in, tmp_path_factory):
    done = callfuzz_in(tmp_path_factory.mktemp("whole"), *RUN, "--json")
    assert len({row["verdict"] for row in done.json["tools"]}) > 1
    return verdicts(done)


def test_shards_divide_the_tools_and_their_report_is_that_of_one_run(callfuzz, whole):
    shards = [callfuzz(*RUN, f"--shard={n}/2", f"--out=shards/{n}", "--json") for n in (1, 2)]
    first, second = ({row["tool"] for row in shard.json["tools"]} for shard in shards)
    assert first and second and first.isdisjoint(second)
    assert verdicts(callfuzz("report", "shards", "--json")) == whole
    assert "2/2" in callfuzz("report", "shards/1").stderr


def test_a_killed_run_resumes_to_the_same_verdicts(callfuzz, tmp_path, whole):
    command = [sys.executable, "-m", "callfuzz", *RUN, "--out=out"]
    silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    state = tmp_path / "out" / STATE
    with subprocess.Popen(command, cwd=tmp_path, **silent) as process:
        while not list(tmp_path.glob("out/*.json")):
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()
    assert not json.loads(state.read_text())["finished"]
    assert verdicts(callfuzz("run", "--resume", "--out=out", "--workers=1", "--json")) == whole


def test_a_run_that_was_saved_before_tools_named_their_mode_resumes_in_it(callfuzz, tmp_path):
    run = (*RUN, "--tool=commit", "--schema-mode=off", "--out=out", "--json")
    before, path = verdicts(callfuzz(*run)), tmp_path / "out" / STATE
    state = json.loads(path.read_text())
    del state["source"]["tools"]["commit"]["mode"]
    path.write_text(json.dumps(state))
    assert verdicts(callfuzz(*run, "--resume")) == before
