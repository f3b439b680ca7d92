"""Each engine's pinned environment in the cache, set up on first use."""

import hashlib
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from callfuzz.errors import UsageError
from callfuzz.targets.cache import Progress, cache_dir, exclusive
from callfuzz.targets.peers import cpu_torch
from callfuzz.targets.peers.installer import Installer, InstallError
from callfuzz.targets.peers.serving import RECIPE, SGLANG, SGLANG_RECIPE

HERE = Path(__file__).parent
_SGLANG_RECIPE_VERSION = "0.2.3"


def adapter_name(engine: str) -> str:
    return engine.replace("-", "_")


def pinned_interpreter(engine: str, progress: Progress) -> Path:
    pins = HERE / "pins" / f"{engine}.txt"
    identity = f"{pins.read_text()} {cpu_torch.VERSION} {sys.version_info[:2]}"
    home = cache_dir() / "peers" / f"{engine}-{hashlib.sha256(identity.encode()).hexdigest()[:12]}"
    installer = Installer(home / "env", home / "install.log", progress)
    # An environment cannot be moved into place, so a file written last says that it is whole.
    ready = home / "ready"

    def is_ready() -> bool:
        return ready.exists() and installer.python.exists()

    if not is_ready():
        with exclusive(home, progress):
            if not is_ready():
                ready.unlink(missing_ok=True)
                progress(f"Setting up {engine} in {home}. This happens once.")
                try:
                    _install(engine, pins, installer)
                except InstallError as error:
                    raise UsageError(
                        f"{engine} could not be set up. To use an installation of your own, "
                        f"pass --python {engine}=PATH.\n{error}"
                    ) from None
                ready.touch()
    return installer.python


def _install(engine: str, pins: Path, installer: Installer) -> None:
    if engine == RECIPE:
        installer.create()
    else:
        cpu_torch.create_with_torch(installer)
    installer.install(f"{engine}'s pinned packages", "--no-deps", "--requirement", pins)
    if engine == SGLANG:
        with suppress(InstallError):  # Not every index has it, and only two families need it.
            pin = f"{SGLANG_RECIPE}=={_SGLANG_RECIPE_VERSION}"
            installer.install(f"{pin}, if the index has it", "--no-deps", pin)
    # This also compiles the engine, which would otherwise slow the first worker's start.
    check = f"import sys; sys.path[0] = sys.argv[1]; import adapters.{adapter_name(engine)}"
    installer.run(f"Importing {engine}", [installer.python, "-c", check, HERE])


def has_distribution(python: Path, name: str) -> bool:
    check = "import importlib.metadata, sys; importlib.metadata.version(sys.argv[1])"
    try:
        done = subprocess.run(
            [python, "-c", check, name], stdin=subprocess.DEVNULL, capture_output=True, timeout=60
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UsageError(f"cannot run {python}: {error}") from None
    return done.returncode == 0
