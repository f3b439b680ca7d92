"""`callfuzz run --fuzzer atheris`."""

import importlib.util
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from callfuzz.dynamo_tools.guided.guide import find_runtime
from callfuzz.errors import UsageError

ATHERIS = ("run", "--fuzzer", "atheris", "--family", "deepseek_v4", "--seed", "1", "--workers", "1")
needs_atheris = pytest.mark.skipif(not importlib.util.find_spec("atheris"), reason="an extra")


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.setenv("CALLFUZZ_INPUTS", str(tmp_path / "inputs"))
    return tmp_path / "inputs"


def test_without_atheris_the_message_names_the_extra(monkeypatch):
    monkeypatch.setenv("CALLFUZZ_COMMAND", "./dev")
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setitem(sys.modules, "atheris", None)
    with pytest.raises(UsageError, match=r"\./dev uv sync --inexact --extra atheris"):
        find_runtime()


def test_it_needs_one_of_dynamos_parsers(callfuzz):
    done = callfuzz(*ATHERIS, "--target", "xgrammar")
    assert done.returncode == 2
    assert "guided by Dynamo's parsers" in done.stderr


@pytest.mark.slow
@needs_atheris
def test_both_modes_run_keep_inputs_and_find_what_check_reproduces(callfuzz, inputs, tmp_path):
    options = ("--target", "v1-batch", "--no-known", "--json")
    done = callfuzz(*ATHERIS, *options, "--cases", "300", "--out", "run")
    assert (done.returncode, done.json["cases"]) == (1, 300)
    assert {"raw", "written"} <= done.json["sources"].keys()
    kept = {file.parts[-3].partition("-")[0] for file in inputs.glob("*/deepseek_v4/*")}
    assert kept == {"raw", "structured"}
    for file in (tmp_path / "run").glob("*.json"):
        checked = callfuzz("check", file, *options)
        assert checked.returncode == 1, file.name


@pytest.mark.slow
@needs_atheris
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_run_that_is_ended_leaves_no_child_and_resumes(ending, callfuzz, inputs, tmp_path):
    options = ("--target", "v2-unified", "--cases", "400", "--out", "run")
    command = [sys.executable, "-m", "callfuzz", *ATHERIS, *options]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=tmp_path, **quiet) as run:
        while not any(inputs.glob("raw-*/*/*")):
            assert run.poll() is None
            time.sleep(0.05)
        children = psutil.Process(run.pid).children(recursive=True)
        assert sum("probe.py" in " ".join(child.cmdline()) for child in children) == 2
        os.kill(run.pid, ending)
    _, alive = psutil.wait_procs(children, timeout=30)
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []
    resumed = callfuzz("run", "--resume", "--out", "run", "--workers", "1", "--json")
    assert resumed.json["finished"]
    assert resumed.json["cases"] == 400
    assert not (tmp_path / "run" / ".atheris").exists()
