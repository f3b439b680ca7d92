"""Builds the bridge on first use. All builds share one Cargo target folder in the cache."""

import json
import os
import re
import shutil
import tomllib
from pathlib import Path

from callfuzz.targets.cache import Progress, cache_dir, made_once
from callfuzz.targets.dynamo.cargo import BuildError, cargo, find_cargo, package_folders
from callfuzz.targets.dynamo.freshness import discard_stale
from callfuzz.targets.dynamo.selection import BRIDGE, CRATES, Selection, pinned
from callfuzz.targets.dynamo.variants import ORDINARY, PROGRAM, Variant

_PROTOCOLS = "dynamo-protocols"
_WHILE_YOU_WAIT = "The first build takes some minutes. `run --target dynamo-server` needs none."


def bridge(selection: Selection, progress: Progress, variant: Variant = ORDINARY) -> Path:
    """The path of its program or library for these crates, which lies in its Cargo project."""
    home = cache_dir() / "bridge"
    project, target = home / (selection.fingerprint() + variant.suffix), home / "target"

    def build(draft: Path) -> None:
        find_cargo()
        progress(f"Building {variant.title} over {selection}.")
        if variant != ORDINARY:
            progress("That takes some minutes, once.")
        elif not target.exists():
            progress(_WHILE_YOU_WAIT)
        try:
            write_project(selection, project, progress)
            discard_stale(selection, target)
            _compile(selection, variant, project, target, progress)
        except BuildError as error:
            raise BuildError(
                f"{variant.title} did not build over {selection}. It needs Rust 1.92 or later, a C "
                f"compiler, and crates that exist and compile.\n{error}"
            ) from None
        shutil.copy2(built := target / "debug" / variant.artifact, draft)
        built.unlink()  # Another variant looks for its program under the same name.

    return made_once(project / variant.artifact, build, progress, lock=home)


def write_project(selection: Selection, project: Path, progress: Progress) -> None:
    """Copies the bridge's source, with its manifest pointing at the selected crates."""
    (project / "src").mkdir(parents=True, exist_ok=True)
    for file in (BRIDGE / "Cargo.lock", *BRIDGE.glob("src/*.rs")):
        shutil.copyfile(file, project / file.relative_to(BRIDGE))
    shutil.copytree(BRIDGE / "unused", project / "unused", dirs_exist_ok=True)
    # With a new date, it would make Cargo build both stacks again for each project.
    os.utime(project / "unused" / "empty.rs", (0, 0))
    manifest = (BRIDGE / "Cargo.toml").read_text()
    for stack, source in selection.stacks().items():
        place = f"path = {json.dumps(str(source), ensure_ascii=False)}"
        place = place if isinstance(source, Path) else f'version = "={source}"'
        pin = re.search(rf'^{CRATES[stack]} = {{ (version = "[^"]*")', manifest, re.MULTILINE)
        assert pin
        manifest = manifest[: pin.start(1)] + place + manifest[pin.end(1) :]
    (project / "Cargo.toml").write_text(manifest, encoding="utf-8")
    if selection.v1 and selection.v1 != pinned().v1:
        _pin_protocols(project, progress)


def _pin_protocols(project: Path, progress: Progress) -> None:
    """Some v1 releases build only with the `dynamo-protocols` that they were published with."""
    packaged = package_folders(project, progress)[CRATES["v1"]] / "Cargo.lock"
    if packaged.exists() and _published_protocols(project / "Cargo.lock"):
        for version in _published_protocols(packaged):
            cargo(["update", _PROTOCOLS, "--precise", version], project, progress)


def _published_protocols(lock: Path) -> list[str]:
    """Empty in a checkout, which has that crate beside v1."""
    packages = tomllib.loads(lock.read_text("utf-8")).get("package", [])
    return [p["version"] for p in packages if p["name"] == _PROTOCOLS and "source" in p]


def _compile(
    selection: Selection, variant: Variant, project: Path, target: Path, progress: Progress
) -> None:
    arguments, env = variant.prepare(project)

    def build(*features: str) -> None:
        options = ["--no-default-features", f"--features={','.join(features)}"]
        cargo([*arguments, f"--target-dir={target}", *options], project, progress, env)

    try:
        build(*selection.stacks(), "grammars")
    except BuildError:
        if f"could not compile `{PROGRAM}`" not in (project / "cargo.log").read_text("utf-8"):
            raise
        build(*selection.stacks())
        progress("These crates have another structural-tag API, so their grammars are left out.")
