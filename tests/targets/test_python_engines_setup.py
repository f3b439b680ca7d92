"""Setting an engine up, with stand-ins for the installers. Needs no engine and no network."""

import sys
from pathlib import Path

import pytest
from python_engines import interpreter

from callfuzz.errors import UsageError
from callfuzz.targets.engines import prepare
from callfuzz.targets.options import EngineOptions


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """Puts a shell script on an otherwise empty PATH. Its calls go to the file `calls`."""
    monkeypatch.setenv("CALLFUZZ_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", str(tmp_path))

    def add(name: str, body: str) -> Path:
        (tmp_path / name).write_text(f'#!/bin/sh\necho {name} "$@" >> {tmp_path}/calls\n{body}\n')
        (tmp_path / name).chmod(0o755)
        return tmp_path / "calls"

    return add


def commands(*targets, interpreters=None, tokenizer=None, progress=lambda _: None):
    pythons = tuple(f"{engine}={path}" for engine, path in (interpreters or {}).items())
    options = EngineOptions(targets, pythons=pythons, tokenizer=tokenizer and str(tokenizer))
    return prepare(options, progress=progress).commands


def test_a_failed_install_says_why_and_is_tried_again(programs):
    calls = programs("uv", "echo no room left; exit 1")
    for _ in range(2):
        with pytest.raises(UsageError, match=r"(?s)--python deepseek-recipe=PATH.*no room left"):
            interpreter("deepseek-recipe", progress=lambda _: None)
    assert len(calls.read_text().splitlines()) == 2


def test_an_environment_in_which_the_engine_cannot_be_imported_is_an_error(programs):
    programs("uv", "exit 0")
    with pytest.raises(UsageError, match="No module named 'deepseek_recipe'"):
        interpreter("deepseek-recipe", progress=lambda _: None)


def test_the_cuda_build_of_torch_is_the_last_resort_and_is_announced(programs):
    programs("uv", "exit 1")
    calls, said = programs("micromamba", "exit 1"), []
    with pytest.raises(UsageError):
        interpreter("vllm", progress=said.append)
    first, second, third = calls.read_text().splitlines()
    assert "--torch-backend=cpu" in first
    assert "cpu_generic" in second
    assert "torch==" in third
    assert any("CUDA" in line for line in said)


def test_a_named_interpreter_is_used_without_any_set_up(programs, tmp_path):
    python = Path(sys.executable)
    (command,) = commands("xgrammar", "vllm", "vllm-grammar", interpreters={"vllm": python})
    assert command.argv[0] == sys.executable
    assert not (tmp_path / "cache").exists()


def test_the_user_is_told_when_sglang_lacks_its_build_of_deepseeks_parser():
    said = []
    commands("sglang", interpreters={"sglang": Path(sys.executable)}, progress=said.append)
    assert "leaves out deepseek_v41 and deepseek_v4" in said[0]


def test_bad_options_are_refused_before_any_set_up(programs, tmp_path):
    (tmp_path / "config.json").write_text("{}")
    with pytest.raises(UsageError, match="not a Hugging Face tokenizer"):
        commands("vllm", tokenizer=tmp_path / "config.json")
    with pytest.raises(UsageError, match="is not a program"):
        commands("vllm", interpreters={"vllm": tmp_path})
    with pytest.raises(UsageError, match="Did you mean 'vllm'"):
        commands("vllm", interpreters={"vlm": Path(sys.executable)})
    assert not (tmp_path / "cache").exists()
