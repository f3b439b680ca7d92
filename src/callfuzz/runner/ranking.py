"""The end of a run: measures the faults that the shipped measurements lack, new ones above all."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from callfuzz.finding import Finding
from callfuzz.ranking import measuring
from callfuzz.ranking.examples import example
from callfuzz.ranking.measurements import shipped
from callfuzz.ranking.population import everyday_cases
from callfuzz.result import Failure
from callfuzz.runner.pipeline import Pipeline
from callfuzz.runner.plan import Plan, Unit
from callfuzz.triage.explaining import Explainer
from callfuzz.triage.judge import Judge

_SHARE_OF_THE_BUDGET = 0.15
_MOST_DEATHS = 2
_LEAST_SECONDS, _MOST_SECONDS = 1.0, 60.0


def seconds_for_ranking(plan: Plan) -> float | None:
    """Beyond the budget. What is not reached in that time is ranked by its harm alone."""
    if plan.seconds is None:
        return None
    return min(max(plan.seconds * _SHARE_OF_THE_BUDGET, _LEAST_SECONDS), _MOST_SECONDS)


def ranking_units(findings: Sequence[Finding]) -> Iterator[Unit]:
    """One for each family and target, first those with the most causes that no other has had."""
    # The population would cost a timeout a case there.
    hanging = {(f.case.family, f.target) for f in findings if f.symptom.startswith("timeout")}
    waiting: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for finding in findings:
        place = finding.case.family, finding.target
        is_measured = finding.reach is not None or finding.fault in shipped().faults
        if finding.shrunk and not is_measured and place not in hanging:
            waiting[place].append(finding)
    seen: set[str] = set()
    while waiting:
        family, target = max(waiting, key=lambda p: len({f.cause for f in waiting[p]} - seen))
        own = waiting.pop((family, target))
        seen.update(finding.cause for finding in own)
        task = partial(_measure, findings=own)
        yield Unit(-1 - len(waiting), family, (target,), task, is_extra=True)


def _keeps_dying(judge: Judge, family: str, target: str) -> bool:
    """Each death costs a restart or a timeout, so this stops at the first few."""
    outcomes = (judge.outcome(case, target) for case in everyday_cases(family).values())
    deaths = (o for o in outcomes if isinstance(o, Failure) and o.kind in ("crash", "timeout"))
    return any(islice(deaths, _MOST_DEATHS, None))


def _measure(pipeline: Pipeline, unit: Unit, *, findings: Sequence[Finding]) -> None:
    judge, (target,) = pipeline.judge, unit.targets
    if _keeps_dying(judge, unit.family, target):
        return
    # A fresh one, so that the result does not depend on what this process has run before.
    explainer = Explainer(judge, pipeline.known)
    explainer.deadline = pipeline.explainer.deadline
    spoiled = list(measuring.spoiled(judge, unit.family, target))
    release = judge.engines.targets[target].about.release
    for finding in findings:
        found = measuring.sharing_a_fault(explainer, finding, spoiled)
        if not found:
            pipeline.emit(replace(finding, reach=0.0))
            continue
        count, worst = measuring.telling(found)
        shown = example(worst, count, target, release)
        pipeline.emit(replace(finding, reach=shown.reach, example=shown))
