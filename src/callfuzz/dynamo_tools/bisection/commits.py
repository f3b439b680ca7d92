"""The commits of a git checkout, as a history to bisect."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from callfuzz.dynamo_tools.checkout import Checkout, held
from callfuzz.errors import UsageError, located
from callfuzz.targets.cache import Progress
from callfuzz.targets.dynamo.selection import CRATES, Selection, crates_in, pinned


class Commits:
    kind = "commit"

    def __init__(self, checkout: Checkout, target: str, named: list[str], scratch: Path) -> None:
        """The line of first parents that ends at the later of two `named` commits, or at HEAD."""
        self._checkout, self._target, self._scratch = checkout, target, scratch
        self.crate = CRATES[target[:2]]
        commits = list(map(self.resolve, named))
        for tip in commits if len(commits) > 1 else [self.resolve("HEAD")]:
            line = checkout.git("rev-list", "--first-parent", "--reverse", tip, "--")
            self.revisions = line.split()
            if set(commits) <= set(self.revisions):
                return
        raise UsageError(
            f"{' and '.join([*named, 'HEAD'][:2])} are not on one line of first parents. "
            "Give --good and --bad from `git log --first-parent`."
        )

    def resolve(self, name: str) -> str:
        return self._checkout.resolve(name)

    def title(self, revision: str) -> str:
        return self._checkout.git(
            "log", "-1", "--no-show-signature", "--format=%h %s", revision, "--"
        )

    def selection(self, revision: str) -> Selection | None:
        """None if the commit lacks the crate."""
        found = crates_in(self._checkout.unpack(revision, self._scratch))
        if self._target.startswith("v1"):
            return Selection(found.v1, None) if found.v1 else None
        # Of v2's targets only `v2-tool` runs any of v1. The pinned release costs no build.
        v1 = found.v1 if self._target == "v2-tool" else None
        return Selection(v1 or pinned().v1, found.v2) if found.v2 else None


@contextmanager
def commits_of(
    folder: Path, target: str, named: list[str], progress: Progress
) -> Iterator[Commits]:
    with located("--dynamo: bisecting a folder takes its history"):
        checkout = Checkout(folder)
    with held(checkout, "bisect", progress) as scratch:
        yield Commits(checkout, target, named, scratch)
