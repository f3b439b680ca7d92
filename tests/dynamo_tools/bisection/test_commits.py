import pytest
from dynamo_copies import commit, git, write_manifest

from callfuzz.dynamo_tools.bisection.commits import commits_of
from callfuzz.errors import UsageError
from callfuzz.targets.dynamo.selection import pinned


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    monkeypatch.setenv("CALLFUZZ_CACHE", str(tmp_path / "cache"))
    folder = tmp_path / "my checkout"
    folder.mkdir()
    git(folder, "init", "--initial-branch=main")
    commit(folder, "Start")
    write_manifest(folder / "parsers/v1", "dynamo-parsers")
    write_manifest(folder / "parsers/v2", "dynamo-parsers-v2")
    for name in ("old", "new"):
        (folder / "parsers/v2" / f"{name}.rs").touch()
        commit(folder, f"Add {name}")
    return folder


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_each_commit_is_unpacked_without_touching_the_checkout(checkout):
    (checkout / "parsers/v2/old.rs").write_text("// not committed")
    before = contents(checkout)
    with commits_of(checkout, "v2-unified", [], print) as history:
        start, old, new = history.revisions
        assert (history.selection(new).v2 / "new.rs").exists()
        crate = history.selection(old).v2
        assert not (crate / "new.rs").exists()
        assert (crate / "old.rs").read_text() == ""
        assert history.selection(start) is None
        assert history.title(old).endswith(" Add old")
    assert contents(checkout) == before


def test_only_the_crates_that_the_target_runs_come_from_the_commit(checkout):
    def selection(target):
        with commits_of(checkout / "parsers", target, [], print) as history:
            return history.selection(history.revisions[-1])

    assert selection("v1-batch").v2 is None
    assert selection("v2-unified").v1 == pinned().v1
    assert selection("v2-tool").v1.name == "v1"


def test_the_ends_may_come_in_either_order_and_lie_off_the_current_branch(checkout):
    git(checkout, "switch", "--create", "side", "HEAD~1")
    tip = commit(checkout, "Aside")
    git(checkout, "switch", "main")
    for named in (["side", "main~2"], ["main~2", "side"]):
        with commits_of(checkout, "v1-batch", named, print) as history:
            assert history.revisions[-1] == tip
    with (
        pytest.raises(UsageError, match="side and HEAD are not on one line"),
        commits_of(checkout, "v1-batch", ["side"], print),
    ):
        pass


def test_an_unknown_commit_is_named(checkout):
    with (
        pytest.raises(UsageError, match="has no commit '--all'"),
        commits_of(checkout, "v1-batch", ["--all"], print),
    ):
        pass
