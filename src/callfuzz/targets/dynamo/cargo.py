"""Running Cargo, with progress and with errors that say what to do."""

import io
import json
import os
import re
import shutil
import subprocess
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from callfuzz.errors import UsageError
from callfuzz.targets import processes
from callfuzz.targets.cache import Progress
from callfuzz.visible import safe

_SECONDS_BETWEEN_REPORTS = 5
_BAR_WIDTH = 20
# Only Cargo's own bar knows how many steps are left, and it draws none in a pipe unless told to.
_WITH_BAR = {
    "CARGO_TERM_COLOR": "never",
    "CARGO_TERM_PROGRESS_WHEN": "always",
    "CARGO_TERM_PROGRESS_WIDTH": "80",
}
_CARGOS_BAR = re.compile(r" *Building \[[=> ]*\] +(?P<done>\d+)/(?P<total>\d+)")
_OTHER_BAR = re.compile(r" *(Downloading \d+ crate|Fetch \[)")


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
    with (
        output.open("wb") as stdout,
        log.open("w", encoding="utf-8") as log_file,
        processes.spawned(
            [find_cargo(), *arguments],
            cwd=project,
            env={**os.environ, **_WITH_BAR, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.PIPE,
        ) as process,
    ):
        assert process.stderr
        lines = io.TextIOWrapper(process.stderr, encoding="utf-8", errors="replace")
        log_file.writelines(messages(lines, progress))
        process.wait()
    if process.returncode:
        raise BuildError(f"{_first_error(log)}\nCargo's whole output is in {log}")
    return output.read_text(encoding="utf-8")


def messages(lines: Iterable[str], progress: Progress) -> Iterator[str]:
    """Cargo's lines without its bars. Now and then, `progress` gets the share that is built."""
    shown, reported = "", time.monotonic()
    for line in (line.replace("\x1b[K", "") for line in lines):
        if bar := _CARGOS_BAR.match(line):
            share = int(bar["done"]) / int(bar["total"])
            now = f"Building [{'#' * int(share * _BAR_WIDTH):{_BAR_WIDTH}}] {int(share * 100)}%"
            if now != shown and time.monotonic() - reported >= _SECONDS_BETWEEN_REPORTS:
                progress(now)
                shown, reported = now, time.monotonic()
        elif line.strip() and not _OTHER_BAR.match(line):
            yield line


def package_folders(project: Path, progress: Progress) -> dict[str, Path]:
    """By name, where the source of each package that the project uses lies."""
    packages = json.loads(cargo(["metadata", "--format-version=1"], project, progress))["packages"]
    return {package["name"]: Path(package["manifest_path"]).parent for package in packages}


def _first_error(log: Path) -> str:
    lines = log.read_text(encoding="utf-8", errors="replace").splitlines()
    errors = (number for number, line in enumerate(lines) if line.startswith("error"))
    start = next(errors, max(len(lines) - 15, 0))
    return safe("\n".join(lines[start : start + 15]))
