"""Running Cargo, with progress and with errors that say what to do."""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from callfuzz.errors import UsageError
from callfuzz.targets import processes
from callfuzz.targets.cache import Progress
from callfuzz.visible import safe

_SECONDS_BETWEEN_REPORTS = 5


class BuildError(UsageError):
    """Cargo ran and failed."""

    @property
    def reason(self) -> str:
        """Cargo's first error, in one line."""
        lines = str(self).splitlines()
        return next((line for line in lines if line.startswith("error")), lines[0])


def find_cargo() -> str:
    if cargo := shutil.which("cargo"):
        return cargo
    raise UsageError(
        "Rust is needed to build Dynamo's parsers, and `cargo` is not on PATH. "
        "Install it from https://rustup.rs, open a new shell, and run this again."
    )


def cargo(
    arguments: Sequence[str],
    project: Path,
    progress: Progress,
    env: Mapping[str, str] | None = None,
) -> str:
    """Returns what Cargo printed on standard output."""
    log, output = project / "cargo.log", project / "cargo.out"
    with output.open("wb") as stdout, log.open("wb") as log_file:
        process = processes.spawn(
            [find_cargo(), *arguments],
            cwd=project,
            env={**os.environ, "CARGO_TERM_COLOR": "never", **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.PIPE,
        )
        try:
            assert process.stderr
            compiled, reported = 0, time.monotonic()
            for line in process.stderr:
                log_file.write(line)
                words = line.decode(errors="replace").split()
                if words[:1] == ["Compiling"]:
                    compiled += 1
                    due = time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS
                    if due or words[1].startswith("dynamo-parsers"):
                        progress(f"Compiling crate {compiled}: {' '.join(words[1:3])}")
                        reported = time.monotonic()
            process.wait()
        finally:
            processes.stop(process)
    if process.returncode:
        raise BuildError(f"{_first_error(log)}\nCargo's whole output is in {log}")
    return output.read_text(encoding="utf-8")


def package_folders(project: Path, progress: Progress) -> dict[str, Path]:
    """By name, where the source of each package that the project uses lies."""
    packages = json.loads(cargo(["metadata", "--format-version=1"], project, progress))["packages"]
    return {package["name"]: Path(package["manifest_path"]).parent for package in packages}


def _first_error(log: Path) -> str:
    lines = log.read_text(encoding="utf-8", errors="replace").splitlines()
    errors = (number for number, line in enumerate(lines) if line.startswith("error"))
    start = next(errors, max(len(lines) - 15, 0))
    return safe("\n".join(lines[start : start + 15]))
