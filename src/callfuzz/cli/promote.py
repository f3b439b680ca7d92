"""`callfuzz promote`."""

from pathlib import Path

import click

from callfuzz.cli import options as shared
from callfuzz.corpus.store import DEFAULT_USER_CORPUS
from callfuzz.runner.regression import promoting
from callfuzz.runner.regression.loading import read_findings
from callfuzz.visible import safe


@click.command()
@click.argument("paths", nargs=-1, required=True, type=shared.PATH)
@shared.corpus
@shared.family_files()
@click.option("--into", metavar="ID", help="File them all under this id, new or existing.")
@click.option("--summary", help="The sentence that explains the fault.")
@click.option("--deliberate", is_flag=True, help="The engine's makers document this behaviour.")
def promote(
    paths: tuple[Path, ...],
    corpus: str | None,
    into: str | None,
    summary: str | None,
    deliberate: bool,
) -> int:
    """File findings in your corpus, so that they count as known.

    PATHS are run directories or finding files.
    """
    findings = [finding for finding in read_findings(paths) if finding.blames_target()]
    fresh = [f for f in findings if into or not (f.fault or f.change == "there-before")]
    folder = Path(corpus or DEFAULT_USER_CORPUS)
    entries = promoting.promote(fresh, folder, into=into, summary=summary, deliberate=deliberate)
    for entry in entries:
        click.echo(safe(f"{entry.path}  ({len(entry.cases)} cases)"))
    known = len(findings) - len(fresh)
    click.echo(
        f"Wrote {len(entries)} entries for {len(fresh)} findings; {known} were known already."
    )
    return 0
