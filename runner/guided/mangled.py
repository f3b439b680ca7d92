"""What a parser is answerable for when the text is arbitrary."""

from callfuzz.case import Case
from callfuzz.oracles import read
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.result import Outcome
from callfuzz.runner.triage.bench import Bench


class MangledBench(Bench):
    """Gives a subset of `Bench`'s mismatches, so that `callfuzz check` reproduces each."""

    def mismatches(self, case: Case, target: str, outcome: Outcome | None = None) -> list[Mismatch]:
        return [
            mismatch
            for mismatch in super().mismatches(case, target, outcome)
            if mismatch.property == "no-crash"
            or (mismatch.property == "chunking" and not read(case).errors and self.can_happen(case))
        ]
