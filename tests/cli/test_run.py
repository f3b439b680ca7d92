import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

V4 = ("--family", "deepseek_v4", "--target", "v1-batch", "--target", "v2-unified", "--seed", "5")
RUN = ("run", *V4, "--cases", "450", "--no-known")

pytestmark = pytest.mark.usefixtures("engines")


def essence(run):
    return [(finding["signature"], finding["case"]) for finding in run.json["findings"]]


@pytest.fixture(scope="module")
def run(engines, callfuzz_in, tmp_path_factory):
    return callfuzz_in(
        tmp_path_factory.mktemp("run"),
        *RUN,
        "--workers",
        2,
        "--out",
        tmp_path_factory.mktemp("out"),
        "--json",
    )


def test_a_run_finds_shrinks_and_saves_and_promoting_makes_it_all_known(callfuzz, run):
    out = Path(run.json["out"])
    assert run.returncode == 1
    assert run.json["cases"] >= 440
    assert run.json["engines"]["dynamo-parsers"] == "11.0.1"
    found = {finding["signature"]: finding for finding in run.json["findings"]}
    assert len(found) == len(run.json["findings"]) == len(list(out.glob("*.json")))
    trimmed = found["deepseek_v4/v1-batch/arguments/edge-whitespace"]
    assert (trimmed["shrunk"], trimmed["fault"], len(trimmed["case"]["tools"])) == (True, None, 1)
    assert trimmed["results"]["v2-unified"]["calls"] != trimmed["observed"]["calls"]
    assert "xgrammar" in trimmed["admitted_by"]

    assert callfuzz("promote", out, "--corpus", "mine").returncode == 0
    assert callfuzz("replay", "mine", "--strict").returncode == 0
    again = callfuzz("run", *V4, "--cases", 450, "--corpus", "mine", "--workers", 1, "--json")
    assert again.returncode == 0
    assert again.json["findings"]


def test_cuts_inside_a_token_are_labelled_and_never_fail_a_run(callfuzz):
    flags = ("--family", "deepseek_v3_2", "--target", "v1-stream", "--no-hazards", "--seed", 1)
    run = callfuzz("run", *flags, "--cases", 200, "--split-tokens", "--json")
    assert any("split-token" in finding["labels"] for finding in run.json["findings"])
    assert run.returncode == 0


@pytest.mark.parametrize(("number", "code"), [(signal.SIGKILL, -9), (signal.SIGTERM, 130)])
def test_a_killed_run_leaves_no_child_loses_nothing_and_resumes(
    callfuzz, tmp_path, run, number, code
):
    command = [sys.executable, "-m", "callfuzz", *RUN, "--workers", "1", "--out", "out"]
    silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=tmp_path, **silent) as process:
        while not list(tmp_path.glob("out/*.json")):
            assert process.poll() is None
            time.sleep(0.02)
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(number)
    assert process.returncode == code
    _, alive = psutil.wait_procs(children, timeout=5)
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []
    saved = {json.loads(path.read_text())["signature"] for path in tmp_path.glob("out/*.json")}

    resumed = callfuzz("run", "--resume", "--out", "out", "--workers", 1, "--json", fresh=True)
    assert saved <= {finding["signature"] for finding in resumed.json["findings"]}
    assert resumed.json["finished"]
    # With another number of workers, and other hash seeds.
    assert (essence(resumed), resumed.json["cases"]) == (essence(run), run.json["cases"])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--family", "deepseek_v5"), "Did you mean"),
        (("--target", "v1-bach"), "Did you mean 'v1-batch'"),
        (("--time", "soon"), "such as 90s"),
        (("--time", "1s", "--cases", "1"), "give one"),
        (("--shard", "3/2"), "I/N"),
        (("--resume",), "--out"),
        (("--resume", "--out", "nowhere"), "holds no run"),
        (("--corpus", "nowhere"), "not a folder"),
        (("--family", "hermes", "--target", "v2-tool"), "callfuzz targets"),
    ],
)
def test_bad_usage_says_what_to_do(callfuzz, flags, message):
    done = callfuzz("run", *flags)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_a_run_directory_is_never_overwritten(callfuzz):
    flags = ("run", *V4, "--cases", 5, "--workers", 1, "--out", "out")
    callfuzz(*flags)
    assert "--resume" in callfuzz(*flags).stderr
    assert "--seed differs" in callfuzz(*flags, "--resume", "--seed", 6).stderr
