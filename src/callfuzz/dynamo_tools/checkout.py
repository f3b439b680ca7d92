"""A git checkout, whose commits are unpacked in the cache. The checkout is only ever read."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from callfuzz.errors import UsageError, located
from callfuzz.targets.cache import Progress, cache_dir, exclusive
from callfuzz.targets.processes import output_of


class Checkout:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._git_dir = self.git("rev-parse", "--absolute-git-dir")

    def resolve(self, name: str) -> str:
        try:
            return self.git("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
        except UsageError:
            raise UsageError(f"{self.folder} has no commit {name!r}") from None

    def has_in_history(self, name: str) -> bool:
        return self.git("rev-list", "--count", f"HEAD..{self.resolve(name)}", "--") == "0"

    def unpack(self, revision: str, scratch: Path) -> Path:
        """With an index of its own, git rewrites only what differs, so Cargo rebuilds little."""
        tree = scratch / "tree"
        tree.mkdir(exist_ok=True)
        self.git(
            *("-C", str(tree), f"--git-dir={self._git_dir}", f"--work-tree={tree}"),
            *("-c", "core.splitIndex=false", "-c", "core.fsmonitor=false"),
            *("read-tree", "--reset", "-u", "--no-sparse-checkout", "--no-recurse-submodules"),
            revision,
            GIT_INDEX_FILE=str(scratch / "index"),
            GIT_LFS_SKIP_SMUDGE="1",
        )
        return tree / self.git("rev-parse", "--show-prefix")

    def git(self, *arguments: str, **env: str) -> str:
        with located(self.folder):
            return output_of("git", "-C", str(self.folder), *arguments, env=os.environ | env)


@contextmanager
def held(checkout: Checkout, purpose: str, progress: Progress) -> Iterator[Path]:
    """The checkout's folder in the cache, which no other command uses meanwhile."""
    digest = hashlib.sha256(bytes(checkout.folder)).hexdigest()[:16]
    with exclusive(scratch := cache_dir() / "commits" / f"{digest}-{purpose}", progress):
        yield scratch
