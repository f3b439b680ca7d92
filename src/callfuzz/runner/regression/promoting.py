"""Files findings in a corpus: one entry per cause, whatever the route, family or target."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from callfuzz import files
from callfuzz.corpus import store
from callfuzz.corpus.entry import Entry, Pin, SavedCase
from callfuzz.finding import Finding, slug
from callfuzz.result import Acceptance, Result, same_outcome
from callfuzz.runner.regression.loading import read_entries
from callfuzz.triage.judge import Judge
from callfuzz.triage.matching.measuring import measured
from callfuzz.triage.matching.witnesses import explains

_FEW_CASES = 4


def promote(
    findings: Sequence[Finding],
    folder: Path,
    judge: Judge | None = None,
    *,
    into: str | None = None,
    summary: str | None = None,
    deliberate: bool = False,
) -> list[Entry]:
    """Returns the entries that it wrote. Filing a finding twice changes nothing.

    With no judge, or where its engine does not fail alike, a pin gets its pattern on first use.
    """
    with files.locked(folder):
        before = {entry.id: entry for entry in read_entries([folder])}
        entries = dict(before)
        shipped = store.shipped({finding.case.family for finding in findings}) if judge else []
        into = into and next((e.id for e in entries.values() if into in e.aliases), into)
        for own_id, own in _groups(findings, entries, into).items():
            by_id = _by_pattern(own, own_id, entries, None if into else judge)
            for entry_id, group in by_id.items():
                entry = entries.get(entry_id) or Entry(entry_id, group[0].summary, ())
                entry = replace(
                    entry,
                    summary=summary or entry.summary,
                    deliberate=deliberate or entry.deliberate,
                    path=entry.path or store.free_file(entry_id, folder),
                )
                corpus = store.overlay(shipped, [*entries.values()])
                others = [other for other in corpus if other.id != entry_id]
                entry = _with_findings(entry, group, others, judge)
                if entry != entries.get(entry_id) and entry.path:
                    store.write(entry.path, entry.to_json())
                    entries[entry_id] = entry
    return [entry for entry in entries.values() if entry != before.get(entry.id)]


def is_reproduced(finding: Finding, judge: Judge) -> bool:
    case, target = finding.case, finding.target
    is_served = target in judge.engines.serving(case.family)
    return is_served and same_outcome(judge.outcome(case, target), finding.observed)


def _groups(
    findings: Sequence[Finding], existing: dict[str, Entry], into: str | None
) -> dict[str, list[Finding]]:
    """The simplest cause first, since its pattern may explain the others."""
    # A case that is filed already stays where it is, under whatever id it was given.
    homes = {(s.case, t): e.id for e in existing.values() for s in e.cases for t in s.pins}
    groups: dict[str, list[Finding]] = defaultdict(list)
    for finding in sorted(findings, key=lambda finding: finding.cause.count("+")):
        groups[into or homes.get((finding.case, finding.target)) or _id(finding)].append(finding)
    return groups


def _has(entry: Entry, finding: Finding, judge: Judge) -> bool:
    """Whether one of the entry's patterns explains the finding."""
    case, target = finding.case, finding.target
    patterns = [p for p in entry.open_patterns() if (case.family, target) in p.places]
    if not patterns or not is_reproduced(finding, judge):
        return False
    own = (m for m in judge.mismatches(case, target) if m.symptom == finding.symptom)
    return any(explains(p, case, target, m, judge) for m in own for p in patterns)


def _by_pattern(
    findings: Sequence[Finding], own_id: str, entries: dict[str, Entry], judge: Judge | None
) -> dict[str, list[Finding]]:
    """Another route to a filed fault goes under that fault's id."""
    groups: dict[str, list[Finding]] = defaultdict(list)
    own_first = sorted(entries.values(), key=lambda entry: entry.id != own_id)
    for finding in findings:
        homes = (entry.id for entry in own_first if judge and _has(entry, finding, judge))
        groups[next(homes, own_id)].append(finding)
    return groups


def _with_findings(
    entry: Entry, findings: Sequence[Finding], others: Sequence[Entry], judge: Judge | None
) -> Entry:
    """Past the first few, a finding that a pattern stands for is saved only for a new target."""
    whole = replace(entry, cases=store.merge_cases([*entry.cases, *map(_saved, findings)]))
    if judge is None or (whole == entry and all(_has(entry, f, judge) for f in findings)):
        return whole
    (whole,) = measured([whole], others, judge)
    entry = replace(whole, cases=entry.cases)
    for finding in findings:
        is_pinned = any(finding.target == target for _, target in entry.pinned_on(is_open=True))
        has_room = len(entry.cases) < _FEW_CASES or any(s.case == finding.case for s in entry.cases)
        if has_room or not is_pinned or not _has(entry, finding, judge):
            entry = replace(entry, cases=store.merge_cases([*entry.cases, _saved(finding)]))
    return entry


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
