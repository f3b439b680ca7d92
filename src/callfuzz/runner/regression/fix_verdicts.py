"""From the replay of a fault's saved cases to the word on the fault: fixed, or partly fixed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from callfuzz.corpus.entry import Entry, Pin, SavedCase
from callfuzz.exact_json import JsonObject
from callfuzz.oracles import read
from callfuzz.properties import property_named
from callfuzz.runner.regression.fixes import FixChecker, StillWrong
from callfuzz.runner.regression.generated import replay_generated
from callfuzz.runner.regression.replaying import Replayed, replay
from callfuzz.triage.judge import Judge


@dataclass(frozen=True)
class Fix:
    """Of an entry with at least one open pin that now passes."""

    entry: Entry
    # None if the fault is gone.
    still_wrong: StillWrong | None
    # Of the open pins on the targets that were replayed.
    passing: int
    total: int
    neighbours: int
    # The targets with an open pin that were not replayed.
    untried: tuple[str, ...]

    def to_json(self) -> JsonObject:
        assert self.still_wrong
        return {"id": self.entry.id, **self.still_wrong.to_json()}


def verdicts_on(entries: Sequence[Entry], checker: FixChecker) -> tuple[list[Replayed], list[Fix]]:
    """Replays the entries' saved and generated pins."""
    replays = [*replay(entries, checker.judge), *replay_generated(entries, checker.explainer)]
    return judge_fixes(replays, checker)


def judge_fixes(
    replays: Sequence[Replayed], checker: FixChecker
) -> tuple[list[Replayed], list[Fix]]:
    """Also returns the replays anew, where a pin passed only because valid text is turned down."""
    revised, controls, by_entry = [], {}, defaultdict(list)
    for one in replays:
        if one.standing == "fixed" and (control := checker.refused_control(one.saved, one.target)):
            controls[one.entry.id] = control
            one = replace(one, standing="changed", problem=control.problem)
        revised.append(one)
        pin = one.saved.pins.get(one.target)
        is_open = one.generated or (pin and (pin.is_open or one.fails()))
        if is_open and not one.saved.slow and one.standing != "right":
            by_entry[one.entry.id].append(one)
    fixes = []
    for entry_id, pinned in by_entry.items():
        passing = [one for one in pinned if one.standing == "fixed"]
        if not passing and entry_id not in controls:
            continue
        entry, before = pinned[0].entry, checker.neighbours_tried
        failing = (_saved(one) for one in pinned if one.standing != "fixed")
        varied = (checker.wrong_neighbour(entry, one.saved, one.target) for one in passing)
        wrong = controls.get(entry_id) or next(failing, None) or next(filter(None, varied), None)
        open_on = {target for _, target in entry.open_on()}
        untried = tuple(sorted(open_on - {one.target for one in pinned}))
        fixes.append(
            Fix(entry, wrong, len(passing), len(pinned), checker.neighbours_tried - before, untried)
        )
    return revised, fixes


def _saved(replayed: Replayed) -> StillWrong:
    problem = replayed.problem or "the target no longer serves this case"
    return StillWrong(replayed.saved.case, replayed.target, problem, replayed.outcome, "saved")


def new_pins(
    replays: Sequence[Replayed], fix: Fix | None, judge: Judge, *, accepted: bool
) -> list[SavedCase]:
    """Of one entry. A wrong result is pinned only if the user has `accepted` it.

    Where only a neighbour still fails, the fault stays open as it is, or that case is added.
    """

    def version(target: str) -> str:
        return judge.engines.targets[target].about.version

    wrong = fix.still_wrong if fix else None
    only_varied = wrong is not None and wrong.origin not in ("saved", "control")
    # A pin that says fixed closes its place, so a pattern that still fails there must keep one.
    failing = {one.place: one for one in replays if one.generated and one.standing != "fixed"}
    closing = {one.place for one in replays if one.standing == "fixed"}
    changes = []
    for one in replays:
        if one.generated and one.standing == "fixed" and one.place in failing:
            continue
        if (
            (accepted and one.fails())
            or (one.standing == "fixed" and (accepted or not only_varied))
            or (one is failing.get(one.place) and one.standing == "open" and one.place in closing)
        ):
            pin = Pin(version(one.target), one.outcome, is_open=one.standing != "fixed")
            changes.append(replace(one.saved, pins={one.target: pin}))
    if wrong and only_varied and accepted:
        pins = {wrong.target: Pin(version(wrong.target), wrong.observed)}
        if judge.is_grammar(wrong.target):
            broken = property_named(judge.mismatches(wrong.case, wrong.target)[0].property)
            changes.append(SavedCase(wrong.case, accepts=broken.wants_acceptance, pins=pins))
        else:
            changes.append(SavedCase(wrong.case, read(wrong.case).result, pins=pins))
    return changes
