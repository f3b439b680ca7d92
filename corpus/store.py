"""Finding corpus files, and laying a user's corpus over the shipped one."""

import hashlib
import os
import tomllib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

from callfuzz import exact_json, files
from callfuzz.corpus.entry import SHIPPED as SHIPPED
from callfuzz.corpus.entry import Entry, SavedCase
from callfuzz.errors import located
from callfuzz.exact_json import Json, JsonObject
from callfuzz.finding import slug

DEFAULT_USER_CORPUS = Path("callfuzz-corpus")
_LINE, _DEEPEST_SPLIT = 160, 4


def read_entry(path: Path) -> Entry:
    data = files.read_json(path)
    with located(files.label(path)):
        return Entry.from_json(data, path)


def read_entries(paths: Iterable[Path]) -> list[Entry]:
    return [read_entry(path) for path in files.json_files(paths)]


def shipped(families: Collection[str] = ()) -> list[Entry]:
    """The shipped corpus, or only the entries that speak of these families, which is quicker."""
    entries = []
    for path in files.json_files([SHIPPED]):
        text = path.read_text(encoding="utf-8")
        if not families or any(family in text for family in families):
            entries.append(Entry.from_json(exact_json.loads(text), path))
    return entries


def withdrawn() -> dict[str, str]:
    """By id, why a shipped entry turned out to be no fault."""
    return tomllib.loads((SHIPPED / "withdrawn.toml").read_text(encoding="utf-8"))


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
    ids = {alias: entry.id for entry in below for alias in entry.aliases}
    for entry in above:
        entry_id = entry.id if entry.id in merged else ids.get(entry.id, entry.id)
        merged[entry_id] = _laid_over(merged[entry_id], entry) if entry_id in merged else entry
    return list(merged.values())


def _laid_over(below: Entry, above: Entry) -> Entry:
    """Where the entry above has measured a place, its patterns stand."""
    measured = {place for pattern in above.patterns for place in pattern.places}
    left = (replace(pattern, places=pattern.places - measured) for pattern in below.patterns)
    return replace(
        above,
        id=below.id,
        aliases=tuple(dict.fromkeys([*below.aliases, *above.aliases])),
        cases=merge_cases([*below.cases, *above.cases]),
        patterns=(*(pattern for pattern in left if pattern.places), *above.patterns),
    )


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


def write(path: Path, data: JsonObject) -> None:
    files.write_text(path, _laid_out(data) + "\n")


def _laid_out(value: Json, margin: str = "") -> str:
    """Each need, example and pin on a line of its own, which is how people and diffs read them."""
    flat, inner = exact_json.dumps(value), margin + " "
    if len(margin) >= _DEEPEST_SPLIT and len(flat) > _LINE:
        return exact_json.dumps(value, compact=True)
    if len(flat) <= _LINE or not isinstance(value, dict | list):
        return flat
    if isinstance(value, list):
        lines = [_laid_out(item, inner) for item in value]
    else:
        lines = [f"{exact_json.dumps(k)}: {_laid_out(v, inner)}" for k, v in value.items()]
    return flat[0] + ",".join(f"\n{inner}{line}" for line in lines) + f"\n{margin}{flat[-1]}"
