"""`callfuzz export`."""

from pathlib import Path

import click

from callfuzz import files
from callfuzz.cli import options as shared
from callfuzz.corpus.entry import Entry
from callfuzz.errors import UsageError, located
from callfuzz.finding import Finding
from callfuzz.reports.bug_report import bug_report
from callfuzz.reports.engine_script import engine_script
from callfuzz.reports.progress import say
from callfuzz.reports.rust_test import rust_test
from callfuzz.runner.regression.loading import read_findings_or_entry
from callfuzz.runner.regression.pinned import open_pins, pinned_finding
from callfuzz.visible import safe

_WRITERS = {"markdown": bug_report, "rust": rust_test, "python": engine_script}
_SUFFIXES = {".rs": "rust", ".py": "python"}


@click.command()
@click.argument("finding", type=shared.PATH)
@click.option(
    "--format",
    "format_",
    type=click.Choice(list(_WRITERS), case_sensitive=False),
    help="A bug report, a test of a Dynamo parser, or a script for another engine.  "
    "[default: as --out's suffix says, or markdown]",
)
@click.option("--out", type=shared.PATH, metavar="FILE", help="[default: standard output]")
@click.option(
    "--pin",
    type=click.IntRange(min=1),
    metavar="N",
    help="Which of a corpus file's open pins to write.  [default: 1]",
)
def export(finding: Path, format_: str | None, out: Path | None, pin: int | None) -> int:
    """Write a finding for a maintainer who does not have callfuzz.

    FINDING is one of a run's JSON files, a corpus file, or - for standard input.
    """
    found = _chosen(finding, pin)
    if out and out.is_file() and finding.is_file() and out.samefile(finding):
        raise UsageError(f"--out {out} is the file that is being exported; choose another")
    text = _WRITERS[format_ or _SUFFIXES.get(out.suffix if out else "", "markdown")](found)
    if out and str(out) != "-":
        files.write_text(out, text)
    else:
        click.echo(text.encode(), nl=False)
    return 0


def _chosen(path: Path, pin: int | None) -> Finding:
    source = read_findings_or_entry(path)
    if isinstance(source, Entry):
        with located(files.label(path)):
            return _of_entry(source, pin)
    if pin:
        raise UsageError(f"--pin is for a corpus file, and {files.label(path)} is none")
    if len(source) != 1:
        raise UsageError(
            f"{files.label(path)} holds {len(source)} findings; give one finding's file"
        )
    return source[0]


def _of_entry(entry: Entry, pin: int | None) -> Finding:
    pins = open_pins(entry)
    if (pin or 1) > len(pins):
        raise UsageError(f"has {len(pins)} open pins, so there is no pin {pin or 1}")
    if pin is None and len(pins) > 1:
        listed = (f"{n} {saved.case.family}/{t}" for n, (saved, t) in enumerate(pins, 1))
        say(f"Writing pin 1. --pin chooses among: {safe(', '.join(listed))}")
    return pinned_finding(entry, *pins[(pin or 1) - 1])
