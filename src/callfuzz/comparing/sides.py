"""Asks the head and the base the same thing, and tells a difference from chance."""

from collections.abc import Sequence

from callfuzz.case import Case
from callfuzz.comparing.differences import Difference, identical
from callfuzz.oracles import read
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.result import Failure, Outcome, is_unsupported, same_outcome
from callfuzz.targets.worker import NOT_ASKED
from callfuzz.triage.judge import Judge
from callfuzz.triage.mangled import MangledJudge, is_a_turn

# How often the base is asked again before a difference counts. A hash map gives two keys the same
# order half of the time, so a difference in order alone needs many more.
_REPEATS, _REPEATS_FOR_ORDER = 2, 24
_NO_TIME = Failure(**NOT_ASKED)


class Sides:
    def __init__(self, head: Judge, base: Judge) -> None:
        self.head, self.base = head, base
        # By whether a text is held only to what any text is: the head's judge, and the base's.
        self._judges = {False: (head, base), True: (MangledJudge(head), MangledJudge(base))}

    def share_a_tag(self, case: Case, target: str) -> bool:
        """Equal structural tags admit the same texts, so none needs to be matched."""
        if not self.head.is_grammar(target):
            return False
        head, base = (
            side.engines.grammar(target).tag(case.request) for side in (self.head, self.base)
        )
        return head == base

    def wrong_in_head(self, case: Case, target: str, mangled: bool) -> list[Mismatch]:
        judge, _ = self._judges[mangled and not is_a_turn(case)]
        return self._mismatches(judge, case, target, self.head.outcome(case, target))

    def difference(self, case: Case, target: str, mangled: bool) -> Difference | None:
        """None if they agree, or differ only as the base differs from itself."""
        if self.share_a_tag(case, target):
            return None
        head, base = self.head.outcome(case, target), self.base.outcome(case, target)
        if _NO_TIME in (head, base) or identical(head, base):
            return None
        if self._by_chance(case, target, head, base):
            return None
        if not self.head.is_grammar(target):
            head, base = _as_refusal(head), _as_refusal(base)
        elif is_unsupported(head) or is_unsupported(base):  # A server may do without a grammar.
            return Difference(case, head, base, (), ())
        of_head, of_base = self._judges[mangled and not is_a_turn(case)]
        in_head = self._mismatches(of_head, case, target, head)
        return Difference(case, head, base, in_head, self._mismatches(of_base, case, target, base))

    def _mismatches(
        self, judge: Judge, case: Case, target: str, outcome: Outcome
    ) -> list[Mismatch]:
        found = judge.mismatches(case, target, outcome)
        is_gated = found and not judge.is_grammar(target) and read(case).is_whole
        if is_gated and not (
            self.base.can_happen(case, target) or self.head.can_happen(case, target)
        ):
            return [mismatch for mismatch in found if mismatch.property == "no-crash"]
        return found

    def _by_chance(self, case: Case, target: str, head: Outcome, base: Outcome) -> bool:
        if self.head.is_grammar(target) or any(map(is_timeout, (head, base))):
            return False  # A hang has been tried twice already.
        only_spelling = same_outcome(head, base)
        engine = self.base.engines.targets[target]
        asked = case if engine.about.mode == "stream" else case.whole
        again: Sequence[Outcome] = engine.run([asked] * _REPEATS)
        if only_spelling and head != base and all(identical(base, other) for other in again):
            again = engine.run([asked] * _REPEATS_FOR_ORDER)
        alike = identical if only_spelling else same_outcome
        return not all(alike(base, other) for other in again)


def is_timeout(outcome: Outcome) -> bool:
    return isinstance(outcome, Failure) and outcome.kind == "timeout"


def _as_refusal(outcome: Outcome) -> Outcome:
    """The other side serves this request, so not serving it is a result too."""
    if isinstance(outcome, Failure) and is_unsupported(outcome):
        return Failure("refused", outcome.error)
    return outcome
