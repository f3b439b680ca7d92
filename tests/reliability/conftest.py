import json
import shlex
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

WORKER = Path(__file__).with_name("faulty_worker.py")


@pytest.fixture(scope="session")
def worker():
    """The words that start `faulty_worker.py` with these flags."""
    return lambda *flags: (sys.executable, str(WORKER), *map(str, flags))


@pytest.fixture(scope="session")
def mine(worker):
    """The flag that puts that worker under test."""
    return lambda *flags: f"--parser-command=mine={shlex.join(worker(*flags))}"


@pytest.fixture
def start(tmp_path):
    """Starts the command line in the scratch folder, and ends it with the test."""
    started = []

    def start(*arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        command = [sys.executable, "-m", "callfuzz", *map(str, arguments)]
        started.append(subprocess.Popen(command, cwd=tmp_path, encoding="utf-8", **options))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture(scope="session")
def eventually():
    """What the function returns, once that is true."""

    def wait(function, seconds=60):
        deadline = time.monotonic() + seconds
        while not (result := function()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.02)
        return result

    return wait


class Workers:
    """The processes that were given `--pids`."""

    def __init__(self, folder):
        self.folder = folder
        self.flag = f"--pids={folder}"

    def alive(self, stage="started"):
        found = []
        for note in self.folder.glob(f"*.{stage}"):
            try:
                if self.flag in (process := psutil.Process(int(note.stem))).cmdline():
                    found.append(process)
            except psutil.NoSuchProcess:
                continue
        return found


@pytest.fixture
def workers(tmp_path):
    yield (found := Workers(tmp_path / "pids"))
    for process in found.alive():
        process.kill()


@pytest.fixture
def write_case(tmp_path):
    """Saves a case with one call, and returns its path."""

    def write(arguments, schema=None, name="case.json"):
        call = json.dumps({"name": "f", "arguments": arguments}, ensure_ascii=False)
        case = {
            "family": "qwen25",
            "tools": [{"name": "f", "parameters": schema or {"type": "object"}}],
            "chunks": [f"<tool_call>\n{call}\n</tool_call>"],
        }
        (tmp_path / name).write_text(json.dumps(case))
        return tmp_path / name

    return write


@pytest.fixture
def write_finding(tmp_path, write_case):
    """Saves a finding in which a call with these arguments is lost, and returns its path."""

    def write(arguments, name="finding.json"):
        call = {"name": "f", "arguments": json.dumps(arguments)}
        finding = {
            "signature": "qwen25/mine/calls/lost-call/any",
            "property": "calls",
            "target": "mine",
            "family": "qwen25",
            "symptom": "lost-call",
            "cause": "any",
            "summary": "a call is lost",
            "case": json.loads(write_case(arguments, name=name).read_text()),
            "expected": {"content": "", "calls": [call]},
            "observed": {"content": "", "calls": []},
        }
        (tmp_path / name).write_text(json.dumps(finding))
        return tmp_path / name

    return write
