"""`callfuzz export`."""

from pathlib import Path

import click

from callfuzz import files
from callfuzz.errors import UsageError
from callfuzz.runner.cli import options as shared
from callfuzz.runner.regression.loading import read_findings
from callfuzz.runner.reports.bug_report import bug_report
from callfuzz.runner.reports.peer_script import peer_script
from callfuzz.runner.reports.rust_test import rust_test

_WRITERS = {"markdown": bug_report, "rust": rust_test, "python": peer_script}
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
def export(finding: Path, format_: str | None, out: Path | None) -> int:
    """Write a finding for a maintainer who does not have callfuzz.

    FINDING is one of a run's JSON files, or - for standard input.
    """
    found = read_findings([finding])
    if len(found) != 1:
        raise UsageError(
            f"{files.label(finding)} holds {len(found)} findings; give one finding's file"
        )
    text = _WRITERS[format_ or _SUFFIXES.get(out.suffix if out else "", "markdown")](found[0])
    if out and str(out) != "-":
        files.write_text(out, text)
    else:
        click.echo(text.encode(), nl=False)
    return 0
