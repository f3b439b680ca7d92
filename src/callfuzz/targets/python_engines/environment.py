"""An engine's pinned environment in the cache, set up on first use."""

import hashlib
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from callfuzz.errors import UsageError
from callfuzz.targets.cache import Progress, cache_dir, made_once
from callfuzz.targets.python_engines import cpu_torch
from callfuzz.targets.python_engines.installer import Installer, InstallError


@dataclass(frozen=True)
class Environment:
    name: str
    # The engine's own, which holds `pins.txt` and `adapter.py`.
    folder: Path
    needs_torch: bool = False
    # Pins that not every index has, and that only some families need.
    optional: tuple[str, ...] = ()
    # The module whose `serve` is given the adapter.
    worker: str = "python_engines.protocol"

    def launcher(self, python: Path) -> tuple[str, ...]:
        """Imports the adapter. With its settings as one more argument, it serves."""
        launch = Path(__file__).with_name("launch.py")
        return str(python), str(launch), self.folder.name, self.worker

    def pins(self, release: str = "") -> str:
        """`release` is a requirement, `package==version`, that takes the place of that pin."""
        package = release.partition("==")[0]
        lines = (self.folder / "pins.txt").read_text().splitlines()
        return "".join(f"{release if p.startswith(package + '==') else p}\n" for p in lines)

    def python(self, progress: Progress, release: str = "") -> Path:
        pins = self.pins(release)
        identity = f"{pins} {cpu_torch.VERSION} {sys.version_info[:2]}"
        digest = hashlib.sha256(identity.encode()).hexdigest()[:12]
        home = cache_dir() / "peers" / f"{self.name}-{digest}"
        installer = Installer(home / "env", home / "install.log", progress)

        def install(draft: Path) -> None:
            progress(f"Setting up {self.name} in {home}. This happens once.")
            (home / "pins.txt").write_text(pins)
            try:
                self._install(home / "pins.txt", installer)
            except InstallError as error:
                raise UsageError(
                    f"{self.name} could not be set up. To use an installation of your own, pass "
                    f"--python {self.name}=PATH.\n{error}"
                ) from None
            draft.touch()

        # An environment cannot be moved into place, so a file written last says that it is whole.
        if (ready := home / "ready").exists() and not installer.python.exists():
            ready.unlink(missing_ok=True)
        made_once(ready, install, progress)
        return installer.python

    def _install(self, pins: Path, installer: Installer) -> None:
        if self.needs_torch:
            cpu_torch.create_with_torch(installer)
        else:
            installer.create()
        installer.install(f"{self.name}'s pinned packages", "--no-deps", "--requirement", pins)
        for pin in self.optional:
            with suppress(InstallError):
                installer.install(f"{pin}, if the index has it", "--no-deps", pin)
        # This also compiles the engine, which would otherwise slow the first worker's start.
        installer.run(f"Importing {self.name}", self.launcher(installer.python))
