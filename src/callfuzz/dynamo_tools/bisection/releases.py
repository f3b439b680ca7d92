"""The published releases of one of Dynamo's crates."""

import json
import os
import re
from dataclasses import replace
from pathlib import Path

from callfuzz.errors import UsageError
from callfuzz.targets.cache import Progress, cache_dir, exclusive
from callfuzz.targets.dynamo.build import write_project
from callfuzz.targets.dynamo.cargo import BuildError, cargo
from callfuzz.targets.dynamo.selection import CRATES, Selection, pinned

# The bridge is known to build over these and later ones. Older ones are tried only when named.
OLDEST = {"v1": "8.2.0", "v2": "0.5.1"}


class Releases:
    kind = "release"

    def __init__(self, stack: str, base: Selection, named: list[str], progress: Progress) -> None:
        """`named` are the releases that the user gave, and `base` holds the other crate."""
        self._stack, self._base, self.crate = stack, base, CRATES[stack]
        self._published = published(self.crate, progress)
        oldest = min(map(_number, [OLDEST[stack], *map(self.resolve, named)]))
        self.revisions = [release for release in self._published if _number(release) >= oldest]

    def resolve(self, name: str) -> str:
        release = name.strip().lower().removeprefix(f"{self._stack}=").removeprefix("v")
        if release not in self._published:
            raise UsageError(
                f"{self.crate} has no release {name!r}; its newest are "
                f"{', '.join(self._published[-5:])}. For a commit, add --dynamo CHECKOUT."
            )
        return release

    def title(self, revision: str) -> str:
        return f"{self.crate} {revision}"

    def selection(self, revision: str) -> Selection:
        # v1 needs nothing of v2. Beside v2, v1 is built already and does the reasoning stage,
        # and leaving it out would change the features of most dependencies and so rebuild them.
        if self._stack == "v1":
            return Selection(revision, None)
        return replace(self._base, v2=revision)


def published(crate: str, progress: Progress) -> list[str]:
    """Oldest first, without yanked releases and pre-releases.

    Cargo has no command that lists releases, but it keeps the list of each crate that it resolves.
    So Cargo fetches the list from whatever registry it is set to use, and its copy is read here.
    """
    project = cache_dir() / "releases"
    with exclusive(project, progress):
        write_project(pinned(), project, progress)
        try:
            cargo(["update", "--dry-run", crate], project, progress)
        except BuildError:
            progress("Cargo could not reach its registry, so the newest releases may be missing.")
    home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    copies = home.glob(f"registry/index/*/.cache/{crate[:2]}/{crate[2:4]}/{crate}")
    releases = {release for copy in copies for release in listed_in(copy.read_bytes())}
    if not releases:
        raise UsageError(
            f"Cargo has no list of the releases of {crate} under {home}; see what it said in "
            f"{project / 'cargo.log'}. With vendored crates, bisect a checkout with --dynamo."
        )
    return sorted(releases, key=_number)


def listed_in(index: bytes) -> list[str]:
    """Cargo's copy is a header, then each version and its line of the index, all ended by NUL."""
    entries = (json.loads(field) for field in index.split(b"\0") if field.startswith(b"{"))
    versions = (entry["vers"] for entry in entries if not entry.get("yanked"))
    return [version for version in versions if re.fullmatch(r"\d+\.\d+\.\d+", version)]


def _number(release: str) -> tuple[int, ...]:
    return tuple(map(int, release.split(".")))
