"""Finding corpus files, and laying a user's corpus over the shipped one."""

import hashlib
import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

from callfuzz import exact_json, files
from callfuzz.corpus.entry import Entry, SavedCase
from callfuzz.errors import located
from callfuzz.finding import slug

SHIPPED = Path(__file__).resolve().parent
DEFAULT_USER_CORPUS = Path("callfuzz-corpus")


def read_entry(path: Path) -> Entry:
    data = files.read_json(path)
    with located(files.label(path)):
        return Entry.from_json(data, path)


def read_entries(paths: Iterable[Path]) -> list[Entry]:
    return [read_entry(path) for path in files.json_files(paths)]


def shipped(families: Collection[str] = ()) -> list[Entry]:
    """The shipped corpus, or only its cases of these families, which is many times quicker."""
    entries = []
    for path in files.json_files([SHIPPED]):
        data = exact_json.loads(path.read_text(encoding="utf-8"))
        cases = [c for c in data["cases"] if not families or c["case"]["family"] in families]
        if cases:
            entries.append(Entry.from_json(data | {"cases": cases}, path))
    return entries


def overlay(below: Sequence[Entry], above: Sequence[Entry]) -> list[Entry]:
    """A pin above replaces any pin below for that case and target. Entries of one id are one."""
    replaced = {(saved.case, t) for entry in above for saved in entry.cases for t in saved.pins}

    def uncovered(saved: SavedCase) -> SavedCase:
        pins = {t: pin for t, pin in saved.pins.items() if (saved.case, t) not in replaced}
        return replace(saved, pins=pins)

    merged: dict[str, Entry] = {}
    for entry in below:
        keep = not above or entry.suite  # A suite holds every target to its cases, pinned or not.
        merged[entry.id] = (
            entry if keep else replace(entry, cases=tuple(map(uncovered, entry.cases)))
        )
    for entry in above:
        earlier = merged[entry.id].cases if entry.id in merged else ()
        merged[entry.id] = replace(entry, cases=merge_cases([*earlier, *entry.cases]))
    return list(merged.values())


def merge_cases(cases: Iterable[SavedCase]) -> tuple[SavedCase, ...]:
    """Each case once, with all of its pins. The later word wins."""
    merged: dict[object, SavedCase] = {}
    for saved in cases:
        earlier = merged.get(saved.case, saved)
        accepts = earlier.accepts if saved.accepts is None else saved.accepts
        extra = earlier.extra | saved.extra
        result, pins = saved.result or earlier.result, earlier.pins | saved.pins
        merged[saved.case] = SavedCase(saved.case, result, accepts, pins, saved.slow, extra)
    return tuple(merged.values())


def file_for(entry_id: str, folder: Path) -> Path:
    name = slug(entry_id)[:100]
    if name != entry_id:  # Two ids must not share a file.
        name += "-" + hashlib.sha256(entry_id.encode()).hexdigest()[:6]
    return folder / f"{name}.json"


def free_file(entry_id: str, folder: Path) -> Path:
    """A file's name says nothing of the entry in it, since a user may have edited either."""
    path = file_for(entry_id, folder)
    names = chain([path], (path.with_stem(f"{path.stem}-{number}") for number in count(2)))
    return next(name for name in names if not os.path.lexists(name))
