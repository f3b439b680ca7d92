"""Where two sets of Dynamo's crates differ in their source."""

import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from callfuzz.dynamo_tools.outline import outline
from callfuzz.dynamo_tools.scope import families_running, targets_running
from callfuzz.targets.cache import Progress, exclusive
from callfuzz.targets.dynamo.build import bridge
from callfuzz.targets.dynamo.cargo import package_folders
from callfuzz.targets.dynamo.selection import CRATES, Selection

_TEST_FILE = re.compile(r"^bin/|(^|[/_])tests?[./_]")
_TEST_MODULE = re.compile(r"^#\[cfg\(test\)\]\n(?:pub\S* )?mod \w+ \{\n(?:.*\n)*?\}$", re.MULTILINE)


@dataclass(frozen=True)
class Hunk:
    """Lines of the head, from 1, that differ from the base. For a deletion, the line after it."""

    stack: str
    # Under the crate's `src`.
    path: str
    first: int
    last: int
    # The function that it lies in, if any.
    item: str

    @property
    def file(self) -> str:
        return f"{CRATES[self.stack]}/src/{self.path}"

    def may_run(self, family: str, target: str) -> bool:
        """By the names of its file and function, so it is only a guess."""
        file = f"{self.stack}/{self.path}"
        families = families_running(file, self.item)
        return target in targets_running(file) and (families is None or family in families)

    def __str__(self) -> str:
        lines = f"{self.first}" + f"-{self.last}" * (self.last > self.first)
        return f"{self.file}:{lines}" + f" ({self.item})" * bool(self.item)


def hunks_between(head: Selection, base: Selection, *, progress: Progress) -> list[Hunk]:
    """Comments, blank lines and tests are left out, since no case runs them."""
    if head == base:
        return []
    ours, theirs = folders_of(head, progress), folders_of(base, progress)
    hunks: list[Hunk] = []
    for stack in sorted(ours.keys() & theirs.keys()):
        for path in code_files(ours[stack]):
            texts = (_text(side[stack] / "src" / path) for side in (ours, theirs))
            hunks += _hunks(stack, path, *texts)
    return hunks


def code_files(crate: Path) -> list[str]:
    """The paths under its `src`, without the files of tests and programs."""
    files = (file for file in sorted((crate / "src").rglob("*.rs")) if file.is_file())
    paths = (str(file.relative_to(crate / "src")) for file in files)
    return [path for path in paths if not _TEST_FILE.search(path)]


def folders_of(selection: Selection, progress: Progress) -> dict[str, Path]:
    folders = {
        stack: source for stack, source in selection.stacks().items() if isinstance(source, Path)
    }
    if released := selection.stacks().keys() - folders.keys():
        project = bridge(selection, progress).parent
        with exclusive(project, progress):
            packages = package_folders(project, progress)
        folders |= {stack: packages[CRATES[stack]] for stack in released}
    return folders


def _text(file: Path) -> str:
    return file.read_text("utf-8", "replace") if file.is_file() else ""


def code_lines(text: str) -> list[tuple[int, str]]:
    """Each line of code with its number, less its indentation."""
    text = _TEST_MODULE.sub(lambda tests: "\n" * tests[0].count("\n"), text)
    lines = enumerate(map(str.strip, text.split("\n")), 1)
    return [(number, line) for number, line in lines if line and not line.startswith("//")]


def _hunks(stack: str, path: str, head: str, base: str) -> Iterator[Hunk]:
    if head == base or not (ours := code_lines(head)):
        return
    items = outline(head.split("\n"))
    before, after = ([line for _, line in side] for side in (code_lines(base), ours))
    for kind, _, _, start, end in difflib.SequenceMatcher(None, before, after).get_opcodes():
        if kind != "equal":
            # A new function can be matched up so that it begins with the last one's brace.
            start = next((at for at in range(start, end) if after[at] != "}"), start)
            first, last = (ours[min(at, len(ours) - 1)][0] for at in (start, max(end - 1, start)))
            yield Hunk(stack, path, first, last, items[first - 1])
