"""Generated pins: a pattern's examples, written in whichever family they are needed for."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial

from callfuzz.case import Case
from callfuzz.corpus.entry import Entry
from callfuzz.corpus.pattern import Pattern
from callfuzz.formats import FAMILIES
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.triage import traits
from callfuzz.triage.judge import Judge
from callfuzz.triage.matching.attribution import attribute
from callfuzz.triage.matching.ways import named
from callfuzz.triage.variations import in_family

_in_family = lru_cache(maxsize=1024)(in_family)


def written_in(case: Case, family: str) -> Case | None:
    if case.family == family:
        return case
    return _in_family(case, family) if case.family in FAMILIES else None


def witnesses(pattern: Pattern, family: str) -> Iterator[Case]:
    for example in sorted(pattern.examples, key=lambda case: case.family != family):
        if case := written_in(example, family):
            # The example's own family may always reason, which the fault need not.
            is_extra = traits.has(case, "reasoning") and not traits.has(example, "reasoning")
            yield from filter(None, (is_extra and traits.without(case, "reasoning"), case))


def filed_cases(entry: Entry, family: str) -> dict[Case, set[str]]:
    """Saved and generated, each with the targets that it is filed for."""
    found = {s.case: set(s.pins) for s in entry.cases if s.case.family == family and not s.slow}
    for pattern in entry.patterns:
        if targets := {target for other, target in pattern.places if other == family}:
            for case in witnesses(pattern, family):
                found[case] = found.get(case, set()) | targets
    return found


def explains(pattern: Pattern, case: Case, target: str, mismatch: Mismatch, judge: Judge) -> bool:
    """Of a case that is small already."""
    shows = partial(judge.shows, target=target, mismatch=mismatch)
    found = attribute(pattern, case, mismatch, shows, is_shrunk=True)
    return bool(found and found.is_cause)


def own_failure(pattern: Pattern, witness: Case, target: str, judge: Judge) -> Mismatch | None:
    """In a way that was seen when the pattern was measured."""
    as_seen, found = replace(pattern, wrong=named(pattern.wrong)), judge.mismatches(witness, target)
    return next((m for m in found if explains(as_seen, witness, target, m, judge)), None)


def failing_witness(
    pattern: Pattern, family: str, target: str, judge: Judge
) -> tuple[Case, Mismatch] | None:
    for case in witnesses(pattern, family):
        if mismatch := own_failure(pattern, case, target, judge):
            return case, mismatch
    return None
