"""Ground truth: the planted crates, with any set of faults switched on."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from benchmarks.baseline import Attempt, complaint
from benchmarks.faults import Fault
from benchmarks.planting import switches
from callfuzz.dynamo_tools.bisection.probing import Failing
from callfuzz.finding import Finding
from callfuzz.reports.progress import say
from callfuzz.targets.dynamo.engine import DYNAMO, DYNAMO_PARSERS
from callfuzz.targets.engines import Engines, prepare
from callfuzz.targets.options import EngineOptions
from callfuzz.triage.judge import Judge


def parsers_of(dynamo: str | None) -> Engines:
    """Takes what `--dynamo` does."""
    return Engines(prepare(EngineOptions(dynamo=dynamo), defaults=DYNAMO_PARSERS, progress=say))


class Truth:
    def __init__(self, engines: Engines) -> None:
        self._engines = engines
        (self._bridge,) = (w for w in engines.workers if w.command.name == DYNAMO.name)

    def having(self, faults: Iterable[Fault]) -> Judge:
        """Good until the next call, which restarts the bridge."""
        self._bridge.close()
        self._bridge.command = replace(self._bridge.command, env=switches(faults))
        return Judge(self._engines)

    def behind(self, finding: Finding, suspects: Sequence[Fault]) -> list[Fault]:
        """Each fault that alone makes the case fail as reported, which it otherwise does not."""

        def fails_with(*faults: Fault) -> bool:
            mismatches = self.having(faults).mismatches(finding.case, finding.target)
            return Failing(finding.property, finding.symptom).among(mismatches)

        return [] if fails_with() else [fault for fault in suspects if fails_with(fault)]

    def first_complaints(
        self, attempts: Sequence[Attempt], faults: Sequence[Fault]
    ) -> dict[str, float]:
        """By fault, when the baseline first complains of it.

        The baseline is treated kindly. Any complaint counts as a report, though it neither
        shrinks cases nor tells them apart from the thousands that the crates' own faults cause.
        """
        found: dict[str, float] = {}
        for target in DYNAMO_PARSERS:
            served = [a for a in attempts if self._engines.serving(a.case.family, [target])]
            failing = {a.case: a for a, c in self._complaints(served, target, faults) if c}
            usual = {a.case: c for a, c in self._complaints([*failing.values()], target, [])}
            for fault in faults:
                for attempt, made in self._complaints([*failing.values()], target, [fault]):
                    if made and made != usual[attempt.case]:
                        earlier = found.get(fault.id, attempt.cpu_seconds)
                        found[fault.id] = min(earlier, attempt.cpu_seconds)
        return found

    def _complaints(
        self, attempts: Sequence[Attempt], target: str, faults: Sequence[Fault]
    ) -> list[tuple[Attempt, str | None]]:
        outcomes = self.having(faults).outcomes([attempt.case for attempt in attempts], target)
        return [(a, complaint(a.value, o)) for a, o in zip(attempts, outcomes, strict=True)]
