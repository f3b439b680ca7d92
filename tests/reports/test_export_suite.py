import re

import pytest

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
