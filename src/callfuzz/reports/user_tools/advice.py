"""The first lines of a survey's report: how bad it is, and what to do first."""

from collections import Counter, defaultdict

from rich.console import Console
from rich.text import Text

from callfuzz.reports.user_tools.entries import Entry, entries
from callfuzz.reports.user_tools.table import Counts
from callfuzz.reports.user_tools.values import counted, name, some, wrapped
from callfuzz.user_tools.survey import Survey

_FIRST_STEPS = 3


def show_advice(out: Console, survey: Survey, counts: Counts, everything: list[Entry]) -> None:
    broken = {row.tool for row in survey.rows if row.verdict == "broken"}
    tools = counted(len(survey.tools), "tool")
    where = " on at least one target" if sum(map(len, counts.values())) > 1 else ""
    headline = f"Everyday values break {len(broken):,} of {tools}{where}."
    judged = {row.tool for row in survey.rows if row.verdict != "untried"}
    if untried := len(survey.tools) - len(judged):
        headline += f" {counted(untried, 'tool')} could not be tried."
    out.print(Text(headline, "bold red" if broken else "bold green"))
    if changes := survey.changes:
        new, fixed = counted(len(changes.new), "new problem"), len(changes.fixed)
        line = f"Since the baseline: {new}, {fixed:,} fixed, {changes.unchanged:,} unchanged."
        out.print(Text(line, "bold"))
    steps = [] if changes else _best_parsers(survey, counts)
    steps += _schema_changes(survey, counts, everything)
    for number, step in enumerate(steps[:_FIRST_STEPS], 1):
        wrapped(out, step, lead=f"  {number}. ")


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


def _best_parsers(survey: Survey, counts: Counts) -> list[str]:
    bests = _best(survey, counts)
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


def _schema_changes(survey: Survey, counts: Counts, everything: list[Entry]) -> list[str]:
    """For what breaks tools even on a family's best parser, or else on any target."""
    best = {(family, t) for family, found in _best(survey, counts).items() for t in found}
    breaking = [s for entry in everything for s in entry.sightings if s[1].everyday]
    left = [s for s in breaking if (s[0].family, s[0].target) in best or survey.baseline]
    steps = []
    for entry in entries(left or ([] if best else breaking), survey.tools):
        problem, remedy = entry.problem, survey.remedies.of(entry.row, entry.problem)
        tools = counted(len(entry.tools()), "tool")
        example = entry.subject + (f" on {entry.row.family}" if len(counts) > 1 else "")
        steps.append(f"For {problem.cause} in {tools}, such as {example}: {remedy}.")
    return steps
