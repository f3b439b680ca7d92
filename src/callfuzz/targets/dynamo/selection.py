"""Which of Dynamo's crates to test: the pinned releases, other releases, or a checkout."""

import hashlib
import os
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from callfuzz.errors import UsageError

BRIDGE = Path(__file__).resolve().parent / "bridge"
CRATES = {"v1": "dynamo-parsers", "v2": "dynamo-parsers-v2"}
_SKIPPED_FOLDERS = {".git", ".venv", "node_modules", "target"}
_DEEPEST_CRATE = 4


@dataclass(frozen=True)
class Selection:
    """Each stack is a release number, a crate's folder, or None to leave it out."""

    v1: str | Path | None
    v2: str | Path | None

    def stacks(self) -> dict[str, str | Path]:
        return {name: source for name, source in (("v1", self.v1), ("v2", self.v2)) if source}

    def sources(self) -> list[Path]:
        """The files of the crates that come from folders."""
        return [file for root in self._roots() for file in _sources(root)]

    def fingerprint(self) -> str:
        """Changes with any source that goes into the build."""
        digest = hashlib.sha256(repr(self).encode())
        for root in (BRIDGE, *self._roots()):
            for file in _sources(root):
                digest.update(str(file.relative_to(root)).encode() + file.read_bytes())
        return digest.hexdigest()[:16]

    def _roots(self) -> list[Path]:
        folders = (source for source in self.stacks().values() if isinstance(source, Path))
        return sorted(set(map(_workspace, folders)))

    def __str__(self) -> str:
        return ", ".join(f"{CRATES[name]} {source}" for name, source in self.stacks().items())


def pinned() -> Selection:
    dependencies = tomllib.loads((BRIDGE / "Cargo.toml").read_text())["dependencies"]
    return Selection(*(dependencies[crate]["version"].lstrip("=") for crate in CRATES.values()))


def select(option: str | None) -> Selection:
    """Reads the value of `--dynamo`."""
    if not option:
        return pinned()
    folder = Path(option).expanduser()
    if folder.is_dir():
        return _from_folder(folder.resolve())
    chosen: dict[str, str | Path | None] = dict(pinned().stacks())
    for part in option.lower().split(","):
        match = re.fullmatch(r"\s*(v[12])\s*=\s*v?(none|\d+\.\d+\.\d+[\w.+-]*)\s*", part)
        if not match:
            raise UsageError(
                f"--dynamo {option!r} is neither a folder nor a list of releases. "
                "Give a checkout of frontend-crates, or for example v1=9.0.0,v2=0.9.6"
            )
        chosen[match[1]] = None if match[2] == "none" else match[2]
    if not any(chosen.values()):
        raise UsageError("--dynamo leaves out both v1 and v2; keep at least one")
    return Selection(**chosen)


def crates_in(folder: Path) -> Selection:
    """Of two copies of a crate, the one nearer the top."""
    found: dict[str, Path] = {}
    manifests = (file for file in _sources(folder, _DEEPEST_CRATE) if file.name == "Cargo.toml")
    for manifest in sorted(manifests, key=lambda file: len(file.parts)):
        found.setdefault(_manifest(manifest).get("package", {}).get("name", ""), manifest.parent)
    return Selection(*(found.get(crate) for crate in CRATES.values()))


def _from_folder(folder: Path) -> Selection:
    selection = crates_in(folder)
    if not selection.stacks():
        raise UsageError(
            f"--dynamo: {folder} holds neither the crate {' nor '.join(CRATES.values())}. "
            "Give a checkout of frontend-crates, or a folder with copies of the crates."
        )
    return selection


def _manifest(path: Path) -> dict[str, dict[str, str]]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        return {}


def _workspace(crate: Path) -> Path:
    """A crate in a workspace may depend on its siblings, so those count as its source."""
    roots = (folder for folder in (crate, *crate.parents) if (folder / "Cargo.toml").is_file())
    return next((root for root in roots if "workspace" in _manifest(root / "Cargo.toml")), crate)


def _sources(root: Path, deepest: int = 100) -> Iterator[Path]:
    for folder, subfolders, files in os.walk(root, followlinks=deepest <= _DEEPEST_CRATE):
        deep = len(Path(folder).relative_to(root).parts) >= deepest
        subfolders[:] = [] if deep else sorted(set(subfolders) - _SKIPPED_FOLDERS)
        for name in sorted(files):
            wanted = name.endswith(".rs") or name in ("Cargo.toml", "Cargo.lock")
            if wanted and Path(folder, name).is_file():  # An editor's lock is a dead link.
                yield Path(folder, name)
