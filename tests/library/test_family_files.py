"""A family from outside, through every command that meets its cases."""

import shutil
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
FAMILY = ("--family-file", "acme_family.py")
PARSER = ("--parser-command", f"mine={sys.executable} acme_worker.py")
SETTINGS = f"""[tool.callfuzz]
family-file = "acme_family.py"
parser-command = "{PARSER[1]}"
"""


@pytest.fixture(scope="module")
def folder(callfuzz_in, tmp_path_factory):
    """Holds a run on a parser that loses all arguments, and the corpus made from it."""
    folder = tmp_path_factory.mktemp("acme")
    shutil.copytree(EXAMPLES, folder, dirs_exist_ok=True)
    source = (folder / "worker.py").read_text()
    (folder / "worker.py").write_text(source.replace('members["arguments"]', '"{}"'))
    # Fresh, because a forked worker would know the family without loading its file.
    flags = ("--cases=24", "--seed=1", "--workers=1", "--no-hazards", "--out=out")
    assert callfuzz_in(folder, "run", *FAMILY, *PARSER, *flags, fresh=True).returncode == 1
    assert callfuzz_in(folder, "promote", "out", *FAMILY).returncode == 0
    return folder


def test_the_flag_serves_report_and_replay(callfuzz_in, folder):
    reported = callfuzz_in(folder, "report", "out", *FAMILY, "--json")
    assert {finding["family"] for finding in reported.json["findings"]} == {"acme"}
    replayed = callfuzz_in(folder, "replay", "callfuzz-corpus", *FAMILY, *PARSER, "--json")
    assert (replayed.returncode, list(replayed.json["counts"])) == (0, ["open"])


def test_a_run_remembers_its_family_file(callfuzz_in, folder):
    resumed = callfuzz_in(folder, "run", "--resume", "--out=out", "--workers=1", "--json")
    assert (resumed.returncode, list(resumed.json["judged"])) == (1, ["acme/mine"])


def test_without_the_file_the_family_is_named(callfuzz_in, folder):
    done = callfuzz_in(folder, "replay", "callfuzz-corpus", *PARSER)
    assert done.returncode == 2
    assert "unknown family 'acme'" in done.stderr


def test_the_setting_serves_run_report_and_replay_from_a_folder_below(
    callfuzz_in, folder, tmp_path
):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    (tmp_path / "pyproject.toml").write_text(SETTINGS + 'corpus = "callfuzz-corpus"')
    (below := tmp_path / "below").mkdir()
    flags = ("--cases=24", "--seed=1", "--workers=1", "--no-hazards", "--out=again", "--json")
    run = callfuzz_in(below, "run", *flags)
    assert run.returncode == 0
    assert run.json["findings"]
    assert callfuzz_in(below, "report", "again", "--json").json["findings"] == run.json["findings"]
    replayed = callfuzz_in(below, "replay", "../callfuzz-corpus", "--json")
    assert list(replayed.json["counts"]) == ["open"]
