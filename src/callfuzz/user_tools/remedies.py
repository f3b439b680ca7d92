"""What to do about a problem. A target or `strict` is only named once it has been tried."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from callfuzz.formats import FAMILIES
from callfuzz.runner.pipeline import Pipeline
from callfuzz.runner.plan import Unit
from callfuzz.user_tools.causes import CAUSES
from callfuzz.user_tools.modes import in_mode
from callfuzz.user_tools.probes.probe import Probe
from callfuzz.user_tools.problems import Problem
from callfuzz.user_tools.reading.own_tool import OwnTool
from callfuzz.user_tools.trial import Trial
from callfuzz.user_tools.verdicts import Row, Sighting, sightings


@dataclass(frozen=True)
class Remedy:
    cause: str
    # The family's parsers that do not have the fault.
    targets: tuple[str, ...] = ()
    # Those that have it, but not under their grammar.
    strict_on: tuple[str, ...] = ()

    def __str__(self) -> str:
        options = [f"use {' or '.join(self.targets)}"] if self.targets else []
        if self.strict_on and not options:
            where = " or ".join(self.strict_on)
            options.append(f'say "strict": true, with structural tags on, for {where}')
        return "; or ".join([*options, CAUSES[self.cause].advice])


@dataclass(frozen=True)
class Remedies:
    # By family, cause, and whether the value is an everyday one.
    found: dict[str, Remedy] = field(default_factory=dict)

    def of(self, row: Row, problem: Problem) -> Remedy:
        return self.found.get(_kind(row, problem, problem.everyday)) or Remedy(problem.cause)

    def merged(self, other: "Remedies") -> "Remedies":
        """What helps in both of two runs."""
        found = self.found | other.found
        for kind in self.found.keys() & other.found.keys():
            ours, theirs = self.found[kind], other.found[kind]
            targets = tuple(t for t in ours.targets if t in theirs.targets)
            strict_on = tuple(t for t in ours.strict_on if t in theirs.strict_on)
            found[kind] = Remedy(ours.cause, targets, strict_on)
        return Remedies(found)


def find_remedies(
    pipeline: Pipeline,
    _unit: Unit | None = None,
    *,
    rows: Iterable[Row],
    tools: Mapping[str, OwnTool],
    grammars: bool,
) -> Remedies:
    grouped: dict[str, list[Sighting]] = defaultdict(list)
    for row, problem in sightings(rows):
        if problem.about.blame != "grammar":
            grouped[_kind(row, problem, problem.everyday)].append((row, problem))
    remedies = {}
    for kind, found in grouped.items():
        row, problem = min(found, key=lambda sighting: sighting[1].rank())
        at_fault = {row.target for row, _ in found + grouped.get(_kind(row, problem, True), [])}
        own, probe, family = tools[row.tool], _alone(problem), FAMILIES[row.family]
        now = Trial(pipeline.judge, family, own, grammars=grammars)
        strict = Trial(pipeline.judge, family, in_mode(own, "strict"), grammars=True)
        parsers = pipeline.engines.parsers(row.family)
        passing = [target for target in parsers if _passes(now, target, probe)]
        remedies[kind] = Remedy(
            problem.cause,
            tuple(target for target in passing if target not in at_fault),
            tuple(t for t in parsers if t not in passing and _passes(strict, t, probe)),
        )
    return Remedies(remedies)


def _kind(row: Row, problem: Problem, everyday: bool) -> str:
    return f"{row.family}/{problem.cause}/{everyday}"


def _alone(problem: Problem) -> Probe:
    probe, key = problem.probe, problem.argument
    return probe.alone(key) if key is not None and key in probe.varied else probe


def _passes(trial: Trial, target: str, probe: Probe) -> bool:
    tried = trial.run(target, [probe])
    return bool(tried.cases) and not any(p.cause != "argument-order" for p in tried.problems)
