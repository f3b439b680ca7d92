"""What to do about a problem. A target or `strict` is only named once it has been tried."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from callfuzz.formats import FAMILIES
from callfuzz.triage.judge import Judge
from callfuzz.user_tools.causes import CAUSES
from callfuzz.user_tools.modes import in_mode
from callfuzz.user_tools.probes.probe import Probe
from callfuzz.user_tools.problems import Problem
from callfuzz.user_tools.reading.shapes import OwnTool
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


class Remedies:
    def __init__(self) -> None:
        self._found: dict[tuple[str, str, bool], Remedy] = {}

    def of(self, row: Row, problem: Problem) -> Remedy:
        return self._found.get(_kind(row, problem)) or Remedy(problem.cause)

    def find(
        self, judge: Judge, rows: Iterable[Row], tools: Mapping[str, OwnTool], *, grammars: bool
    ) -> None:
        grouped: dict[tuple[str, str, bool], list[Sighting]] = defaultdict(list)
        for row, problem in sightings(rows):
            if problem.about.blame != "grammar":
                grouped[_kind(row, problem)].append((row, problem))
        for (family, cause, everyday), found in grouped.items():
            row, problem = min(found, key=lambda sighting: sighting[1].rank())
            at_fault = {row.target for row, _ in found + grouped.get((family, cause, True), [])}
            own, probe, parsers = tools[row.tool], _alone(problem), judge.engines.parsers(family)
            now = Trial(judge, FAMILIES[family], own, grammars=grammars)
            strict = Trial(judge, FAMILIES[family], in_mode(own, "strict"), grammars=True)
            passing = [target for target in parsers if _passes(now, target, probe)]
            self._found[family, cause, everyday] = Remedy(
                cause,
                tuple(target for target in passing if target not in at_fault),
                tuple(t for t in parsers if t not in passing and _passes(strict, t, probe)),
            )


def _kind(row: Row, problem: Problem) -> tuple[str, str, bool]:
    return row.family, problem.cause, problem.everyday


def _alone(problem: Problem) -> Probe:
    probe, key = problem.probe, problem.argument
    return probe.alone(key) if key is not None and key in probe.varied else probe


def _passes(trial: Trial, target: str, probe: Probe) -> bool:
    tried = trial.run(target, [probe])
    return bool(tried.cases) and not any(p.cause != "argument-order" for p in tried.problems)
