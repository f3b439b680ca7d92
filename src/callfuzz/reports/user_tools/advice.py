"""What to do first. Each step rests on calls that were sent that way."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from callfuzz.reports.user_tools.entries import subject_of
from callfuzz.reports.user_tools.table import Counts
from callfuzz.reports.user_tools.values import name, some
from callfuzz.user_tools.survey import Survey
from callfuzz.user_tools.verdicts import Sighting

_MOST_WAYS = 2


def steps(survey: Survey, counts: Counts, breaking: list[Sighting]) -> Iterator[str]:
    """`breaking` has the worst first."""
    best = _best(survey, counts)
    choice = [] if survey.baseline else _best_parsers(survey, counts, best)
    yield from choice
    if cured := [sighting for sighting in breaking if survey.cure(*sighting)]:
        start = f"Use the tools in {survey.fixed_in}" if survey.fixed_in else "Add --fix-to PATH"
        yield f"{start}: a schema with the same meaning cures {_subjects(cured)}."
    left = [sighting for sighting in breaking if not survey.cure(*sighting)]
    if choice:
        left = [(row, problem) for row, problem in left if row.target in best[row.family]]
    for _ in range(_MOST_WAYS):
        ways = Counter(way for sighting in left for way in survey.remedies.of(*sighting))
        for way, _ in ways.most_common(1):
            helped = [sighting for sighting in left if way in survey.remedies.of(*sighting)]
            left = [sighting for sighting in left if way not in survey.remedies.of(*sighting)]
            yield f"For {_subjects(helped)}, {way}. That was tried, and gets through."
    if helpless := [sighting for sighting in left if not survey.remedies.of(*sighting)]:
        yield (
            f"Nothing that was tried cures {_subjects(helpless)}. Try another engine with "
            "--target, or say with --holds that the value below is never sent."
        )


def _subjects(found: list[Sighting]) -> str:
    return some(list(dict.fromkeys(map(subject_of, found))), 3)


def _best(survey: Survey, counts: Counts) -> dict[str, list[str]]:
    """By family, the parsers that break the fewest tools, and then in the fewest ways."""
    ways: Counter[tuple[str, str, bool]] = Counter(
        (row.family, row.target, problem.everyday)
        for row in survey.rows
        for problem in row.problems
    )
    best = {}
    for family, by_target in counts.items():
        scores = {
            t: (count["broken"] + count["untried"], ways[family, t, True], ways[family, t, False])
            for t, count in by_target.items()
            if t not in survey.grammar_targets
        }
        best[family] = [t for t, score in scores.items() if score == min(scores.values())]
    return best


def _best_parsers(survey: Survey, counts: Counts, bests: dict[str, list[str]]) -> list[str]:
    if len(counts) > 1:
        clean: dict[str, list[str]] = defaultdict(list)
        for family, by_target in counts.items():
            for target in bests[family][-1:]:
                if not by_target[target]["broken"] and not by_target[target]["untried"]:
                    clean[target].append(family)
        ways = "; ".join(f"{some(found, 4)} on {name(target)}" for target, found in clean.items())
        return [f"No tool breaks with {ways}. --family narrows this report."] if clean else []
    for family, by_target in counts.items():
        parsers = {t: c["broken"] for t, c in by_target.items() if t not in survey.grammar_targets}
        if (best := bests[family]) and parsers[best[0]] < max(parsers.values()):
            worst = max(parsers, key=parsers.__getitem__)
            return [
                f"Serve {family} with {' or '.join(map(name, best))}: {parsers[best[0]]:,} broken, "
                f"against {parsers[worst]:,} on {name(worst)}."
            ]
    return []
