"""Makes a Python environment and installs packages in it, with uv if it is there and else pip."""

import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from callfuzz.errors import UsageError
from callfuzz.targets import processes
from callfuzz.targets.cache import Progress
from callfuzz.visible import safe

_SECONDS_BETWEEN_REPORTS = 15


class InstallError(UsageError):
    """A step ran and failed."""


class Installer:
    def __init__(self, prefix: Path, log: Path, progress: Progress) -> None:
        self.prefix = prefix
        self.python = prefix / "bin" / "python"
        self.progress = progress
        self.uv = shutil.which("uv")
        self._log = log

    def clear(self) -> None:
        shutil.rmtree(self.prefix, ignore_errors=True)

    def create(self) -> None:
        """Starts again from an empty virtual environment."""
        self.clear()
        without_pip = ["--without-pip"] if self.uv else []
        self.run("Making an environment", [sys.executable, "-m", "venv", *without_pip, self.prefix])

    def install(self, what: str, *arguments: str | Path, uv: str | Path | None = None) -> None:
        command: list[str | Path] = [self.python, "-m", "pip", "install", "--no-compile"]
        if uv := uv or self.uv:
            command = [uv, "pip", "install", "--python", self.python]
        self.run(f"Installing {what}", [*command, *arguments])

    def run(self, doing: str, command: Sequence[str | Path]) -> None:
        self.progress(doing)
        started, earlier = time.monotonic(), self._log.stat().st_size if self._log.exists() else 0
        # The uv settings of a project around the cache or the user would drop packages.
        options = {"cwd": self.prefix.anchor, "stdin": subprocess.DEVNULL}
        try:
            with (
                self._log.open("ab") as log,
                processes.spawned([*map(str, command)], stdout=log, stderr=log, **options) as child,
            ):
                while child.poll() is None:
                    try:
                        child.wait(_SECONDS_BETWEEN_REPORTS)
                    except subprocess.TimeoutExpired:
                        self.progress(f"{doing}: {time.monotonic() - started:.0f} s so far")
        except OSError as error:
            raise InstallError(f"{doing} failed: {error}") from None
        if child.returncode:
            said = self._log.read_bytes()[earlier:].decode(errors="replace").splitlines()
            ending = safe("\n".join(said[-8:]))
            raise InstallError(f"{doing} failed:\n{ending}\nThe whole output is in {self._log}")
