"""A survey's verdict: what to do, the table, each cause, and what was left out."""

from collections import Counter, defaultdict
from pathlib import Path

from rich.console import Console
from rich.text import Text

from callfuzz.reports.terminal import row
from callfuzz.reports.user_tools.advice import show_advice
from callfuzz.reports.user_tools.entries import Entry, entries
from callfuzz.reports.user_tools.table import STYLES, count_verdicts, show_table
from callfuzz.reports.user_tools.values import counted, name, show_values, some
from callfuzz.user_tools.problems import EFFECTS
from callfuzz.user_tools.survey import Survey
from callfuzz.user_tools.verdicts import verdict_of
from callfuzz.visible import safe

_MOST_LISTED = 10


def show_survey(out: Console, survey: Survey, folder: Path) -> None:
    counts = count_verdicts(survey)
    everything = entries(survey.reported(), survey.tools)
    show_advice(out, survey, counts, everything)
    show_table(out, survey, counts)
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


def _entry(out: Console, survey: Survey, entry: Entry) -> None:
    problem, verdict = entry.problem, verdict_of(entry.problem)
    tools = entry.tools(everyday=problem.everyday)
    label = "NOTE" if verdict == "safe" else verdict.replace("-", " ").upper()
    at_risk = len(entry.tools()) - len(tools) if not problem.about.unsendable else 0
    count = counted(len(tools), "tool") + (f", and {at_risk:,} more at risk" if at_risk else "")
    badge = Text(f"{label:<8}", "dim" if verdict == "safe" else STYLES[verdict])
    out.print(Text.assemble(badge, (problem.cause, "bold"), f"  {count}"))
    out.print(Text(f"  {problem.about.summary[0].upper()}{problem.about.summary[1:]}."))
    marked = ", marked destructive" if survey.tools[entry.row.tool].destructive else ""
    row(out, "example", f"{entry.subject}{marked}; {EFFECTS[problem.effect]}")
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
        for found in survey.rows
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
