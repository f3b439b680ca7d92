"""Which mutants the baseline kills, with the calls that it draws in ten CPU seconds."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from pathlib import Path

from benchmarks.baseline import case_of, complaint
from benchmarks.mutation.comparison import SHORT
from benchmarks.mutation.mutants import Mutant, sample
from benchmarks.mutation.switchboard import Switchboard
from benchmarks.streams import baseline_stream
from callfuzz.case import Case
from callfuzz.formats import FAMILIES
from callfuzz.targets.dynamo.engine import DYNAMO_PARSERS
from callfuzz.targets.target import Target

_BATCH = 16


def killed_by_baseline(crates: Path, mutants: Sequence[Mutant]) -> dict[str, float]:
    """By mutant, the CPU seconds until a complaint. Every family gets all the calls."""
    board, living = Switchboard([mutant.id for mutant in sample()]), {m.id for m in mutants}
    attempts, killed = baseline_stream(1, SHORT), {}
    with board.engines(crates) as engines:
        board.turn_on(living)
        for start, family in product(range(0, len(attempts), _BATCH), FAMILIES):
            batch = attempts[start : start + _BATCH]
            cases = [case_of(family, a.case.tools[0].parameters, a.value) for a in batch]
            for target in map(engines.targets.get, engines.serving(family, DYNAMO_PARSERS)):
                for attempt, case, outcome in zip(batch, cases, target.run(cases), strict=True):
                    if complaint(attempt.value, outcome):
                        ask = partial(_complaint, target, case, attempt.value)
                        seconds = round(attempt.cpu_seconds, 2)
                        killed |= dict.fromkeys(_behind(ask, board, living), seconds)
                        board.turn_on(living := living - killed.keys())
    return killed


def _behind(ask: Callable[[], str | None], board: Switchboard, living: set[str]) -> list[str]:
    """Those that alone bring a complaint which the pinned crates do not."""
    board.turn_on(())
    usual = None, ask()
    suspects = board.culprits(board.asked() & living, lambda: ask() not in usual)
    return [name for name in suspects if ask() not in usual]


def _complaint(target: Target, case: Case, value: dict[str, object]) -> str | None:
    return complaint(value, target.run([case])[0])
