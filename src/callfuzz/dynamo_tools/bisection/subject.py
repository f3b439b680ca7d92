"""What to bisect: a saved finding, or a bare case."""

from dataclasses import dataclass
from pathlib import Path

from callfuzz import files
from callfuzz.case import Case
from callfuzz.dynamo_tools.bisection.probing import Failing
from callfuzz.errors import UsageError, choose, expect, located
from callfuzz.finding import Finding
from callfuzz.properties import property_named, rank
from callfuzz.runner.regression.loading import checked
from callfuzz.targets.cache import Progress
from callfuzz.targets.dynamo.engine import DYNAMO
from callfuzz.targets.engines import Engines, prepare
from callfuzz.targets.options import EngineOptions
from callfuzz.triage.judge import Judge


@dataclass(frozen=True)
class Subject:
    case: Case
    target: str
    # A bare case does not say how it fails.
    failing: Failing | None = None
    # The release on which a finding was made.
    seen_in: str | None = None


def read_subject(path: Path, target: str | None, dynamo: str | None, progress: Progress) -> Subject:
    target = target and choose("Dynamo target", target, DYNAMO.targets)
    data = files.read_json(path)
    with located(files.label(path)):
        data = expect(data, dict, "a finding or a case")
        if "signature" in data:
            return _of_finding(Finding.from_json(data), target)
        if "cases" in data:
            raise UsageError("holds many cases; give one finding or one case")
        case = checked(Case.from_json(data.get("case", data)))
    return Subject(case, target or _worst_target(case, dynamo, progress))


def _of_finding(finding: Finding, target: str | None) -> Subject:
    if reason := property_named(finding.property).not_in_a_result:
        raise UsageError(f"cannot be bisected: it {reason}")
    if not target and finding.target not in DYNAMO.targets:
        raise UsageError(
            f"is a finding on {finding.target}, and only Dynamo's crates can be bisected. "
            f"To look for it there, add --target with one of {', '.join(DYNAMO.targets)}."
        )
    target = target or finding.target
    failing = Failing(finding.property, finding.symptom) if finding.symptom else None
    release = finding.engines.get(target, "").partition(" ")[2]
    return Subject(checked(finding.case), target, failing, release or None)


def _worst_target(case: Case, dynamo: str | None, progress: Progress) -> str:
    setup = prepare(EngineOptions(dynamo=dynamo), defaults=tuple(DYNAMO.targets), progress=progress)
    with Engines(setup) as engines:
        judge = Judge(engines)
        harm = {
            target: rank(mismatches[0].property)
            for target in engines.serving(case.family)
            if (mismatches := judge.mismatches(case, target))
        }
    if not harm:
        raise UsageError("the case fails on no target today; say which to bisect with --target")
    return min(harm, key=harm.__getitem__)
