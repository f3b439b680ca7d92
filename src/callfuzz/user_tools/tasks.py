"""The tasks of a run on a user's tools. Each is done by one unit, in any process."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

from callfuzz.case import Case
from callfuzz.formats import FAMILIES
from callfuzz.runner.pipeline import Pipeline
from callfuzz.runner.plan import Unit
from callfuzz.runner.units import explain_case
from callfuzz.user_tools.fixing.second_pass import Fix, SecondPass
from callfuzz.user_tools.probes.drawn import Drawing, drawn_probes
from callfuzz.user_tools.probes.fixed import FixedPass, Skip
from callfuzz.user_tools.probes.probe import Probe
from callfuzz.user_tools.probes.samples import samples_for
from callfuzz.user_tools.reading.own_tool import OwnTool
from callfuzz.user_tools.scopes import row_of
from callfuzz.user_tools.trial import Trial, Tried
from callfuzz.user_tools.verdicts import Row, sightings


@dataclass(frozen=True)
class Coverage:
    """What the fixed pass could try of one tool."""

    arguments: list[str]
    skipped: list[Skip]
    # What to draw hostile values from, if anything.
    drawing: Drawing | None = None
    fix: Fix | None = None


@dataclass(frozen=True)
class ToolResult:
    tool: str
    rows: list[Row] = field(default_factory=list)
    coverage: Coverage | None = None


def fixed_pass(
    pipeline: Pipeline, _unit: Unit, *, own: OwnTool, targets: dict[str, list[str]]
) -> ToolResult:
    """`targets` is by family."""
    fixed, rows, drawing = FixedPass(own), list[Row](), None
    for family, names in targets.items():
        probes = fixed.probes(samples_for(FAMILIES[family]))
        rows += _rows(pipeline, Trial(pipeline.judge, FAMILIES[family], own), names, probes)
        if probes and fixed.arguments:
            drawing = Drawing(fixed.drawable(), fixed.least_call)
    fix = SecondPass(pipeline.judge, own, rows).fix()
    coverage = Coverage(fixed.arguments, [*fixed.skipped.values()], drawing, fix)
    return ToolResult(own.label, rows, coverage)


def drawn_pass(
    pipeline: Pipeline, unit: Unit, *, own: OwnTool, drawing: Drawing, seed: int
) -> ToolResult:
    family = FAMILIES[unit.family]
    probes = drawn_probes(family, drawing, f"{seed}/{unit.index}", unit.size)
    trial = Trial(pipeline.judge, family, own)
    return ToolResult(own.label, list(_rows(pipeline, trial, unit.targets, probes)))


def _rows(
    pipeline: Pipeline, trial: Trial, targets: Iterable[str], probes: list[Probe]
) -> Iterator[Row]:
    for target in targets:
        tried = trial.run(target, probes) if probes else Tried()
        pipeline.count(*tried.cases.values())
        pipeline.tally.judged[f"{trial.family.name}/{target}"] += len(tried.cases)
        yield row_of(trial, target, tried)
    pipeline.tally.add(trial.obstacles.tally())


def to_explain(rows: Iterable[Row]) -> Iterator[Unit]:
    """The smallest case of each family, target and cause, so that more tools add no shrinking."""
    grouped: dict[tuple[str, str, str], list[Case]] = defaultdict(list)
    for row, problem in sightings(rows):
        if problem.case and (not problem.about.unsendable or problem.cause == "no-grammar"):
            grouped[row.family, row.target, problem.cause].append(problem.case)
    for number, ((family, target, _), cases) in enumerate(grouped.items(), 2):
        case = min(cases, key=lambda case: len(case.text) + len(case.tools[0].key))
        yield Unit(-number, family, (target,), partial(explain_case, case=case), is_extra=True)
