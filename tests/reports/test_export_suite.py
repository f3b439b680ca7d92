import re
import sys
import unittest
from dataclasses import replace
from types import ModuleType

import pytest

from callfuzz.reports.round_trips import round_trips
from callfuzz.runner.regression.suites import Subject, Suite, build_suite
from callfuzz.triage.judge import Judge

pytestmark = pytest.mark.usefixtures("engines")

V1 = ("--target", "v1-batch", "--target", "v1-stream", "--target", "xgrammar")


def marks(path):
    """By test, whether it is ignored."""
    found = re.findall(r"#\[test\]\n(#\[ignore.*\n)?fn (\w+)", path.read_text(encoding="utf-8"))
    return {name: bool(mark) for mark, name in found if name != "print_round_trips"}


def test_open_faults_are_ignored_tests_on_one_driver(callfuzz, tmp_path):
    faults = ("v1-dsml-trims-strings", "v1-leaks-v41-separator")
    assert callfuzz("export", "--suite", *faults, *V1, "--out", "v41.rs").returncode == 0
    found, rust = marks(tmp_path / "v41.rs"), (tmp_path / "v41.rs").read_text(encoding="utf-8")
    assert set(found.values()) == {True}
    assert all(any(name.startswith(f.replace("-", "_")) for name in found) for f in faults)
    assert (rust.count("fn v1_batch("), "dynamo_parsers_v2" in rust) == (1, False)
    python = (tmp_path / "v41.py").read_text(encoding="utf-8")
    compile(python, "v41.py", "exec")
    assert not re.search(r"^(from|import) callfuzz", python, re.MULTILINE)


def test_only_what_fails_of_a_conformance_suite_is_ignored(callfuzz, tmp_path):
    callfuzz("export", "--suite", "deepseek_v41", "--target", "v1-batch", "--out", "v41.rs")
    assert set(marks(tmp_path / "v41.rs").values()) == {True, False}


def test_a_run_gives_its_new_findings(callfuzz, save, make_record, make_finding, tmp_path):
    run = save(make_record(make_finding(), make_finding("deepseek_v3_2", fault="old")), "run")
    assert callfuzz("export", "--suite", run, "--out", "new.rs").returncode == 0
    assert len(marks(tmp_path / "new.rs")) == 1


def test_a_python_file_of_the_user_is_not_overwritten(callfuzz, tmp_path):
    (tmp_path / "v41.py").write_text("mine")
    done = callfuzz("export", "--suite", "deepseek_v41", "--out", "v41.rs")
    assert (done.returncode, (tmp_path / "v41.py").read_text()) == (2, "mine")


@pytest.fixture
def loaded(monkeypatch):
    """The names that a suite's Python file defines. The package `xgrammar` would need torch."""
    monkeypatch.setitem(sys.modules, "xgrammar", ModuleType("xgrammar"))
    monkeypatch.setenv("INCLUDE_IGNORED", "1")

    def load(suite):
        names = {"__file__": "trips.py", "__name__": "trips"}
        exec(round_trips(suite), names)
        return names

    return load


@pytest.mark.parametrize(("second", "is_open"), [("y", False), ("y\n", True)])
def test_a_grammar_may_take_the_keys_in_another_order(engines, make_case, loaded, second, is_open):
    """XGrammar demands the declared order, and wrongly bans a newline under `maxLength`."""
    case = make_case({"a": "x", "b": second}, "hermes")
    backwards = {"b": {"type": "string", "maxLength": 9}, "a": {"type": "string"}}
    tool = replace(case.tools[0], parameters={"type": "object", "properties": backwards})
    case = replace(case, tools=(tool,))
    subject = Subject("order", "", case, {}, True, False, frozenset({"xgrammar"}))
    judge = Judge(engines)
    suite = build_suite([subject], judge)
    assert [trip.is_open for trip in suite.round_trips] == [is_open]
    names = loaded(suite)
    names["accepts"] = lambda _, grammar, text: judge.gate(replace(case, chunks=(text,)))[grammar]
    tests = unittest.defaultTestLoader.loadTestsFromTestCase(names["RoundTrips"])
    result = tests.run(unittest.TestResult())
    assert (result.testsRun, result.errors, len(result.failures)) == (1, [], is_open)


def test_a_round_trip_compares_numbers_as_the_oracle_does(loaded):
    names = loaded(Suite())
    verdicts = {
        ("18.525843695470181", "18.52584369547018"): True,
        ("95e21", "94999999999999993708544"): True,
        ('{"b": 1, "c": [2.0]}', '{"c": [2], "b": 1}'): True,
        ("0.1", "0.10000000000000002"): False,
        ("18446744073709551617", "1.8446744073709552e19"): False,
        ("5e400", "6e400"): False,
        ("1.5", '"1.5"'): False,
        ("[1]", "[true]"): False,
    }
    for pair, arrives in verdicts.items():
        sent, got = (names["parsed"]([("f", text)]) for text in pair)
        assert names["arrives_as"](sent, got) == arrives, pair
