"""A run on tools in a terminal: what to do, and then the evidence for it."""

from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from callfuzz.reports.terminal import Styled, row, show_line
from callfuzz.reports.user_tools.entries import Entry
from callfuzz.reports.user_tools.overview import (
    OF_A_SCHEMA,
    OF_THE_DEPLOYMENT,
    VERDICTS,
    WORST_FIRST,
    ToolsOverview,
)
from callfuzz.reports.user_tools.table import STYLES, show_table
from callfuzz.reports.user_tools.values import name, show_values, some, wrapped
from callfuzz.reports.words import counted
from callfuzz.visible import safe

_MOST_LISTED = 10


def show_survey(out: Console, overview: ToolsOverview) -> None:
    show_line(out, (overview.headline(), "bold red" if overview.counts["broken"] else "bold green"))
    if since := overview.since_the_baseline():
        show_line(out, (since, "bold"))
    for number, step in enumerate(overview.steps, 1):
        wrapped(out, step, lead=f"  {number}. ")
    out.print()
    _verdicts(out, overview)
    _of_the_deployment(out, overview)
    _of_each_schema(out, overview)
    if overview.survey.fixed_in:
        _edits(out, overview)
    _listed(out, "Fixed since the baseline", [Text(f"  {name(s, 200)}") for s in overview.fixed()])
    _listed(out, "Not tried", [Text(f"  {name(line, 200)}") for line in overview.not_tried()])
    _totals(out, overview)


def _verdicts(out: Console, overview: ToolsOverview) -> None:
    counts = overview.by_place
    if sum(map(len, counts.values())) > 1:
        show_table(out, overview.survey, counts)
    else:
        for verdict in filter(overview.counts.get, WORST_FIRST):
            labels = [tool.label for tool in overview.tools if tool.verdict == verdict]
            title = f"{verdict.replace('-', ' '):<8}{len(labels):>4,}  "
            show_line(out, (title, STYLES[verdict]), some(labels, 4))
    wrapped(out, VERDICTS, style="dim")
    for line in overview.assumptions():
        wrapped(out, line)
    out.print()


def _of_the_deployment(out: Console, overview: ToolsOverview) -> None:
    if overview.shared:
        show_line(out, (OF_THE_DEPLOYMENT, "bold"))
    for entry in overview.shared:
        if overview.matters(entry):
            _in_full(out, overview, entry, f"matters in {some(entry.subjects(), 4)}")
        else:
            _in_one_line(out, entry)
    if overview.shared and not overview.matters(overview.shared[-1]):
        out.print()


def _of_each_schema(out: Console, overview: ToolsOverview) -> None:
    """Each cause has one example. The other tools that have it get a line each."""
    in_full = [entry for entry in overview.own if overview.matters(entry)]
    if overview.own:
        show_line(out, (OF_A_SCHEMA, "bold"))
    for entry in in_full:
        _in_full(out, overview, entry, name(entry.subjects()[0]))
    shown = {(entry.subjects()[0], entry.problem.cause) for entry in in_full}
    lines = []
    for tool in overview.tools:
        for entry in filter(overview.matters, tool.own):
            if left := [s for s in entry.subjects() if (s, entry.problem.cause) not in shown]:
                cure = "  --fix-to cures it" if overview.is_cured(entry) else ""
                where = f"{entry.problem.cause}  {some(left, 2)}"
                lines.append(Text.assemble(_badge(entry), where, (cure, "cyan")))
    _listed(out, "", lines)
    if rest := [entry for entry in overview.own if not overview.matters(entry)]:
        for entry in rest:
            _in_one_line(out, entry)
        out.print()


def _badge(entry: Entry) -> Styled:
    if entry.verdict == "safe":
        return "NOTE    ", "dim"
    return f"{entry.verdict.replace('-', ' ').upper():<8}", STYLES[entry.verdict]


def _in_full(out: Console, overview: ToolsOverview, entry: Entry, where: str) -> None:
    show_line(out, _badge(entry), (entry.problem.cause, "bold"), f"  {where}")
    show_line(out, f"  {entry.summary}")
    for label, text in overview.details(entry):
        row(out, label, text, "cyan" if label == "remedy" else "")
        if label == "example":
            show_values(out, entry.problem)
    out.print()


def _in_one_line(out: Console, entry: Entry) -> None:
    about = f"  {entry.problem.about.summary} ({counted(len(entry.tools()), 'tool')})"
    show_line(out, _badge(entry), entry.problem.cause, (about, "dim"))


def _edits(out: Console, overview: ToolsOverview) -> None:
    edited = [tool for tool in overview.tools if tool.edits]
    lines = [
        Text.assemble(
            f"  {name(tool.label)}: {name(edit.place)}",
            (f"\n  - {name(edit.old, 300)}" if edit.old else "", "red"),
            (f"\n  + {name(edit.new, 300)}" if edit.new else "", "green"),
        )
        for tool in edited
        for edit in tool.edits
    ]
    title = f"Changed {counted(len(edited), 'tool')} in {safe(overview.survey.fixed_in or '')}"
    _listed(out, title, lines or [Text("  No change to a schema helps, so it is a plain copy.")])


def _listed(out: Console, title: str, lines: Sequence[Text]) -> None:
    if lines and title:
        show_line(out, (title, "bold"))
    for line in lines[:_MOST_LISTED]:
        out.print(line)
    if len(lines) > _MOST_LISTED:
        show_line(out, f"  … and {len(lines) - _MOST_LISTED:,} more, in report.html and --json")
    if lines:
        out.print()


def _totals(out: Console, overview: ToolsOverview) -> None:
    record, folder = overview.record, overview.folder
    for own in record.own_faults:
        show_line(out, ("A fault in callfuzz itself:", "bold red"))
        row(out, "", str(own["problem"]).strip().splitlines()[-1])
    show_line(out, overview.effort())
    show_line(out, overview.result() + (f" See {folder / 'report.html'}" if folder else ""))
    if record.findings:
        new = sum(finding.is_new() for finding in record.findings)
        findings = counted(len(record.findings), "finding")
        where = f" in {folder}" if folder else ""
        show_line(out, f"For the engines' maintainers: {findings} ({new} new){where}")
