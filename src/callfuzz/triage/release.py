"""The pinned release, of which the shipped corpus speaks, beside other code under test."""

from collections.abc import Callable

from callfuzz.case import Case
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.result import is_unsupported, same_outcome
from callfuzz.triage.judge import Judge


class Release:
    """It is the base of the judge's engines. Without one, nothing differs."""

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._pinned = Judge(judge.engines.base) if judge.engines.base else None

    def differs(self, case: Case, target: str, mismatch: Mismatch) -> bool:
        """Whether the release does not fail on the case in just this way."""
        theirs = self._theirs(case, target)
        return theirs is not None and mismatch not in theirs

    def keeping_a_regression(
        self, case: Case, target: str, mismatch: Mismatch
    ) -> Callable[[Case], bool]:
        """What shrinking must keep, lest it slide from a regression to a fault of the release.

        Where the release has a failure that is gone now, a fix may have laid an old fault bare.
        """
        theirs, ours = self._theirs(case, target), self._judge.mismatches(case, target)
        if theirs is None or mismatch in theirs or not set(theirs) <= set(ours):
            return lambda _: True

        def is_kept(smaller: Case) -> bool:
            alike = (
                m for m in self._judge.mismatches(smaller, target) if m.kind() == mismatch.kind()
            )
            return any(self.differs(smaller, target, other) for other in alike)

        return is_kept

    def _theirs(self, case: Case, target: str) -> list[Mismatch] | None:
        """None if the release cannot be asked, or returns the same."""
        if not self._pinned or not self._pinned.engines.serving(case.family, [target]):
            return None
        outcome = self._pinned.outcome(case, target)
        if is_unsupported(outcome) or same_outcome(outcome, self._judge.outcome(case, target)):
            return None
        return self._pinned.mismatches(case, target, outcome)
