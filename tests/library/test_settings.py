import shlex
import shutil
import sys
from pathlib import Path

import pytest

from callfuzz.cli import callfuzz as commands
from callfuzz.errors import UsageError


@pytest.fixture
def parsed(tmp_path, monkeypatch):
    """The parameters that a command line comes to, in a folder below the settings."""
    (tmp_path / "below").mkdir()
    monkeypatch.chdir(tmp_path / "below")

    def parse(settings, line="run"):
        (tmp_path / "pyproject.toml").write_text(f"[tool.callfuzz]\n{settings}\n")
        with commands.make_context("callfuzz", ["run"]) as parent:
            name, command, rest = commands.resolve_command(parent, shlex.split(line))
            return command.make_context(name, rest, parent).params

    return parse


def test_settings_are_defaults_that_flags_replace(parsed):
    settings = 'seed = 7\nfamily = ["glm47", "hermes"]\ntarget = "v2-tool"\nhazards = false'
    found = parsed(settings)
    assert (found["seed"], found["families"]) == (7, ("glm47", "hermes"))
    assert (found["targets"], found["hazards"]) == (("v2-tool",), False)
    found = parsed(settings, "run --seed 1 --family qwen25 --hazards")
    assert (found["seed"], found["families"], found["hazards"]) == (1, ("qwen25",), True)


@pytest.mark.parametrize(
    ("settings", "line", "budget"),
    [
        ('time = "2m"', "run", (120, None)),
        ('time = "2m"', "run --cases=5", (None, 5)),
        ("cases = 5", "run --time 2m", (120, None)),
        ("time = 9\n[tool.callfuzz.run]\ncases = 5", "run", (None, 5)),
        ('time = "2m"', "run --resume --out x", (None, None)),
    ],
)
def test_the_nearer_budget_wins_whatever_its_kind(parsed, settings, line, budget):
    found = parsed(settings, line)
    assert (found["seconds"], found["cases"]) == budget


def test_a_key_reaches_each_command_to_which_it_means_the_same(parsed):
    settings = 'target = ["v1-batch"]\ntime = "2m"\n[tool.callfuzz.replay]\ntarget = ["v2-tool"]'
    assert parsed(settings, "check x")["targets"] == ("v1-batch",)
    assert parsed(settings, "replay")["targets"] == ("v2-tool",)
    assert parsed(settings, "bisect x")["target"] is None


def test_paths_are_relative_to_the_file(parsed, tmp_path):
    (tmp_path / "crates").mkdir()
    (tmp_path / "my worker.py").touch()
    found = parsed(
        'out = "runs"\ncorpus = "saved"\ndynamo = "crates"\n'
        """parser-command = "mine=python3 'my worker.py' --fast\""""
    )
    assert (found["out"], found["corpus"]) == (tmp_path / "runs", str(tmp_path / "saved"))
    assert found["dynamo"] == str(tmp_path / "crates")
    assert found["parser_commands"] == (f"mine=python3 '{tmp_path}/my worker.py' --fast",)
    assert parsed('dynamo = "v1=9.0.0"')["dynamo"] == "v1=9.0.0"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("no_known = true", "Did you mean 'no-known'"),
        ('targets = ["v2-tool"]', "Did you mean 'target'"),
        ("[tool.callfuzz.replay]\nstrikt = true", r"replay\]: .* Did you mean 'strict'"),
        ('seed = "7"', "seed must be a whole number"),
        ("workers = true", "workers must be a whole number"),
        ("family = [1]", "family must be a list of strings"),
        ('no-known = "yes"', "no-known must be true or false"),
        ('time = "soon"', "time: 'soon' is not a length of time"),
        ('shard = "3/2"', "shard: '3/2' is not I/N"),
        ("seed = ", "not valid TOML"),
    ],
)
def test_a_bad_setting_is_located_and_explained(parsed, settings, message):
    with pytest.raises(UsageError, match=rf"pyproject\.toml: .*{message}"):
        parsed(settings, "check x")


def test_a_run_takes_its_settings_and_a_wrong_key_exits_2(callfuzz, tmp_path):
    shutil.copy(Path(__file__).parents[2] / "examples" / "worker.py", tmp_path)
    settings = f'[tool.callfuzz]\nparser-command = "mine={sys.executable} worker.py"\nseed = 7\n'
    (tmp_path / "pyproject.toml").write_text(settings + 'time = "1h"\nworkers = 1')
    done = callfuzz("run", "--cases", 5, "--json")
    assert (done.returncode, done.json["seed"], done.json["cases"]) == (0, 7, 5)
    (tmp_path / "pyproject.toml").write_text(settings + "worker = 1")
    done = callfuzz("run")
    assert done.returncode == 2
    assert "Did you mean 'workers'" in done.stderr
