import os
import re

import pytest
from dynamo_copies import copy_crates, dsml_case, edit, write_manifest
from planting import written

from callfuzz.case import Case, Tool
from callfuzz.errors import UsageError
from callfuzz.formats import FAMILIES
from callfuzz.formats.family import NATIVE
from callfuzz.result import Call
from callfuzz.targets.dynamo.build import write_project
from callfuzz.targets.dynamo.cargo import package_folders
from callfuzz.targets.dynamo.engine import DYNAMO_PARSERS
from callfuzz.targets.dynamo.freshness import discard_stale
from callfuzz.targets.dynamo.selection import Selection, pinned, select
from callfuzz.turn import Invocation

V1, V2 = "dynamo-parsers", "dynamo-parsers-v2"


def test_a_release_that_is_not_named_stays_pinned():
    assert select("V2 = v0.6.1") == Selection(pinned().v1, "0.6.1")
    assert select("v1=none,v2=0.6.1") == Selection(None, "0.6.1")


@pytest.mark.parametrize("option", ["v3=1.0.0", "v1=9", "no/such/folder", "v1=none,v2=none"])
def test_a_selection_that_means_nothing_is_refused(option):
    with pytest.raises(UsageError, match="--dynamo"):
        select(option)


def test_crates_are_found_by_name_and_nearest_the_top(tmp_path):
    with pytest.raises(UsageError, match="holds neither"):
        select(str(tmp_path))
    write_manifest(tmp_path / "a/vendored/copy", V2)
    write_manifest(tmp_path / "parsers/new", V2)
    write_manifest(tmp_path / "target/package", V1)
    assert select(str(tmp_path)) == Selection(None, tmp_path.resolve() / "parsers/new")


def test_an_edit_anywhere_in_the_workspace_calls_for_a_new_build(tmp_path):
    (tmp_path / "Cargo.toml").write_text("[workspace]\n")
    write_manifest(tmp_path / "v2", V2)
    write_manifest(tmp_path / "sibling", "sibling")
    selection = select(str(tmp_path / "v2"))
    before = selection.fingerprint()
    (tmp_path / "v2/README.md").write_text("prose")
    (tmp_path / "v2/.#lib.rs").symlink_to("an editor's lock")
    assert selection.fingerprint() == before
    (tmp_path / "sibling/lib.rs").write_text("// code")
    assert selection.fingerprint() != before


def test_only_a_library_whose_source_changed_is_discarded(tmp_path):
    crate, built = tmp_path / "my crate", tmp_path / "target/debug/deps"
    write_manifest(crate, V2)
    built.mkdir(parents=True)
    for name in ("edited", "kept"):
        (crate / f"{name}.rs").write_text("// before")
    discard_stale(Selection(None, crate), tmp_path / "target")
    for name in ("edited", "kept"):
        (built / f"{name}.d").write_text(f"{crate}/{name}.rs:\n".replace(" ", "\\ "))
        (built / f"lib{name}.rlib").touch()
    (crate / "edited.rs").write_text("// after")
    discard_stale(Selection(None, crate), tmp_path / "target")
    assert [library.name for library in built.glob("*.rlib")] == ["libkept.rlib"]


def test_reasoning_comes_out_of_the_jail_beside_a_call_that_ends_it(engines):
    call = FAMILIES["kimi_k3"].write_calls([Invocation("f", {})], NATIVE)
    case = Case("kimi_k3", (Tool("f"),), ("Hm.", call), starts_in_reasoning=True)
    (result,) = engines.targets["v1-stream"].run([case])
    assert (result.reasoning, result.calls) == ("Hm.", (Call("f", "{}"),))


def test_v1_serves_nemotron3_with_its_own_reasoning_parser(engines):
    """Unlike Qwen's, that one leaves a reasoning marker in a value alone."""
    case = written({"a": "<think>"}, "nemotron3", starts_in_reasoning=True)
    for target in ("v1-batch", "v1-stream"):
        assert engines.targets[target].run([case])[0].calls == (Call("f", '{"a":"<think>"}'),)


def calls_by_parser(callfuzz, dynamo):
    done = callfuzz("check", "-", "--dynamo", dynamo, "--json", stdin=dsml_case("x"))
    assert done.json, done.stderr
    results = done.json["results"]
    return {name: len(results[name]["calls"]) for name in DYNAMO_PARSERS if name in results}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("dynamo", "targets"),
    [("v1=8.2.0,v2=none", DYNAMO_PARSERS[:2]), ("v2=0.5.1", DYNAMO_PARSERS[:3])],
)
def test_the_oldest_supported_releases_parse(callfuzz, dynamo, targets):
    """V4 came to v2-unified in 0.6.0."""
    assert calls_by_parser(callfuzz, dynamo) == dict.fromkeys(targets, 1)


@pytest.mark.slow
@pytest.mark.parametrize("stack", ["v1", "v2"])
def test_a_release_that_does_not_exist_is_bad_usage(callfuzz, stack):
    done = callfuzz("targets", "--dynamo", f"{stack}=0.99.0")
    assert done.returncode == 2
    assert "failed to select a version" in done.stderr


def workspace(scratch, parsers):
    """As upstream lays it out: the crates that the parsers need are members too."""
    root, siblings = scratch / "checkout", ("dynamo-protocols", "dynamo-structural-tag")
    copy_crates(scratch, {crate: root / "crates" / crate for crate in (*parsers, *siblings)})
    inherited = "".join(f'{crate} = {{ path = "crates/{crate}" }}\n' for crate in siblings)
    (root / "Cargo.toml").write_text(
        f'[workspace]\nmembers = ["crates/*"]\n[workspace.dependencies]\n{inherited}'
    )
    for manifest in root.glob("crates/*/Cargo.toml"):
        pin = r"(\[dependencies\.dynamo-.*\]\n)version = .*"
        manifest.write_text(re.sub(pin, r"\1workspace = true", manifest.read_text()))
    return root


@pytest.mark.slow
def test_every_dynamo_crate_comes_from_the_workspace(tmp_path):
    root, project = workspace(tmp_path, (V1, V2)), tmp_path / "bridge"
    write_project(select(str(root)), project, print)
    used = {f for name, f in package_folders(project, print).items() if name.startswith("dynamo")}
    assert used == set(root.resolve().glob("crates/*"))


@pytest.mark.slow
def test_a_workspace_without_v1_runs_and_a_breaking_edit_is_seen_whatever_its_date(
    callfuzz, tmp_path
):
    root = workspace(tmp_path, (V2,))
    assert calls_by_parser(callfuzz, root) == {"v2-tool": 1, "v2-unified": 1}
    engines = callfuzz("targets", "--dynamo", root, "--json").json["engines"]
    assert engines[V2] == f"{pinned().v2}+local"
    library = root / "crates" / V2 / "src/lib.rs"
    edit(library, "pub mod", "pub mud")
    os.utime(library, (10**9, 10**9))
    done = callfuzz("targets", "--dynamo", root)
    assert done.returncode == 2
    assert "did not build" in done.stderr
    assert "pub mud" in done.stderr
