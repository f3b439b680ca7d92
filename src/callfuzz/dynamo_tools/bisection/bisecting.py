"""Finds the revision at which a case began or ceased to fail in one way."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

from callfuzz.dynamo_tools.bisection.probing import Failing, Probe
from callfuzz.dynamo_tools.bisection.search import first_change, newest_testable
from callfuzz.errors import UsageError
from callfuzz.exact_json import JsonObject
from callfuzz.targets.dynamo.selection import Selection


class History(Protocol):
    kind: str
    crate: str
    # Oldest first.
    revisions: list[str]

    def resolve(self, name: str) -> str:
        """The revision that a user means by the name."""

    def title(self, revision: str) -> str: ...

    def selection(self, revision: str) -> Selection | None: ...


@dataclass(frozen=True)
class Step:
    revision: str
    status: Literal["good", "bad", "skipped"]
    # What is wrong, even in a good revision, or why it was skipped.
    detail: str


@dataclass(frozen=True)
class Bisection:
    failing: Failing
    # None if the oldest and the newest revision that could be tested both have the fault.
    change: Literal["introduced", "fixed"] | None
    # The last revision known to be as before.
    before: str | None
    # The change is in one of these. All but the last were skipped.
    candidates: list[str]
    # Oldest first.
    steps: list[Step]

    def to_json(self) -> JsonObject:
        return {
            **self.failing._asdict(),
            "change": self.change,
            "revision": self.candidates[0] if len(self.candidates) == 1 else None,
            "before": self.before,
            "candidates": list(self.candidates),
            "steps": [vars(step) for step in self.steps],
        }


class Bisector:
    def __init__(
        self, history: History, probe: Callable[[str], Probe], failing: Failing | None
    ) -> None:
        """Without `failing`, the first revision seen to fail says which fault is meant."""
        self._history, self._probe, self._failing = history, probe, failing
        self._probes: dict[int, Probe] = {}

    def run(self, good: str | None, bad: str | None, seen_in: str | None = None) -> Bisection:
        """`seen_in` is where a finding was made. It is a place to start, and may be wrong."""
        revisions = self._history.revisions
        given = [self._confirm(name, has) for name, has in ((bad, True), (good, False)) if name]
        start = given[0] if given else self._start(seen_in)
        for end in given[1:] or (len(revisions) - 1, 0):
            if pair := first_change(self._has_fault, start, end):
                return self._conclude(pair)
        if not self._has_fault(start):
            tested = (revisions[at] for at in sorted(self._probes) if not self._probes[at].skipped)
            raise UsageError(
                f"the fault is in no {self._history.kind} that was tested ({', '.join(tested)}). "
                "If it came and went between them, name one that has it with --bad."
            )
        return self._conclude(None)

    def _confirm(self, name: str, has_fault: bool) -> int:
        position = self._history.revisions.index(self._history.resolve(name))
        if self._has_fault(position) != has_fault:
            step = self._step(position)
            problem = {
                "skipped": step.detail,
                "bad": f"has the fault: {step.detail}",
                "good": "does not have the fault",
            }
            raise UsageError(f"{'--bad' if has_fault else '--good'} {name} {problem[step.status]}")
        return position

    def _start(self, seen_in: str | None) -> int:
        revisions = self._history.revisions
        if seen_in in revisions and self._has_fault(position := revisions.index(seen_in)):
            return position
        newest = newest_testable(self._has_fault, len(revisions))
        if newest is None:
            reason = self._probes[len(revisions) - 1].skipped
            raise UsageError(f"no {self._history.kind} could be tested. The newest {reason}")
        return newest

    def _has_fault(self, position: int) -> bool | None:
        if position not in self._probes:
            self._probes[position] = self._probe(self._history.revisions[position])
        probe = self._probes[position]
        if probe.mismatches and not self._failing:
            self._failing = Failing(probe.mismatches[0].property, probe.mismatches[0].symptom)
        if probe.skipped:
            return None
        return self._failing is not None and self._failing.among(probe.mismatches)

    def _step(self, position: int) -> Step:
        revision, probe = self._history.revisions[position], self._probes[position]
        if probe.skipped:
            return Step(revision, "skipped", probe.skipped)
        same = [m for m in probe.mismatches if self._failing and self._failing.among([m])]
        if same:
            return Step(revision, "bad", same[0].detail)
        others = (f"wrong in another way: {other.detail}" for other in probe.mismatches)
        return Step(revision, "good", next(others, ""))

    def _conclude(self, pair: tuple[int, int] | None) -> Bisection:
        assert self._failing
        steps, revisions = list(map(self._step, sorted(self._probes))), self._history.revisions
        if not pair:
            return Bisection(self._failing, None, None, [], steps)
        before, after = pair
        return Bisection(
            self._failing,
            "introduced" if self._has_fault(after) else "fixed",
            revisions[before],
            revisions[before + 1 : after + 1],
            steps,
        )
