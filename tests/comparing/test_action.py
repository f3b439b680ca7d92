"""The script of the GitHub action, in a shallow clone such as a runner makes."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from dynamo_copies import commit, git
from edited_worker import command

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text(encoding="utf-8"))


@pytest.fixture
def step(tmp_path):
    def run(folder, program, **variables):
        (compare,) = (s for s in ACTION["runs"]["steps"] if s.get("name") == "Compare")
        env = {
            name: ACTION["inputs"][value.split("inputs.")[1].removesuffix(" }}")]["default"]
            for name, value in compare["env"].items()
            if "inputs." in value
        }
        env |= {"PYTHON": sys.executable, "CALLFUZZ": program, "RUNNER_TEMP": tmp_path}
        env |= {"GITHUB_ACTION_PATH": ROOT, "GITHUB_STEP_SUMMARY": tmp_path / "summary.md"}
        env = os.environ | {"GITHUB_BASE_REF": ""} | env | variables
        return subprocess.run(
            ["bash", "-c", compare["run"]], cwd=folder, env=env, capture_output=True, text=True
        )

    return run


@pytest.mark.parametrize(("base_branch", "expected"), [("main", 0), ("", 1)])
def test_the_base_is_where_the_branch_began(step, tmp_path, base_branch, expected):
    origin = tmp_path / "origin"
    git(tmp_path, "init", "-b", "main", origin)
    commits = [commit(origin, "fork")]
    git(origin, "checkout", "-b", "topic")
    commits += [commit(origin, "one"), commit(origin, "two")]
    git(origin, "checkout", "main")
    commit(origin, "someone else's")
    git(tmp_path, "clone", "--depth=1", "--branch=topic", origin.as_uri(), "clone")
    done = step(tmp_path / "clone", "echo", GITHUB_BASE_REF=base_branch)
    assert done.stdout.split()[:3] == ["run", "--against", commits[expected]], done.stderr


def test_a_broken_parser_fails_the_step_and_leaves_its_reports(step, tmp_path):
    done = step(
        tmp_path,
        Path(sys.executable).with_name("callfuzz"),
        DYNAMO="",
        AGAINST=command(),
        ARGUMENTS=f"--parser-command\n{command('no-calls')}\n\n--workers=1\n",
        TIME="2s",
    )
    assert done.returncode == 1, done.stderr
    assert "Broken by you" in (tmp_path / "summary.md").read_text(encoding="utf-8")
    assert "<failure" in (tmp_path / "callfuzz-run" / "junit.xml").read_text(encoding="utf-8")
