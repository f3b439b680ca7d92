"""The commits of a git checkout, each unpacked in the cache. The checkout is only ever read."""

import hashlib
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from callfuzz.errors import UsageError
from callfuzz.targets.cache import Progress, cache_dir, exclusive
from callfuzz.targets.dynamo.selection import CRATES, Selection, crates_in, pinned


class Commits:
    kind = "commit"

    def __init__(self, checkout: Path, target: str, named: list[str], scratch: Path) -> None:
        """The line of first parents that ends at the later of two `named` commits, or at HEAD."""
        self._checkout, self._target, self._scratch = checkout, target, scratch
        self.crate = CRATES[target[:2]]
        try:
            self._git_dir = self._git("rev-parse", "--absolute-git-dir")
        except UsageError as error:
            raise UsageError(f"--dynamo: bisecting a folder takes its history: {error}") from None
        commits = list(map(self.resolve, named))
        for tip in commits if len(commits) > 1 else [self.resolve("HEAD")]:
            self.revisions = self._git("rev-list", "--first-parent", "--reverse", tip, "--").split()
            if set(commits) <= set(self.revisions):
                return
        raise UsageError(
            f"{' and '.join([*named, 'HEAD'][:2])} are not on one line of first parents. "
            "Give --good and --bad from `git log --first-parent`."
        )

    def resolve(self, name: str) -> str:
        try:
            return self._git("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
        except UsageError:
            raise UsageError(f"{self._checkout} has no commit {name!r}") from None

    def title(self, revision: str) -> str:
        return self._git("log", "-1", "--no-show-signature", "--format=%h %s", revision, "--")

    def selection(self, revision: str) -> Selection | None:
        """None if the commit lacks the crate."""
        found = crates_in(self._unpack(revision))
        if self._target.startswith("v1"):
            return Selection(found.v1, None) if found.v1 else None
        # Of v2's targets only `v2-tool` runs any of v1. The pinned release costs no build.
        v1 = found.v1 if self._target == "v2-tool" else None
        return Selection(v1 or pinned().v1, found.v2) if found.v2 else None

    def _unpack(self, revision: str) -> Path:
        """With an index of its own, git rewrites only what differs, so Cargo rebuilds little."""
        tree = self._scratch / "tree"
        tree.mkdir(exist_ok=True)
        self._git(
            *("-C", str(tree), f"--git-dir={self._git_dir}", f"--work-tree={tree}"),
            *("-c", "core.splitIndex=false", "-c", "core.fsmonitor=false"),
            *("read-tree", "--reset", "-u", "--no-sparse-checkout", "--no-recurse-submodules"),
            revision,
            GIT_INDEX_FILE=str(self._scratch / "index"),
            GIT_LFS_SKIP_SMUDGE="1",
        )
        return tree / self._git("rev-parse", "--show-prefix")

    def _git(self, *arguments: str, **env: str) -> str:
        try:
            done = subprocess.run(
                ["git", "-C", str(self._checkout), *arguments],
                env=os.environ | env,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
            )
        except FileNotFoundError:
            raise UsageError("`git` is not on PATH") from None
        if done.returncode:
            raise UsageError(f"git failed in {self._checkout}: {done.stderr.strip()}")
        return done.stdout.strip()


@contextmanager
def commits_of(
    checkout: Path, target: str, named: list[str], progress: Progress
) -> Iterator[Commits]:
    """Holds the checkout's folder in the cache against other bisections."""
    scratch = cache_dir() / "commits" / hashlib.sha256(bytes(checkout)).hexdigest()[:16]
    with exclusive(scratch, progress):
        yield Commits(checkout, target, named, scratch)
