"""The pytest plugin, in a suite of its own whose parser is the example worker."""

import shutil
import sys
from pathlib import Path

import pytest

from callfuzz import Call, Case, Result, Tool, files
from callfuzz.corpus.entry import Entry, Pin, SavedCase

pytest_plugins = ["pytester"]

WORKER = Path(__file__).parents[2] / "examples" / "worker.py"
CALL = '<tool_call>\n{"name": "f", "arguments": {}}\n</tool_call>'
RIGHT, LOST = Result(calls=(Call("f", "{}"),)), Result()
# A file may expect what the oracle would not, which makes the correct worker wrong.
TWICE = Result(calls=RIGHT.calls * 2)


def saved(expected, pinned=None, family="qwen25", text=CALL):
    pins = {"mine": Pin("1.0", pinned)} if pinned else {"other": Pin("1.0", LOST)}
    return SavedCase(Case(family, (Tool("f"),), (text,)), expected, pins=pins)


@pytest.fixture
def suite(tmp_path, pytester, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests" / "test_own.py").write_text("def test_own(): pass\n")
    shutil.copy(WORKER, tmp_path)

    def run(*arguments, cases=(), ini="", settings="", fresh=False):
        (tmp_path / "pyproject.toml").write_text(
            f'[tool.pytest.ini_options]\ntestpaths = ["tests"]\n{ini}\n'
            f'[tool.callfuzz]\nparser-command = "mine={sys.executable} worker.py"\n{settings}\n'
        )
        if cases:
            files.write_json(tmp_path / "saved" / "e.json", Entry("e", "", cases).to_json())
        start = pytester.runpytest_subprocess if fresh else pytester.runpytest_inprocess
        done = start("-rA", "-p", "no:hypothesispytest", "--import-mode=importlib", *arguments)
        return f"{done.stdout}\n{done.stderr}"

    return run


def test_each_case_is_a_test_under_xdist(suite):
    cases = (
        saved(RIGHT, pinned=LOST),
        saved(TWICE, pinned=RIGHT),
        saved(TWICE, pinned=LOST),
        saved(RIGHT, pinned=LOST, family="hermes"),
        saved(TWICE),
    )
    output = suite("-n2", fresh=True, cases=cases, ini='callfuzz_corpus = ["saved"]')
    assert "PASSED saved/e.json::qwen25-0" in output
    assert "XFAIL saved/e.json::qwen25-1" in output
    assert "FAILED saved/e.json::qwen25-2" in output
    assert "wrong in a new way" in output
    assert "1 failed, 2 passed, 1 xfailed in" in output


def test_a_target_that_nothing_pins_is_held_to_every_case(suite):
    output = suite("--callfuzz-corpus=saved", cases=(saved(RIGHT), saved(TWICE)))
    assert "FAILED saved/e.json::qwen25-1" in output
    assert "1 failed, 2 passed" in output


def test_strict_fails_a_fixed_case(suite):
    output = suite("--callfuzz-corpus=saved", cases=(saved(RIGHT, LOST),), settings="strict = true")
    assert "FIXED" in output
    assert "1 failed, 1 passed" in output


def test_a_run_that_names_its_tests_gets_no_corpus_and_imports_nothing(suite, tmp_path):
    (tmp_path / "tests" / "test_own.py").write_text(
        "import sys\n"
        "def test_light():\n"
        "    loaded = {name for name in sys.modules if name.startswith(('callfuzz', 'rich'))}\n"
        "    assert loaded == {'callfuzz', 'callfuzz.pytest_plugin'}\n"
    )
    output = suite("tests", fresh=True, cases=(saved(TWICE),), ini='callfuzz_corpus = ["saved"]')
    assert "= 1 passed in" in output


def test_a_missing_or_damaged_corpus_is_named(suite, tmp_path):
    assert "saved is not a folder" in suite("--callfuzz-corpus=saved")
    files.write_text(tmp_path / "saved" / "e.json", "{")
    output = suite("--callfuzz-corpus=saved")
    assert "e.json: line 1, column 2: not valid JSON" in output
    assert "Traceback" not in output


def test_engines_that_do_not_start_fail_the_cases_and_do_not_hide_them(suite):
    output = suite("--callfuzz-corpus=saved", cases=(saved(RIGHT),), settings='target = "v9"')
    assert "unknown target 'v9'" in output
    assert "1 failed, 1 passed" in output
