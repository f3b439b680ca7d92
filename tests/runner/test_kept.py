"""What Atheris has kept goes into other runs."""

from dataclasses import replace

import pytest
from planting import PLANTED, Planted, among, right, written

from callfuzz.comparing.schedule import ComparisonSchedule
from callfuzz.dynamo_tools.guided.inputs import Input, InputStore
from callfuzz.finding import Finding
from callfuzz.result import Failure
from callfuzz.runner.kept import examine_kept, kept_units
from callfuzz.runner.plan import Plan
from callfuzz.runner.schedule import Schedule
from callfuzz.runner.units import Job, UnitRunner
from callfuzz.targets.engines import Setup

TARGETS = {"hermes": [PLANTED], "glm47": [PLANTED]}
TIMED = Plan(1, seconds=60)
KEPT = Input("glm47", b"any bytes")


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("CALLFUZZ_INPUTS", str(tmp_path))
    store = InputStore(tmp_path / "raw")
    store.add(KEPT, [replace(written({}, "glm47"), chunks=("<tool_call>\u2028", "§§"))])
    (tmp_path / "raw" / "glm47" / "0.jsonl").write_text("of another release")
    return store


def test_the_default_fuzzer_begins_with_a_kept_case_and_reports_its_crash(engines):
    parser = Planted(lambda case: Failure("crash", "!") if "§§" in case.text else right(case))
    (unit,) = next(Schedule(TIMED, TARGETS, []).stages()).units
    events = []
    UnitRunner(Job(TIMED, Setup(()), ()), among(engines, parser), events.append).run(unit, None)
    (finding,) = (event for event in events if isinstance(event, Finding))
    assert (finding.property, "§§" in finding.case.text) == ("no-crash", True)


def test_a_comparison_has_them_among_its_first_units():
    (stage,) = ComparisonSchedule(TIMED, TARGETS, (), {}).stages()
    first = [next(stage.units) for _ in range(5)]
    assert [unit.family for unit in first if unit.task is examine_kept] == ["glm47"]


def test_a_run_that_must_repeat_gets_none():
    assert kept_units(Plan(1, cases=100), TARGETS) == []


def test_the_cases_go_with_their_input(store, tmp_path):
    store.drop(KEPT)
    assert [file.name for file in tmp_path.glob("*/*/*")] == ["0.jsonl"]
