"""What a parser is answerable for when the text is arbitrary."""

from callfuzz.case import Case
from callfuzz.formats import family_named
from callfuzz.oracles import Verdict, read
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.oracles.requests import broken_rule
from callfuzz.result import Outcome
from callfuzz.triage.judge import Judge


def is_a_turn(case: Case) -> bool:
    """Whether it is still text that a strategy could have written, for the oracle to judge."""
    verdict = read(case)
    if verdict.status != "valid" or verdict.errors or verdict.spelling is None:
        return False
    family, turn = family_named(case.family), verdict.turn
    unwritten = (
        (turn.calls and turn.content and not family.allows_content)
        or (turn.epilogue and not family.allows_epilogue)
        or (len(turn.calls) > 1 and not family.allows_parallel)
    )
    return not unwritten and broken_rule(case, turn) is None


class MangledJudge(Judge):
    """Gives a subset of `Judge`'s mismatches, so that `callfuzz check` reproduces each."""

    def __init__(self, judge: Judge) -> None:
        super().__init__(judge.engines)
        self._outcomes = judge._outcomes

    def verdict(self, case: Case) -> Verdict:
        """Spares the search for what was meant, which is slow and does not count here."""
        return read(case).unsearched

    def mismatches(self, case: Case, target: str, outcome: Outcome | None = None) -> list[Mismatch]:
        return [
            mismatch
            for mismatch in super().mismatches(case, target, outcome)
            if mismatch.property in ("no-crash", "protocol")
            or (
                mismatch.property == "chunking"
                and not read(case).errors
                and self.can_happen(case, target)
            )
        ]
