"""A comparison in the terminal."""

from pathlib import Path

from rich.console import Console
from rich.text import Text

from callfuzz.finding import Finding
from callfuzz.reports.comparison.verdicts import (
    IN_BRIEF,
    IN_FULL,
    Verdicts,
    gist,
    results,
    source_lines,
)
from callfuzz.reports.evidence import replay
from callfuzz.reports.terminal import places, row, show_case
from callfuzz.runner.record import Record
from callfuzz.visible import safe, shared_ends

_STYLES = {"broken": "bold red", "changed": "bold yellow", "fixed": "bold green"}


def show_comparison(out: Console, record: Record, folder: Path | None) -> None:
    verdicts = Verdicts.of(record)
    for kind, found in verdicts.found.items():
        for number, group in enumerate(found[:IN_BRIEF]):
            badge = Text(f"{kind.upper():<8}", _STYLES[kind])
            out.print(
                Text.assemble(
                    badge, (safe(group.name), "bold"), (f"  {safe(places(group))}", "dim")
                )
            )
            out.print(Text(f"  {safe(gist(group.lead))}"))
            if number < IN_FULL[kind]:
                _show(out, group.lead, replay(group.lead, folder, record.plan.engines))
        if len(found) > IN_BRIEF:
            out.print(f"        … and {len(found) - IN_BRIEF} more, all in --json")
    out.print()
    for line in filter(None, (verdicts.there_before(), *verdicts.scope())):
        out.print(Text(safe(line)))
    if folder:
        out.print(f"Saved in {safe(str(folder))}")
    out.print(Text(verdicts.headline(), "bold red" if record.exit_code() else "bold green"))


def _show(out: Console, finding: Finding, command: str) -> None:
    show_case(out, finding.case)
    shown = dict(results(finding))
    head, tail = shared_ends(shown["base"], shown["yours"])
    for label, text in shown.items():
        line = Text(text)
        if label != "expected":
            line.stylize("bold underline", head, len(text) - tail)
        row(out, label, line)
    for label, text in source_lines(finding):
        row(out, label, text)
    if finding.change == "broken":
        row(out, "replay", command, "cyan")
    out.print()
