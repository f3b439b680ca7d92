"""Checks the list: `python -m benchmarks.witnesses`. It builds the old releases that it names."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from benchmarks.faults import Fault, all_faults
from benchmarks.planting import plant
from benchmarks.truth import Truth, parsers_of
from callfuzz.reports.progress import say
from callfuzz.result import Outcome, same_outcome
from callfuzz.triage.judge import Judge


def problems(faults: Sequence[Fault]) -> Iterator[str]:
    with parsers_of(str(plant(faults, say))) as planted, parsers_of(None) as published:
        truth = Truth(planted)
        faulty = {fault: _Seen.on(truth.having([fault]), fault) for fault in faults}
        clean = truth.having([])
        for fault in faults:
            without = _Seen.on(clean, fault)
            if not without.is_like(_Seen.on(Judge(published), fault)):
                yield f"{fault.id}: with every switch off, the result is not the pinned release's"
            if without.is_like(faulty[fault]):
                yield f"{fault.id}: the switch does not change the witness's result"
    for stack, release in sorted({(f.stack, f.seen_in) for f in faults if f.seen_in}):
        with parsers_of(f"v1={release},v2=none" if stack == "v1" else f"v2={release}") as old:
            for fault in (f for f in faults if (f.stack, f.seen_in) == (stack, release)):
                if not (real := _Seen.on(Judge(old), fault)).is_like(faulty[fault]):
                    yield f"{fault.id}: {release} returns {real}, and the copy {faulty[fault]}"


@dataclass(frozen=True)
class _Seen:
    outcome: Outcome
    symptoms: frozenset[str]

    @classmethod
    def on(cls, judge: Judge, fault: Fault) -> Self:
        mismatches = judge.mismatches(fault.witness, fault.target)
        symptoms = frozenset(mismatch.symptom for mismatch in mismatches)
        return cls(judge.outcome(fault.witness, fault.target), symptoms)

    def is_like(self, other: Self) -> bool:
        return self.symptoms == other.symptoms and same_outcome(self.outcome, other.outcome)


if __name__ == "__main__":
    count = 0
    for count, problem in enumerate(problems(all_faults()), 1):
        print(f"{count}. {problem}", flush=True)
    print(f"{len(all_faults())} faults, {count} problems")
    sys.exit(bool(count))
