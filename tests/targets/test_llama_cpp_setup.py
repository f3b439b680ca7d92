"""What a user is told when llama.cpp cannot be built."""

import pytest

from callfuzz.errors import UsageError
from callfuzz.targets.engines import prepare
from callfuzz.targets.llama_cpp import build


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CALLFUZZ_CACHE", str(tmp_path / "a cache"))
    return tmp_path / "a cache"


def test_a_missing_compiler_is_named_before_anything_is_downloaded(cache, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler -O2")
    with pytest.raises(UsageError, match=r"no-such-compiler( and make)? cannot be found"):
        prepare(["llama-cpp"])
    assert not cache.exists()
    assert prepare(["xgrammar"]).named == ("xgrammar",)


def test_a_failed_build_shows_the_compilers_words_and_leaves_no_library(cache, monkeypatch):
    compiler = cache.with_name("compiler")
    compiler.write_text("#!/bin/sh\necho 'out of memory' >&2; exit 1\n")
    compiler.chmod(0o755)
    monkeypatch.setenv("CXX", str(compiler))
    monkeypatch.setattr(build, "_fetch", lambda _, source: source.mkdir())
    for _ in range(2):
        with pytest.raises(UsageError, match=r"(?s)could not be set up.*out of memory.*\.log"):
            prepare(["llama-cpp"])
    assert not list(cache.rglob("*.so"))
