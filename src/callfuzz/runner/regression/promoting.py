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
    written = []
    with files.locked(folder):
        existing = {entry.id: entry for entry in read_entries([folder])}
        shipped = store.shipped({finding.case.family for finding in findings}) if judge else []
        into = into and next((e.id for e in existing.values() if into in e.aliases), into)
        for entry_id, group in _groups(findings, existing, into).items():
            if judge and not into:
                group = [f for f in group if not any(_has(e, f, judge) for e in existing.values())]
            if not group and entry_id not in existing:
                continue
            before = existing.get(entry_id) or Entry(entry_id, group[0].summary, ())
            entry = replace(
                before,
                summary=summary or before.summary,
                deliberate=deliberate or before.deliberate,
                cases=store.merge_cases([*before.cases, *map(_saved, group)]),
                path=before.path or store.free_file(entry_id, folder),
            )
            if judge and entry.cases != before.cases:
                others = store.overlay(shipped, list(existing.values()))
                (entry,) = measured([entry], [e for e in others if e.id != entry_id], judge)
                entry = replace(entry, cases=_worth_reading(entry, before, group, judge))
            if entry != before and entry.path:
                store.write(entry.path, entry.to_json())
                written.append(entry)
                existing[entry_id] = entry
    return written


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
    return any(explains(pattern, case, target, m, judge) for m in own for pattern in patterns)


def _worth_reading(
    entry: Entry, before: Entry, group: Sequence[Finding], judge: Judge
) -> tuple[SavedCase, ...]:
    """A finding that a pattern stands for is kept only as the first on its target."""
    cases = before.cases
    for finding in group:
        is_pinned = any(
            t == finding.target for _, t in replace(entry, cases=cases).pinned_on(is_open=True)
        )
        is_saved = any(saved.case == finding.case for saved in cases)
        if is_saved or not is_pinned or not _has(replace(entry, cases=cases), finding, judge):
            cases = store.merge_cases([*cases, _saved(finding)])
    return cases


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
