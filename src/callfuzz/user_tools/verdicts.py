"""The verdict on one tool, for one family and target."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from callfuzz import exact_json
from callfuzz.user_tools.problems import Problem

Verdict: TypeAlias = Literal["safe", "at-risk", "broken", "untried"]
# By the level that `--fail-on` names.
FAILING: dict[str, tuple[Verdict, ...]] = {
    "broken": ("broken",),
    "at-risk": ("broken", "at-risk"),
    "never": (),
}


@dataclass
class Row:
    tool: str
    family: str
    target: str
    cases: int = 0
    # Why the target judged no case, if it said.
    unsupported: str = ""
    # The most harmful one of each argument and cause.
    worst: dict[tuple[str | None, str], Problem] = field(default_factory=dict)

    def add(self, problems: Iterable[Problem]) -> None:
        for problem in problems:
            key = problem.argument, problem.cause
            self.worst[key] = min(self.worst.get(key, problem), problem, key=_precedence)

    @property
    def problems(self) -> list[Problem]:
        """Those that bear on the verdict."""
        return sorted((p for p in self.worst.values() if p.counts), key=Problem.rank)

    @property
    def verdict(self) -> Verdict:
        if problems := self.problems:
            return verdict_of(problems[0])
        return "safe" if self.cases else "untried"


Sighting: TypeAlias = tuple[Row, Problem]


def _precedence(problem: Problem) -> tuple[object, ...]:
    """Drawn values arrive in any order, and the one that is kept must not depend on it."""
    sent = exact_json.dumps(problem.sent) if problem.drawn else ""
    return problem.rank(), len(sent), sent


def verdict_of(problem: Problem) -> Verdict:
    if not problem.counts:
        return "safe"
    return "broken" if problem.everyday else "at-risk"


def sightings(rows: Iterable[Row]) -> Iterator[Sighting]:
    return ((row, problem) for row in rows for problem in row.worst.values())
