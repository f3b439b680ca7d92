"""A survey's verdict: what to do, the table, each cause, and what was left out."""

from collections import Counter, defaultdict
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from callfuzz.runner.reports.terminal import row
from callfuzz.runner.survey.modes import MODES
from callfuzz.runner.survey.problems import EFFECTS
from callfuzz.runner.survey.reports.entries import Entry, entries
from callfuzz.runner.survey.reports.values import counted, name, show_values, some, wrapped
from callfuzz.runner.survey.survey import Survey
from callfuzz.runner.survey.verdicts import Verdict, verdict_of
from callfuzz.visible import safe

Counts = dict[str, dict[str, Counter[Verdict]]]

_STYLES = {"safe": "green", "at-risk": "yellow", "broken": "bold red", "untried": "dim"}
_FIRST_STEPS = 3
_MOST_LISTED = 10


def show_survey(out: Console, survey: Survey, folder: Path) -> None:
    counts: Counts = defaultdict(lambda: defaultdict(Counter))
    for found in survey.rows.values():
        counts[found.family][found.target][found.verdict] += 1
    everything = entries(survey.reported(), survey.tools)
    _headline(out, survey, counts, everything)
    _table(out, survey, counts)
    for entry in everything:
        if not entry.problem.about.unsendable:
            _entry(out, survey, entry)
    if unsendable := [entry for entry in everything if entry.problem.about.unsendable]:
        out.print(Text("Values that cannot be sent, though no parser is to blame\n", "bold"))
        for entry in unsendable:
            _entry(out, survey, entry)
    _fixed(out, survey)
    _left_out(out, survey)
    _totals(out, survey, folder)


def _headline(out: Console, survey: Survey, counts: Counts, everything: list[Entry]) -> None:
    broken = {row.tool for row in survey.rows.values() if row.verdict == "broken"}
    tools = counted(len(survey.tools), "tool")
    where = " on at least one target" if sum(map(len, counts.values())) > 1 else ""
    headline = f"Everyday values break {len(broken):,} of {tools}{where}."
    out.print(Text(headline, "bold red" if broken else "bold green"))
    if changes := survey.changes:
        new, fixed = counted(len(changes.new), "new problem"), len(changes.fixed)
        line = f"Since the baseline: {new}, {fixed:,} fixed, {changes.unchanged:,} unchanged."
        out.print(Text(line, "bold"))
    steps = [] if changes else _best_parsers(survey, counts)
    steps += _schema_changes(survey, counts, everything)
    for number, step in enumerate(steps[:_FIRST_STEPS], 1):
        wrapped(out, step, lead=f"  {number}. ")


def _best(survey: Survey, by_target: dict[str, Counter[Verdict]]) -> list[str]:
    """The parsers that break the fewest tools, and then put the fewest at risk."""
    scores = {
        target: (count["broken"] + count["untried"], count["at-risk"])
        for target, count in by_target.items()
        if target not in survey.grammar_targets
    }
    return [target for target, score in scores.items() if score == min(scores.values())]


def _best_parsers(survey: Survey, counts: Counts) -> list[str]:
    if len(counts) > 1:
        clean: dict[str, list[str]] = defaultdict(list)
        for family, by_target in counts.items():
            for target in _best(survey, by_target)[-1:]:
                if not by_target[target]["broken"] and not by_target[target]["untried"]:
                    clean[target].append(family)
        ways = "; ".join(f"{some(found, 4)} on {name(target)}" for target, found in clean.items())
        return [f"No tool breaks with {ways}. --family narrows this report."] if clean else []
    for family, by_target in counts.items():
        parsers = {t: c["broken"] for t, c in by_target.items() if t not in survey.grammar_targets}
        if (best := _best(survey, by_target)) and parsers[best[0]] < max(parsers.values()):
            worst = max(parsers, key=parsers.__getitem__)
            return [
                f"Serve {family} with {' or '.join(map(name, best))}: {parsers[best[0]]:,} broken, "
                f"against {parsers[worst]:,} on {name(worst)}."
            ]
    return []


def _schema_changes(survey: Survey, counts: Counts, everything: list[Entry]) -> list[str]:
    """For what breaks tools even on a family's best parser, or else on any target."""
    best = {(family, t) for family, found in counts.items() for t in _best(survey, found)}
    breaking = [s for entry in everything for s in entry.sightings if s[1].everyday]
    left = [s for s in breaking if (s[0].family, s[0].target) in best or survey.changes]
    steps = []
    for entry in entries(left or ([] if best else breaking), survey.tools):
        problem, remedy = entry.problem, survey.remedies.of(entry.row, entry.problem)
        tools = counted(len(entry.tools()), "tool")
        steps.append(f"For {problem.cause} in {tools}, such as {_subject(entry)}: {remedy}.")
    return steps


def _table(out: Console, survey: Survey, counts: Counts) -> None:
    targets = list(dict.fromkeys(target for found in counts.values() for target in found))
    targets.sort(key=lambda target: (target in survey.grammar_targets, target))
    # With few families the table is turned, so that it fits a narrow terminal.
    turned = len(counts) < min(len(targets), 4)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for header in (
        "safe / at risk / broken" if turned else "family",
        *(counts if turned else targets),
    ):
        table.add_column(Text(name(header)), overflow="fold")
    for first in targets if turned else counts:
        cells = (
            [counts[f].get(first) for f in counts] if turned else map(counts[first].get, targets)
        )
        table.add_row(Text(name(first)), *(_cell(count, spaced=turned) for count in cells))
    out.print()
    out.print(table, soft_wrap=False)
    legend = "" if turned else "Tools safe/at risk/broken. "
    legend += "Broken: an everyday value does not get through. At risk: a hostile one."
    wrapped(out, legend, style="dim")
    wrapped(out, f"Mode {survey.mode}: {MODES[survey.mode]}.", style="dim")
    out.print()


def _cell(count: Counter[Verdict] | None, *, spaced: bool) -> Text:
    if not count:
        return Text("-", "dim")
    verdicts: tuple[Verdict, ...] = ("safe", "at-risk", "broken")
    numbers = [Text(str(count[v]), _STYLES[v] if count[v] else "dim") for v in verdicts]
    untried = Text(f" ({count['untried']} untried)" if count["untried"] else "", "dim")
    return Text(" / " if spaced else "/").join(numbers) + untried


def _subject(entry: Entry) -> str:
    argument = entry.problem.argument
    return name(entry.row.tool) + ("" if argument is None else f"({name(argument)})")


def _entry(out: Console, survey: Survey, entry: Entry) -> None:
    problem, verdict = entry.problem, verdict_of(entry.problem)
    tools = entry.tools(everyday=problem.everyday)
    label = "NOTE" if verdict == "safe" else verdict.replace("-", " ").upper()
    at_risk = len(entry.tools()) - len(tools) if not problem.about.unsendable else 0
    count = counted(len(tools), "tool") + (f", and {at_risk:,} more at risk" if at_risk else "")
    badge = Text(f"{label:<8}", "dim" if verdict == "safe" else _STYLES[verdict])
    out.print(Text.assemble(badge, (problem.cause, "bold"), f"  {count}"))
    out.print(Text(f"  {problem.about.summary[0].upper()}{problem.about.summary[1:]}."))
    marked = ", marked destructive" if survey.tools[entry.row.tool].destructive else ""
    row(out, "example", f"{_subject(entry)}{marked}; {EFFECTS[problem.effect]}")
    show_values(out, problem)
    places = entry.places()
    if len(places) > 3:
        row(out, "on", f"{some(list(places), 5)}; the example on {entry.row.family}")
    else:
        row(out, "on", "; ".join(f"{f}: {some(found, 8)}" for f, found in places.items()))
    row(out, "remedy", str(survey.remedies.of(entry.row, problem)), "cyan")
    if len(tools) > 1:
        tools.sort(key=lambda tool: not survey.tools[tool].destructive)
        row(out, "tools", some(tools, 4))
    out.print()


def _fixed(out: Console, survey: Survey) -> None:
    grouped = defaultdict(list)
    for key in survey.changes.fixed if survey.changes else ():
        grouped[key.cause, key.family, key.target].append(key.tool)
    for (cause, family, target), tools in grouped.items():
        where = f"{name(cause)} on {family}/{name(target)}: {some(sorted(set(tools)), 4)}"
        out.print(Text.assemble(("FIXED   ", "green"), where))


def _left_out(out: Console, survey: Survey) -> None:
    lines = [
        f"{name(tool)}{'' if skip.argument is None else f'({name(skip.argument)})'}: {skip.reason}"
        for tool, skips in survey.skipped.items()
        for skip in skips
    ]
    declined = Counter(
        f"{found.family}/{found.target}: {found.unsupported}"
        for found in survey.rows.values()
        if found.verdict == "untried" and found.unsupported
    )
    lines += [f"{counted(count, 'tool')} on {why}" for why, count in declined.items()]
    if lines := [*lines, *survey.notes]:
        out.print(Text("Not tried", "bold"))
        for line in lines[:_MOST_LISTED]:
            out.print(Text(f"  {name(line, 200)}"))
        if len(lines) > _MOST_LISTED:
            out.print(Text(f"  … and {len(lines) - _MOST_LISTED:,} more, all in --json"))
        out.print()


def _totals(out: Console, survey: Survey, folder: Path) -> None:
    record, arguments = survey.record, survey.argument_counts()
    for own in record.own_faults:
        out.print(Text("A fault in callfuzz itself; run.state has more:", "bold red"))
        row(out, "", str(own["problem"]).strip().splitlines()[-1])
    engines = ", ".join(f"{engine} {version}" for engine, version in record.engines.items())
    out.print(
        f"Tried {arguments['tried']:,} of {counted(arguments['total'], 'argument')}: "
        f"{record.tally.cases:,} cases in {record.seconds:.0f} s, seed {record.plan.seed}, "
        f"on {safe(engines)}"
    )
    if record.findings:
        new = sum(finding.is_new() for finding in record.findings)
        findings = counted(len(record.findings), "finding")
        out.print(f"For the engines' maintainers: {findings} ({new} new) in {safe(str(folder))}")
