"""Instrumented builds of the bridge: one that guides libFuzzer, and one that counts lines.

They share the ordinary build's target folder, so that only the crates under test compile again.
"""

import shlex
import shutil
import zlib
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from callfuzz.targets.cache import Progress, cache_dir, exclusive
from callfuzz.targets.dynamo.build import PROGRAM, bridge, write_project
from callfuzz.targets.dynamo.cargo import BuildError, cargo, package_folders
from callfuzz.targets.dynamo.freshness import discard_stale
from callfuzz.targets.dynamo.selection import CRATES, Selection
from callfuzz.targets.worker import Worker, WorkerCommand

# The crates' generic and async functions, v1's jail among them, are compiled into the bridge.
_PACKAGES = (*CRATES.values(), PROGRAM)
_SANITIZER_COVERAGE = ("level=3", "inline-8bit-counters", "pc-table", "trace-compares")


@dataclass(frozen=True)
class Instrumentation:
    purpose: str
    rustc_flags: tuple[str, ...]
    cargo_arguments: tuple[str, ...]
    artifact: str

    @property
    def stamp(self) -> int:
        return zlib.crc32(" ".join(self.rustc_flags).encode())


EDGES = Instrumentation(
    "coverage guidance",
    (
        "-Cpasses=sancov-module",
        *(f"-Cllvm-args=-sanitizer-coverage-{x}" for x in _SANITIZER_COVERAGE),
    ),
    ("rustc", "--lib", "--crate-type=cdylib"),
    "libcallfuzz_bridge.so",
)
LINES = Instrumentation(
    "line coverage",
    # Relocated counters live in the profile's file, so a worker that is killed loses none.
    ("-Cinstrument-coverage", "-Cllvm-args=-runtime-counter-relocation"),
    ("build",),
    PROGRAM,
)


def instrumented(
    selection: Selection, kind: Instrumentation, progress: Progress, *, variant: str = ""
) -> Path:
    """The path of the artifact, which lies in its Cargo project. Each variant is built anew."""
    home = cache_dir() / "bridge"
    project = home / f"{selection.fingerprint()}-{kind.stamp:08x}{variant}"
    artifact = project / kind.artifact
    if artifact.exists():
        return artifact
    features = _features(selection, progress)
    with exclusive(home, progress):
        if not artifact.exists():
            progress(f"Building {selection} for {kind.purpose}. That takes some minutes, once.")
            try:
                write_project(selection, project, progress)
                discard_stale(selection, home / "target")
                _compile(kind, features, project, home / "target", progress)
            except BuildError as error:
                raise BuildError(f"the build for {kind.purpose} failed.\n{error}") from None
            built = home / "target" / "debug" / kind.artifact
            shutil.copy2(built, project / "draft")
            built.unlink()  # The ordinary build looks for its program under the same name.
            (project / "draft").replace(artifact)
    return artifact


def crate_folders(artifact: Path, progress: Progress) -> dict[str, Path]:
    """Where the source of each stack in an instrumented build lies."""
    with exclusive(artifact.parent, progress):
        folders = package_folders(artifact.parent, progress)
    return {stack: folders[crate] for stack, crate in CRATES.items() if crate in folders}


def _features(selection: Selection, progress: Progress) -> list[str]:
    """Those that the ordinary bridge could be built with."""
    with closing(Worker(WorkerCommand(PROGRAM, (str(bridge(selection, progress)),)))) as worker:
        modes = {target["mode"] for target in worker.greeting()["targets"].values()}
    return [*selection.stacks(), *["grammars"] * ("grammar" in modes)]


def _compile(
    kind: Instrumentation, features: list[str], project: Path, target: Path, progress: Progress
) -> None:
    wrapper = project / "rustc-wrapper"
    wrapper.write_text(
        "#!/bin/sh\n"
        f'case "$CARGO_CRATE_NAME" in {"|".join(_PACKAGES).replace("-", "_")})\n'
        f'  exec "$@" -Ccodegen-units=16 {shlex.join(kind.rustc_flags)}\n'
        "esac\n"
        'exec "$@"\n'
    )
    wrapper.chmod(0o755)
    # Cargo cannot see what a wrapper adds, but it files each artifact under a hash of its profile.
    # So a setting that the wrapper overrides anyway keeps every kind of build apart.
    marks = [
        f"--config=profile.dev.package.{p}.codegen-units={kind.stamp | 256}" for p in _PACKAGES
    ]
    options = [
        f"--target-dir={target}",
        "--no-default-features",
        f"--features={','.join(features)}",
    ]
    cargo(
        [*kind.cargo_arguments, *options, *marks],
        project,
        progress,
        {"RUSTC_WRAPPER": str(wrapper)},
    )
