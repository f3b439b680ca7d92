"""One entry for each cause, however many tools, families and targets have it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from callfuzz import exact_json
from callfuzz.reports.user_tools.values import sentence, some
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
        return sentence(self.problem.about.summary)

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
        places: dict[str, set[str]] = defaultdict(set)
        for row, _ in self.like_the_example():
            places[row.family].add(row.target)
        if len(places) > _MOST_FAMILIES:
            return f"{some(list(places), 5)}; the example on {self.row.family}"
        return "; ".join(f"{f}: {some(sorted(targets), 8)}" for f, targets in places.items())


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
        is_nested = isinstance(problem.sent, dict | list)
        return (
            harm(sighting),
            problem.drawn,
            problem.sent in ([], {}),
            is_nested,
            _size(problem) // 100,
        )

    grouped: dict[str, list[Sighting]] = defaultdict(list)
    for sighting in sightings:
        grouped[sighting[1].cause].append(sighting)
    found = [Entry(sorted(group, key=telling)) for group in grouped.values()]
    return sorted(found, key=lambda e: (harm(e.sightings[0]), -len(e.tools())))


def _size(problem: Problem) -> int:
    return len(exact_json.dumps(problem.sent))
