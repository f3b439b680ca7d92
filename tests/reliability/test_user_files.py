"""A user's file is theirs."""

import json
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from callfuzz import files
from callfuzz.errors import UsageError


def test_export_writes_through_a_symbolic_link(callfuzz, write_finding, tmp_path):
    (link := tmp_path / "link.md").symlink_to("real.md")
    assert callfuzz("export", write_finding({"a": 1}), "--out", link).returncode == 0
    assert link.is_symlink()
    assert "<tool_call>" in (tmp_path / "real.md").read_text()


def test_export_writes_into_a_fifo(callfuzz, write_finding, tmp_path):
    os.mkfifo(fifo := tmp_path / "fifo")
    with os.fdopen(os.open(fifo, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        assert callfuzz("export", write_finding({"a": 1}), "--out", fifo).returncode == 0
        assert b"<tool_call>" in reader.read()
    assert fifo.is_fifo()


def test_export_does_not_replace_what_it_exports(callfuzz, write_finding):
    before = (finding := write_finding({"a": 1})).read_text()
    assert callfuzz("export", finding, "--out", finding).returncode == 2
    assert finding.read_text() == before


def test_a_file_keeps_its_mode_and_its_other_names(tmp_path):
    (path := tmp_path / "a").touch()
    path.chmod(0o640)
    files.write_text(path, "first")
    (tmp_path / "b").hardlink_to(path)
    files.write_text(path, "second")
    assert stat.S_IMODE(path.stat().st_mode) == 0o640
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {
        "a": "second",
        "b": "second",
    }


def test_a_descriptor_is_written_as_the_shell_opened_it(tmp_path):
    (log := tmp_path / "log").write_text("before ")
    with log.open("a") as opened:
        files.write_text(Path(f"/dev/fd/{opened.fileno()}"), "after")
    assert log.read_text() == "before after"


def test_a_loop_of_links_is_refused(tmp_path):
    (loop := tmp_path / "loop").symlink_to("loop")
    with pytest.raises(UsageError, match="loop: cannot be written"):
        files.write_text(loop, "text")
    assert loop.is_symlink()


def test_promote_keeps_an_entry_whose_id_was_edited(callfuzz, write_finding, tmp_path):
    callfuzz("promote", write_finding({"a": 1}), "--corpus", "corpus")
    (path,) = (tmp_path / "corpus").iterdir()
    path.write_text(edited := json.dumps(json.loads(path.read_text()) | {"id": "TICKET-7"}))
    assert callfuzz("promote", write_finding({"b": 2}), "--corpus", "corpus").returncode == 0
    assert path.read_text() == edited
    assert len(list(path.parent.iterdir())) == 2


def test_update_and_promote_keep_the_keys_that_a_user_added(
    callfuzz, mine, write_finding, tmp_path
):
    callfuzz("promote", write_finding({"a": 1}), "--corpus=corpus", "--into=lost")
    path = tmp_path / "corpus" / "lost.json"
    entry = json.loads(path.read_text()) | {"ticket": "T-1"}
    entry["cases"][0]["why"] = "seen in production"
    path.write_text(json.dumps(entry))
    assert callfuzz("replay", "corpus", "--update", mine()).returncode == 0
    callfuzz("promote", write_finding({"b": 2}), "--corpus=corpus", "--into=lost")
    entry = json.loads(path.read_text())
    first, _ = entry["cases"]
    assert first["pins"]["mine"]["status"] == "fixed"
    assert (entry.get("ticket"), first.get("why")) == ("T-1", "seen in production")


@pytest.fixture(scope="module")
def after_a_run(tmp_path_factory, mine):
    folder = tmp_path_factory.mktemp("cwd")
    (folder / "run").mkdir()
    for name in (".notes.tmp", f".callfuzz-{'0' * 32}.tmp"):
        (folder / "run" / name).touch()
    # Drawing from a pattern is what makes Hypothesis save its table of characters.
    schema = {"properties": {"a": {"type": "string", "pattern": "^[0-9]{3}-é$"}}}
    (folder / "tools.json").write_text(json.dumps([{"name": "f", "parameters": schema}]))
    flags = ("--workers=1", "--tools=tools.json", "--out=run")
    command = [sys.executable, "-m", "callfuzz", "run", mine(), *flags]
    env = {name: value for name, value in os.environ.items() if "HYPOTHESIS" not in name}
    subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True)
    return folder


def test_a_run_removes_its_own_drafts_alone(after_a_run):
    assert [path.name for path in after_a_run.glob("run/.*")] == [".notes.tmp"]


def test_a_run_leaves_nothing_in_the_working_directory(after_a_run):
    assert {path.name for path in after_a_run.iterdir()} == {"run", "tools.json"}


def test_a_merge_removes_no_file_that_only_looks_like_a_finding(callfuzz, after_a_run, tmp_path):
    callfuzz("report", after_a_run / "run", "--out=merged")
    (notes := tmp_path / "merged" / "notes-202612.json").write_text("{}")
    assert callfuzz("report", after_a_run / "run", "--out=merged").returncode == 0
    assert notes.exists()


def test_a_run_does_not_replace_another_program_s_report(callfuzz, mine, tmp_path):
    (theirs := tmp_path / "junit.xml").write_text('<testsuites name="pytest"/>')
    assert callfuzz("run", mine(), "--cases=1", "--out=.").returncode == 2
    assert "pytest" in theirs.read_text()
