"""Files findings in a corpus: one entry per cause, whatever the family or target."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, count
from pathlib import Path

from callfuzz import files
from callfuzz.corpus import store
from callfuzz.corpus.entry import Entry, Pin, SavedCase
from callfuzz.finding import Finding, slug
from callfuzz.result import Acceptance, Result
from callfuzz.runner.regression.loading import read_entries


def promote(
    findings: Sequence[Finding],
    folder: Path,
    *,
    into: str | None = None,
    summary: str | None = None,
    deliberate: bool = False,
) -> list[Entry]:
    """Returns the entries that it wrote. Filing a finding twice changes nothing."""
    written = []
    with files.locked(folder):
        existing = {entry.id: entry for entry in read_entries([folder])}
        # A case that is filed already stays where it is, under whatever id it was given.
        homes = {(s.case, t): e.id for e in existing.values() for s in e.cases for t in s.pins}
        groups: dict[str, list[Finding]] = defaultdict(list)
        for finding in findings:
            groups[into or homes.get((finding.case, finding.target)) or _id(finding)].append(
                finding
            )
        for entry_id, group in groups.items():
            before = existing.get(entry_id) or Entry(entry_id, group[0].summary, ())
            entry = replace(
                before,
                summary=summary or before.summary,
                deliberate=deliberate or before.deliberate,
                cases=store.merge_cases([*before.cases, *map(_saved, group)]),
                path=before.path or _free(store.file_for(entry_id, folder)),
            )
            if entry != before and entry.path:
                files.write_json(entry.path, entry.to_json())
                written.append(entry)
    return written


def _free(path: Path) -> Path:
    """A file's name says nothing of the entry in it, since a user may have edited either."""
    names = chain([path], (path.with_stem(f"{path.stem}-{number}") for number in count(2)))
    return next(name for name in names if not os.path.lexists(name))


def _id(finding: Finding) -> str:
    kind = "grammar" if isinstance(finding.expected, Acceptance) else "parser"
    return slug(f"{kind}-{finding.cause}")[:80].rstrip("-")


def _saved(finding: Finding) -> SavedCase:
    expected = finding.expected
    version = finding.engines.get(finding.target, "").partition(" ")[2]
    return SavedCase(
        finding.case,
        result=expected if isinstance(expected, Result) else None,
        accepts=expected.accepts if isinstance(expected, Acceptance) else None,
        pins={finding.target: Pin(version, finding.observed)},
        slow=finding.property == "growth",
    )
