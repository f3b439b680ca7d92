"""Brings corpus entries up to date with an engine, and tells what is fixed, changed and added."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from callfuzz.corpus import store
from callfuzz.corpus.entry import Entry
from callfuzz.corpus.pattern import Need, Place
from callfuzz.exact_json import JsonObject
from callfuzz.runner.regression.fix_verdicts import new_pins, verdicts_on
from callfuzz.runner.regression.fixes import FixChecker
from callfuzz.triage.judge import Judge
from callfuzz.triage.matching.measuring import measured

_Description = set[tuple[frozenset[Need], frozenset[str]]]


@dataclass(frozen=True)
class Refreshed:
    entry: Entry
    # Where the fault is gone, where it needs or does something else, and where it is new.
    fixed: list[Place]
    changed: list[Place]
    added: list[Place]

    def to_json(self) -> JsonObject:
        places = {"fixed": self.fixed, "changed": self.changed, "added": self.added}
        return {"id": self.entry.id} | {
            word: [{"family": family, "target": target} for family, target in found]
            for word, found in places.items()
        }


def refresh(entries: Sequence[Entry], corpus: Sequence[Entry], judge: Judge) -> Iterator[Refreshed]:
    """On the selected targets. What the entries say of other targets stays as it is."""
    corpus = store.overlay(corpus, entries)
    replays, fixes = verdicts_on(entries, FixChecker(corpus, judge))
    fix_of, pinned = {fix.entry.id: fix for fix in fixes}, []
    for entry in entries:
        own = [one for one in replays if one.entry is entry]
        changes = new_pins(own, fix_of.get(entry.id), judge, accepted=True)
        pinned.append(replace(entry, cases=store.merge_cases([*entry.cases, *changes])))
    repinned = {(one.entry.id, one.place) for one in replays if one.fails()}
    ids = {entry.id for entry in entries}
    others = [entry for entry in corpus if entry.id not in ids]
    for old, new in zip(entries, measured(pinned, others, judge, anew=True), strict=True):
        before, after = old.open_on(), new.open_on()
        changed = [
            place
            for place in sorted(before & after)
            if (old.id, place) in repinned
            or _described(old, place) not in (set(), _described(new, place))
        ]
        yield Refreshed(new, sorted(before - after), changed, sorted(after - before))


def _described(entry: Entry, place: Place) -> _Description:
    return {(frozenset(p.needs), p.wrong) for p in entry.open_patterns() if place in p.places}
