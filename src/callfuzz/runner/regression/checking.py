"""Judges one case on every selected target."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from callfuzz.case import Case
from callfuzz.corpus.entry import Entry
from callfuzz.errors import UsageError
from callfuzz.exact_json import JsonObject
from callfuzz.finding import Finding
from callfuzz.oracles import Verdict, read
from callfuzz.oracles.limits import left_out, why_not_judged
from callfuzz.oracles.risks import other_readings, unbounded_strings
from callfuzz.result import Failure, Outcome, is_unsupported
from callfuzz.runner.pipeline import Pipeline
from callfuzz.targets.engines import Engines
from callfuzz.triage.describing import describe


@dataclass(frozen=True)
class Checked:
    case: Case
    verdict: Verdict
    results: dict[str, Outcome]
    findings: list[Finding]
    # The parsers, and the grammars that were named.
    judged_on: Sequence[str] = ()

    @property
    def not_judged(self) -> str:
        """Why the parsers' calls could not be judged at all. Empty if they were."""
        return why_not_judged(self.case, self.verdict)

    @property
    def left_out(self) -> list[str]:
        """Whatever else was not judged."""
        unasked = [
            f"{target}: {outcome.error}"
            for target, outcome in self.results.items()
            if isinstance(outcome, Failure) and is_unsupported(outcome) and target in self.judged_on
        ]
        return [*(() if self.not_judged else left_out(self.case, self.verdict)), *unasked]

    @property
    def risks(self) -> list[str]:
        wrong = {finding.target for finding in self.findings}
        right = {target: result for target, result in self.results.items() if target not in wrong}
        return list(other_readings(self.verdict, right))

    def to_json(self) -> JsonObject:
        return {
            "oracle": self.verdict.to_json(),
            "results": {target: result.to_json() for target, result in self.results.items()},
            "findings": [finding.to_json() for finding in self.findings],
            "judged": "no" if self.not_judged else "partly" if self.left_out else "wholly",
            "left_out": [*filter(None, [self.not_judged]), *self.left_out],
            "risks": self.risks,
            "unbounded_strings": list(unbounded_strings(self.case)),
        }


def check(case: Case, engines: Engines, entries: Sequence[Entry], named: Sequence[str]) -> Checked:
    """The findings keep the case as it was given. Shrinking only tells their names."""
    pipeline = Pipeline(engines, entries, lambda _: None)
    judge, explainer = pipeline.judge, pipeline.explainer
    targets = engines.serving(case.family)
    if not targets:
        raise UsageError(f"no chosen target knows {case.family}; see `callfuzz targets`")
    results = {name: judge.outcome(case, name) for name in (*targets, *engines.gate(case.family))}
    for name in named:
        results.setdefault(name, Failure("unsupported", f"has no {case.family}"))
    if all(is_unsupported(results[target]) for target in targets):
        raise UsageError(
            f"{targets[0]} cannot judge this case: {results[targets[0]].to_json()['error']}"
        )
    findings: dict[str, Finding] = {}
    for target in targets:
        mismatches = judge.mismatches(case, target)
        for fault in explainer.explain(case, target, mismatches) if mismatches else ():
            # What the fault does to this case, which may differ from what it does to a small one.
            shown = [m for m in mismatches if m.kind() == fault.mismatch.kind()] or mismatches
            finding = describe(replace(fault, case=case, shrunk=fault.case == case), judge)
            findings.setdefault(finding.file_name(), replace(finding, summary=shown[0].detail))
    asked = [*named, *engines.parsers(case.family)]
    return Checked(case, read(case), results, sorted(findings.values(), key=Finding.order), asked)
