"""One entry for each cause, however many tools, families and targets have it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from callfuzz import exact_json
from callfuzz.reports.user_tools.values import name
from callfuzz.user_tools.probes.samples import is_for_writing
from callfuzz.user_tools.problems import Problem
from callfuzz.user_tools.reading.own_tool import OwnTool
from callfuzz.user_tools.verdicts import Row, Sighting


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
    def subject(self) -> str:
        argument = self.problem.argument
        return name(self.row.tool) + ("" if argument is None else f"({name(argument)})")

    def tools(self, *, everyday: bool = False) -> list[str]:
        found = (row.tool for row, problem in self.sightings if problem.everyday or not everyday)
        return list(dict.fromkeys(found))

    def places(self) -> dict[str, list[str]]:
        """Targets, by family. Those that only a hostile value troubles do not hide the rest."""
        places: dict[str, set[str]] = defaultdict(set)
        for row, problem in self.sightings:
            if problem.everyday == self.problem.everyday:
                places[row.family].add(row.target)
        return {family: sorted(targets) for family, targets in places.items()}


def entries(sightings: Iterable[Sighting], tools: Mapping[str, OwnTool]) -> list[Entry]:
    """Everyday before hostile, silent before caught, then destructive tools, then the count."""

    def harm(sighting: Sighting) -> tuple[bool, int, bool]:
        row, problem = sighting
        return *problem.rank()[:2], not tools[row.tool].destructive

    def telling(sighting: Sighting) -> tuple[object, ...]:
        problem = sighting[1]
        is_text = is_for_writing(problem.argument or "")
        is_nested = isinstance(problem.sent, dict | list)
        return (
            harm(sighting),
            problem.drawn,
            problem.sent in ([], {}),
            not is_text,
            is_nested,
            _size(problem) // 100,
        )

    grouped: dict[str, list[Sighting]] = defaultdict(list)
    for sighting in sightings:
        grouped[sighting[1].cause].append(sighting)
    found = [Entry(sorted(group, key=telling)) for group in grouped.values()]
    return sorted(found, key=lambda e: (harm(e.sightings[0]), -len(e.tools(everyday=True))))


def _size(problem: Problem) -> int:
    return len(exact_json.dumps(problem.sent))
