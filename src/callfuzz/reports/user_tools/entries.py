"""One entry for each cause, however many tools, families and targets have it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from callfuzz import exact_json
from callfuzz.reports.grouping import grouped
from callfuzz.reports.user_tools.values import some
from callfuzz.user_tools.problems import Problem
from callfuzz.user_tools.reading.own_tool import OwnTool
from callfuzz.user_tools.verdicts import Row, Sighting, Verdict, verdict_of

_MOST_FAMILIES = 3


@dataclass(frozen=True)
class Entry:
    # The one to show comes first.
    sightings: list[Sighting]

    @property
    def row(self) -> Row:
        return self.sightings[0][0]

    @property
    def problem(self) -> Problem:
        return self.sightings[0][1]

    @property
    def verdict(self) -> Verdict:
        return verdict_of(self.problem)

    @property
    def summary(self) -> str:
        words = self.problem.about.summary
        return f"{words[0].upper()}{words[1:]}."

    def tools(self) -> list[str]:
        return list(dict.fromkeys(row.tool for row, _ in self.like_the_example()))

    def subjects(self) -> list[str]:
        """The arguments in which it matters, if there are any, or else all that have it."""
        return list(dict.fromkeys(map(subject_of, self.like_the_example())))

    def arguments(self) -> list[str]:
        keys = (problem.argument for _, problem in self.like_the_example())
        return list(dict.fromkeys("the call" if key is None else key for key in keys))

    def like_the_example(self) -> list[Sighting]:
        """Those that only a hostile value troubles do not hide the rest."""
        return [found for found in self.sightings if found[1].everyday == self.problem.everyday]

    def places(self) -> str:
        places = grouped((row.family, row.target) for row, _ in self.like_the_example())
        if len(places) > _MOST_FAMILIES:
            return f"{some(list(places), 5)}; the example on {self.row.family}"
        return "; ".join(f"{f}: {some(sorted({*targets}), 8)}" for f, targets in places.items())


def subject_of(sighting: Sighting) -> str:
    row, problem = sighting
    return row.tool + ("" if problem.argument is None else f"({problem.argument})")


def entries(sightings: Iterable[Sighting], tools: Mapping[str, OwnTool]) -> list[Entry]:
    """Everyday before hostile, silent before caught, then destructive tools, then the count."""

    def harm(sighting: Sighting) -> tuple[bool, bool, int, bool]:
        row, problem = sighting
        return not problem.counts, *problem.rank()[:2], not tools[row.tool].destructive

    def telling(sighting: Sighting) -> tuple[object, ...]:
        problem = sighting[1]
        is_empty, is_nested = problem.sent in ([], {}), isinstance(problem.sent, dict | list)
        size = len(exact_json.dumps(problem.sent))
        return harm(sighting), problem.drawn, is_empty, is_nested, size // 100

    by_cause = grouped((problem.cause, (row, problem)) for row, problem in sightings)
    found = [Entry(sorted(group, key=telling)) for group in by_cause.values()]
    return sorted(found, key=lambda e: (harm(e.sightings[0]), -len(e.tools())))
