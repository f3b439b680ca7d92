"""Two commands on one corpus or run directory lose nothing of each other's, or of the user's."""

import json

import pytest

from callfuzz.errors import UsageError
from callfuzz.runner import starting
from callfuzz.runner.directory import RunDirectory
from callfuzz.runner.plan import Plan

RUN = ("run", "--workers=1", "--cases=3", "--out=run")


@pytest.mark.slow
def test_a_run_that_starts_late_does_not_replace_another(
    callfuzz, start, mine, workers, eventually, tmp_path
):
    late = start(*RUN, "--seed=1", mine("--greet-after", tmp_path / "go", workers.flag))
    eventually(workers.alive)
    assert callfuzz(*RUN, "--seed=2", mine()).returncode == 0
    (tmp_path / "go").touch()
    assert "holds a run already" in late.communicate()[1]
    assert late.returncode == 2
    assert json.loads((tmp_path / "run" / "run.state").read_text())["plan"]["seed"] == 2


def test_a_resume_does_not_undo_another(tmp_path):
    first, second = RunDirectory(tmp_path), RunDirectory(tmp_path)
    first.save_state(first.begin(Plan(1, seconds=9)))
    record = first.load()
    second.load()
    with first.claimed():
        record.done.add(0, (1, 1))
        first.save_state(record)
    with pytest.raises(UsageError, match="another run has carried on"), second.claimed():
        pass


def test_runs_that_start_together_get_folders_of_their_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len({starting.new_folder(1) for _ in range(3)}) == 3


def test_promote_during_an_update_is_not_undone(
    callfuzz, start, mine, workers, eventually, write_finding, tmp_path
):
    callfuzz("promote", write_finding({"a": 1}), "--corpus=corpus", "--into=lost")
    worker = mine("--greet-after", tmp_path / "go", workers.flag)
    update = start("replay", "corpus", "--update", worker)
    eventually(workers.alive)
    promoted = callfuzz("promote", write_finding({"b": 2}), "--corpus=corpus", "--into=lost")
    (tmp_path / "go").touch()
    assert (promoted.returncode, update.wait()) == (0, 0)
    cases = json.loads((tmp_path / "corpus" / "lost.json").read_text())["cases"]
    assert [saved["pins"]["mine"]["status"] for saved in cases] == ["fixed", "open"]
