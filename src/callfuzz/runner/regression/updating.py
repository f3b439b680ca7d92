"""`replay --update`: writes the pins that have changed, and leaves all else in a file as it is."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from callfuzz import files
from callfuzz.corpus import store
from callfuzz.corpus.entry import Entry, SavedCase
from callfuzz.errors import UsageError
from callfuzz.exact_json import JsonObject
from callfuzz.runner.regression.loading import read_entries


def update(entry: Entry, changes: Sequence[SavedCase], overlay: Path | None) -> Path | None:
    """Each of `changes` holds only its new pins. Returns the file that was written.

    A shipped entry's new pins go into `overlay`, if there is one. The file is read again under
    its folder's lock, so that whatever was filed meanwhile stays.
    """
    path = entry.path
    if not changes or path is None or path == files.STANDARD_INPUT:
        return None
    if overlay and path.is_relative_to(store.SHIPPED) and overlay.resolve() not in path.parents:
        return _lay_over(entry, changes, overlay)
    with files.locked(overlay if overlay and path.is_relative_to(overlay) else path.parent):
        store.write(path, _with_pins(path, entry.id, changes))
    return path


def _lay_over(entry: Entry, changes: Sequence[SavedCase], folder: Path) -> Path:
    with files.locked(folder):
        if path := next((e.path for e in read_entries([folder]) if e.id == entry.id), None):
            store.write(path, _with_pins(path, entry.id, changes))
        else:
            new = replace(entry, cases=store.merge_cases(changes), patterns=(), extra={})
            store.write(path := store.free_file(entry.id, folder), new.to_json())
    return path


def rewrite(before: Entry, after: Entry) -> None:
    """Refuses if the file has changed since `before` was read from it."""
    assert before.path
    if after != before:
        with files.locked(before.path.parent):
            if read_entries([before.path]) != [before]:
                raise UsageError(f"{before.path} has changed since it was read; run this again")
            store.write(before.path, after.to_json())


def _with_pins(path: Path, entry_id: str, changes: Sequence[SavedCase]) -> JsonObject:
    data: JsonObject = files.read_json(path)
    (now,) = read_entries([path])
    if now.id != entry_id:
        raise UsageError(f"{path} has changed its id since it was read; replay it again")
    items = defaultdict(list)
    for saved, item in zip(now.cases, data["cases"], strict=True):
        items[saved.case].append(item)
    for saved in changes:
        if saved.case not in items:
            items[saved.case].append(saved.to_json())
            data["cases"].append(items[saved.case][0])
        for target, pin in saved.pins.items():
            holders = [item for item in items[saved.case] if target in (item.get("pins") or {})]
            for item in holders or items[saved.case][:1]:
                item["pins"] = pins = item.get("pins") or {}
                pins[target] = pins.get(target, {}) | pin.to_json()
    return data
