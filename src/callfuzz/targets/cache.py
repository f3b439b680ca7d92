"""The cache of built engines, which lies outside the checkout and which runs may share."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

import platformdirs

from callfuzz.errors import UsageError

# Takes one line that says how a slow step is going.
Progress: TypeAlias = Callable[[str], None]


def cache_dir() -> Path:
    override = os.environ.get("CALLFUZZ_CACHE")
    return Path(override).resolve() if override else platformdirs.user_cache_path("callfuzz")


def keep_hypothesis_in_cache() -> None:
    """Or it makes a `.hypothesis` folder wherever this process and its children run."""
    os.environ.setdefault("HYPOTHESIS_STORAGE_DIRECTORY", str(cache_dir() / "hypothesis"))


def made_once(
    path: Path, make: Callable[[Path], object], progress: Progress, *, lock: Path | None = None
) -> Path:
    """Unless the file is there, `make` writes a draft, which takes its place once it is whole."""
    if not path.exists():
        with exclusive(lock or path.parent, progress):
            if not path.exists():  # Another run may have made it during the wait.
                make(draft := path.with_name("draft"))
                draft.replace(path)
    return path


@contextmanager
def exclusive(folder: Path, progress: Progress) -> Iterator[None]:
    """Holds the folder against other runs. The lock ends with the process."""
    from filelock import FileLock, Timeout  # Slow to import, and a warm cache never needs it.

    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / "lock")
        try:
            held = lock.acquire(timeout=0)
        except Timeout:
            progress(f"Waiting for another run that is building in {folder}")
            held = lock.acquire()
        with held:
            yield
    except OSError as error:
        raise UsageError(
            f"cannot use the cache: {error}. Set CALLFUZZ_CACHE to a writable folder with room."
        ) from None
