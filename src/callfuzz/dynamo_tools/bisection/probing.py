"""What one revision of the crates does with one case."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from callfuzz.case import Case
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.result import is_unsupported
from callfuzz.targets.cache import Progress
from callfuzz.targets.dynamo.cargo import BuildError
from callfuzz.targets.dynamo.engine import bridge_command
from callfuzz.targets.dynamo.selection import Selection
from callfuzz.targets.engines import Engines, Setup
from callfuzz.triage.judge import Judge


class Failing(NamedTuple):
    """One way to fail. A revision that is wrong in another way does not have this fault."""

    property: str
    symptom: str

    def among(self, mismatches: Iterable[Mismatch]) -> bool:
        return any((m.property, m.symptom) == self for m in mismatches)


@dataclass(frozen=True)
class Probe:
    # The most harmful first.
    mismatches: tuple[Mismatch, ...] = ()
    # Why the revision could not be tested, if it could not.
    skipped: str = ""


def probe(selection: Selection | None, case: Case, target: str, progress: Progress) -> Probe:
    if selection is None:
        return Probe(skipped="lacks the crate")
    try:
        command = bridge_command(selection, progress)
    except BuildError as error:
        return Probe(skipped=f"does not build: {error.reason}")
    with Engines(Setup((command,))) as engines:
        if not engines.serving(case.family, [target]):
            return Probe(skipped=f"has no {case.family} on {target}")
        judge = Judge(engines)
        if is_unsupported(outcome := judge.outcome(case, target)):
            return Probe(skipped=f"cannot judge the case: {outcome.to_json()['error']}")
        return Probe(tuple(judge.mismatches(case, target)))
