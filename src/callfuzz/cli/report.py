"""`callfuzz report`."""

from pathlib import Path

import click

from callfuzz.cli import options as shared
from callfuzz.cli.run_tools import conclude_survey
from callfuzz.errors import UsageError
from callfuzz.reports import merging
from callfuzz.reports.progress import say
from callfuzz.reports.run_summary import show_run
from callfuzz.reports.terminal import console
from callfuzz.reports.writing import WRITERS, overview_of, write_reports
from callfuzz.runner.record import merge
from callfuzz.user_tools.survey import Survey


@click.command()
@click.argument("dirs", metavar="DIR...", nargs=-1, required=True, type=shared.PATH)
@click.option(
    "--out",
    type=shared.PATH,
    metavar="DIR",
    help="Write the merged findings and reports here. It replaces a merge, but never a run.",
)
@click.option(
    "--format",
    "format_",
    type=click.Choice(["terminal", *WRITERS], case_sensitive=False),
    help="What to print.  [default: terminal]",
)
@shared.family_files()
@shared.as_json
def report(dirs: tuple[Path, ...], out: Path | None, format_: str | None, as_json: bool) -> int:
    """Merge runs and report on them. Exits 1 if a finding is new.

    Each DIR is a run directory, or a folder with several below it. Needs no engine.
    """
    if as_json and format_:
        raise UsageError("--json and --format both say what to print; give one")
    runs = merging.load_runs(dirs, out)
    parts = [run.record for run in runs]
    record = merge(parts)
    survey = Survey.merged(parts, record) if any(part.source for part in parts) else None
    if missing := merging.missing_shards(runs):
        say(f"Shards that are not among these runs: {', '.join(missing)}")
    if out:
        merging.save_merged(runs, record, out)
        write_reports(record, out)
    folder = out or (runs[0].path if len(runs) == 1 else None)
    if survey and format_ not in WRITERS:
        return conclude_survey(survey, folder, as_json)
    if as_json:
        shared.print_json({"out": folder and str(folder), **record.to_json()})
    elif format_ in WRITERS:
        # It may be read anywhere, so it must not lean on files beside it.
        click.echo(WRITERS[format_](overview_of(record)).encode(), nl=False)
    else:
        show_run(console(), overview_of(record, folder))
    # A run on tools is judged by its tools' verdicts, whether or not the faults are known.
    if (code := (survey or record).exit_code()) == 2:
        raise UsageError("these runs judged no case")
    return code
