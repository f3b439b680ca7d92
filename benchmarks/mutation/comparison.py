"""After how many CPU seconds `run --against pinned` sees each mutant.

Until its first difference, a run draws the same cases for all mutants that give it the same focus.
So they share one run, with all of them on. At a difference the clock stops, each mutant that the
case reaches is tried alone, and those that are found are turned off.
"""

import gc
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from benchmarks.mutation.mutants import Mutant
from benchmarks.mutation.switchboard import Switchboard
from callfuzz.case import Case
from callfuzz.comparing.base import focus_of
from callfuzz.comparing.differences import Difference, identical
from callfuzz.comparing.pipeline import ComparingPipeline
from callfuzz.comparing.schedule import ComparisonSchedule
from callfuzz.comparing.sides import Sides
from callfuzz.dynamo_tools.literals import literals_by_family
from callfuzz.formats import FAMILIES
from callfuzz.reports.progress import say
from callfuzz.result import Failure, Outcome, same_outcome
from callfuzz.runner.events import Event, OwnFault
from callfuzz.runner.plan import Comparison, Plan
from callfuzz.runner.units import Job, UnitRunner
from callfuzz.targets.dynamo.engine import DYNAMO_PARSERS
from callfuzz.targets.dynamo.selection import pinned
from callfuzz.targets.engines import Engines, prepare
from callfuzz.triage.judge import Judge

SHORT, BUDGET = 10.0, 60.0
# A mutant that is only ever CHANGED is turned off after so many differences.
_MOST_DIFFERENCES = 20
# A run waits this long before it believes in a hang.
_SECONDS_FOR_A_HANG = 7.0


@dataclass
class Kills:
    """By mutant, the CPU seconds until the first such verdict."""

    any: dict[str, float] = field(default_factory=dict)
    broken: dict[str, float] = field(default_factory=dict)
    # The mutants whose code some case ran.
    reached: set[str] = field(default_factory=set)


def by_focus(mutants: Sequence[Mutant]) -> list[list[Mutant]]:
    with Engines(prepare()) as engines:
        groups, targets = defaultdict(list), _targets(engines)
    for mutant in mutants:
        groups[repr(focus_of([mutant.hunk], targets))].append(mutant)
    return list(groups.values())


def _targets(engines: Engines) -> dict[str, list[str]]:
    names = [name for name in engines.selected if name.startswith(("v1-", "v2-"))]
    return {family: found for family in FAMILIES if (found := engines.serving(family, names))}


def shared_run(
    crates: Path, planted: Sequence[str], group: Sequence[Mutant], awaited: set[str], seed: int
) -> Kills:
    """After its first seconds it goes on only until the `awaited` mutants are killed.

    It needs a new process, since the clock counts that process's start.
    """
    board = Switchboard(planted)
    with board.engines(crates, base=prepare()) as engines:
        targets = _targets(engines)
        comparison = Comparison(focus=focus_of([group[0].hunk], targets))
        plan = Plan(seed, BUDGET, against=("pinned",), comparison=comparison)
        literals = literals_by_family([pinned()], say)
        hunt = _Hunt(engines, board, {mutant.id for mutant in group}, awaited)
        job = Job(plan, engines.setup, (), partial(_Pipeline, hunt))
        runner = UnitRunner(job, engines, _raise_own_fault)
        gc.freeze()  # As a run's worker does.
        gc.set_threshold(50_000)
        # A run starts Python and the engines twice: for itself, and for its worker.
        hunt.set_clock(2 * hunt.clock())
        for stage in ComparisonSchedule(plan, targets, (), literals).stages():
            while not hunt.is_over() and (unit := next(stage.units, None)):
                runner.run(unit, 10 * BUDGET)
        hunt.kills.reached |= board.asked() & hunt.living
    return hunt.kills


def _raise_own_fault(event: Event) -> None:
    if isinstance(event, OwnFault):
        raise SystemError(event.problem)


class _Hunt:
    def __init__(
        self, engines: Engines, board: Switchboard, ids: set[str], awaited: set[str]
    ) -> None:
        self._engines, self._board, self.living, self._awaited = engines, board, ids, awaited
        self._differences: Counter[str] = Counter()
        self.kills, self._offset = Kills(), 0.0
        board.turn_on(self.living)

    def clock(self) -> float:
        """The head counts as costing what the base does, since some mutant in it may hang."""
        _head, xgrammar, base = self._engines.workers
        return time.process_time() + xgrammar.cpu_seconds() + 2 * base.cpu_seconds() + self._offset

    def set_clock(self, seconds: float) -> None:
        self._offset += seconds - self.clock()

    def is_over(self) -> bool:
        is_waiting = any(name not in self.kills.any for name in self.living & self._awaited)
        return not self.living or self.clock() > (BUDGET if is_waiting else SHORT)

    def blame(self, found: Difference, target: str, loose: bool, base: Judge, now: float) -> None:
        def ask() -> Outcome:
            return Judge(self._engines).outcome(found.case, target)

        self.kills.reached |= self._board.asked() & self.living
        self._board.turn_on(())
        if same_outcome(ask(), found.base):
            asked = self._board.asked() & self.living
            for name in self._board.culprits(asked, lambda: not identical(ask(), found.base)):
                if alone := Sides(Judge(self._engines), base).difference(found.case, target, loose):
                    self._note(name, alone, now)
        self._board.turn_on(self.living)

    def _note(self, name: str, alone: Difference, now: float) -> None:
        head = alone.head
        hangs = isinstance(head, Failure) and (head.kind == "timeout" or "allocation" in head.error)
        now += _SECONDS_FOR_A_HANG * hangs
        self._differences[name] += 1
        if alone.change != "fixed":
            self.kills.any.setdefault(name, round(now, 2))
        if alone.change == "broken" and (hangs or not alone.is_mixed):
            self.kills.broken[name] = round(now, 2)
        if name in self.kills.broken or self._differences[name] >= _MOST_DIFFERENCES:
            self.living.remove(name)


class _Pipeline(ComparingPipeline):
    def __init__(self, hunt: _Hunt, *arguments: object) -> None:
        super().__init__(*arguments)
        self._hunt, self._began = hunt, 0.0

    def out_of_time(self) -> bool:
        return self._hunt.is_over()

    def compare(self, case: Case, targets: Iterable[str], *, mangled: bool = False) -> None:
        self._began = self._hunt.clock()
        super().compare(case, targets, mangled=mangled)

    def _explain_difference(self, found: Difference, target: str, loose: bool) -> None:
        if target in DYNAMO_PARSERS:
            self._hunt.blame(found, target, loose, self._sides.base, self._began)
        self._hunt.set_clock(self._began)

    def _undamaged(self, found: Difference, target: str) -> Difference:
        return found
