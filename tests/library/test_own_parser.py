"""docs/own-parser.md, followed to the letter, and workers that misbehave."""

import json
import re
import shlex
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from callfuzz.targets.worker import Worker, WorkerCommand

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "own-parser.md").read_text(encoding="utf-8")
WORKER = (ROOT / "examples" / "worker.py").read_text(encoding="utf-8")
ANSWERS = "        content, calls = parse("
GREETS = "def main() -> None:\n"


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


@pytest.fixture
def run(callfuzz, tmp_path):
    """The page's command, on the example with one piece of its source replaced."""

    def run_with(old="", new="", *flags):
        assert old in WORKER
        (tmp_path / "examples").mkdir()
        (tmp_path / "examples" / "worker.py").write_text(WORKER.replace(old, new, 1))
        return callfuzz(*shlex.split(blocks("sh")[0])[1:], "--workers=1", *flags)

    return run_with


def test_the_example_is_clean(run):
    done = run("", "", "--json")
    assert (done.returncode, done.json["cases"], done.json["findings"]) == (0, 600, [])


def test_the_planted_fault_is_found_and_shrunk_as_the_page_shows(run):
    done = run(*(line[1:] for line in blocks("diff")[0].splitlines()))
    assert done.returncode == 1
    assert blocks("text")[0] in done.stdout
    assert done.stdout.count("NEW") == 1


def test_the_pages_request_gets_the_pages_reply():
    _, request, reply = blocks("json")
    command = [sys.executable, ROOT / "examples" / "worker.py"]
    lines = subprocess.check_output(command, input=request, text=True).splitlines()
    assert json.loads(lines[1]) == json.loads(reply)


def before_each_reply(statement):
    return ANSWERS, f"        {statement}\n{ANSWERS}"


def test_a_death_is_a_finding_and_the_run_goes_on(run):
    dies = 'if b"<tool_call>" in line: sys.exit("no calls")'
    done = run(*before_each_reply(dies), "--json", "--cases=8")
    assert (done.returncode, done.json["cases"]) == (1, 8)
    assert {finding["property"] for finding in done.json["findings"]} == {"no-crash"}
    assert "no calls" in done.json["findings"][0]["observed"]["error"]
    assert "reach" not in done.json["findings"][0]  # The population would cost a restart a case.


@pytest.mark.slow
def test_a_hang_is_a_finding(run):
    done = run(*before_each_reply("__import__('time').sleep(600)"), "--json", "--cases=1")
    assert done.returncode == 1
    assert done.json["findings"][0]["observed"]["kind"] == "timeout"


def test_a_flood_of_standard_error_is_harmless(run):
    assert run(*before_each_reply("sys.stderr.write('x' * 10**6)"), "--cases=5").returncode == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (before_each_reply("print('parsing...')"), '"parsing...", which is no JSON object'),
        (before_each_reply("while True: sys.stdout.write('x' * 10**6)"), "longer than 64 MiB"),
        (before_each_reply("while True: print('{\"events\": []}')"), "more than one line"),
        (('{"events":', '{"evnts":'), '"events" is missing'),
        ((GREETS, GREETS + "    sys.exit('no licence')\n"), "no greeting: it exited with code 1"),
    ],
    ids=["noise", "endless-line", "endless-lines", "wrong-shape", "dies-at-once"],
)
def test_a_broken_protocol_is_an_error_that_names_the_worker(run, change, message):
    done = run(*change)
    assert done.returncode == 2
    assert message in done.stderr
    assert "mine" in done.stderr


def test_a_death_is_laid_to_its_own_case_when_earlier_replies_die_with_it():
    # It answers only when its input pauses, as the bridge does.
    buffering = """
import os
print('{"protocol": 1}', flush=True)
while lines := os.read(0, 9999).split():
    if b"die" in lines:
        os._exit(1)
    print("{}\\n" * len(lines), end="", flush=True)
"""
    with closing(Worker(WorkerCommand("w", (sys.executable, "-c", buffering)))) as worker:
        replies = worker.ask(["a", "b", "die", "c"])
    assert [reply.get("kind") for reply in replies] == [None, None, "crash", None]
