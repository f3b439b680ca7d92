"""Copies the pinned crates into the cache, with every fault in them behind its switch."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Protocol

from callfuzz.targets.cache import Progress, cache_dir, exclusive
from callfuzz.targets.dynamo.build import write_project
from callfuzz.targets.dynamo.cargo import package_folders
from callfuzz.targets.dynamo.selection import CRATES, pinned

_SWITCH = Path(__file__).with_name("switch.rs")


class Edit(Protocol):
    """A listed fault or a mutant. In `replace`, `$found` is what was there and `$on` the switch."""

    id: str
    stack: str
    file: str
    replace: str

    def span(self, source: str) -> tuple[int, int]: ...


def switches(edits: Iterable[Edit]) -> dict[str, str]:
    """The environment under which the planted crates have just these edits."""
    return {"CALLFUZZ_FAULTS": ",".join(edit.id for edit in edits)}


@cache
def pinned_sources(progress: Progress) -> dict[str, Path]:
    """By stack, the folder of the published crate."""
    project = cache_dir() / "benchmark" / "project"
    with exclusive(project.parent, progress):
        write_project(pinned(), project, progress)
        folders = package_folders(project, progress)
    return {stack: folders[crate] for stack, crate in CRATES.items()}


def plant(edits: Sequence[Edit], progress: Progress, name: str = "crates") -> Path:
    """A folder for `--dynamo`."""
    home, sources = cache_dir() / "benchmark", pinned_sources(progress)
    with exclusive(home, progress):
        for stack, source in sources.items():
            for file in filter(Path.is_file, source.rglob("*")):
                path, data = file.relative_to(source), file.read_bytes()
                if here := [e for e in edits if (e.stack, f"src/{e.file}") == (stack, str(path))]:
                    data = with_edits(data.decode(), here).encode()
                data += _SWITCH.read_bytes() * (path == Path("src/lib.rs"))
                copy = home / name / stack / path
                if not copy.exists() or copy.read_bytes() != data:  # Or Cargo would build it again.
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    copy.write_bytes(data)
    return home / name


def with_edits(source: str, edits: Sequence[Edit]) -> str:
    """Every place is found in the untouched source, so that no edit can land in another."""
    places = [(*edit.span(source), edit) for edit in edits]
    for start, end, edit in sorted(places, key=lambda place: place[:2], reverse=True):
        words = {"$on": f'crate::switched_on!("{edit.id}")', "$found": source[start:end]}
        text = re.sub(r"\$on|\$found", lambda word, words=words: words[word[0]], edit.replace)
        source = source[:start] + text + source[end:]
    return source
