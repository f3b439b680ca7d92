"""The report files of a run."""

from collections.abc import Callable
from pathlib import Path

from callfuzz import files
from callfuzz.reports.ci_summary import ci_summary
from callfuzz.reports.junit import junit
from callfuzz.reports.overview import Overview
from callfuzz.reports.page import page
from callfuzz.runner.record import Record

# By format, its file and its writer. No file ends in `.json`, since those are the findings.
FORMATS: dict[str, tuple[str, Callable[[Overview, Path | None], str]]] = {
    "html": ("report.html", page),
    "markdown": ("report.md", ci_summary),
    "junit": ("junit.xml", lambda overview, folder: junit(overview.record, folder)),
}


def write_reports(record: Record, folder: Path) -> None:
    """Writes them beside the findings."""
    overview = Overview.of(record)
    for name, render in FORMATS.values():
        files.write_text(folder / name, render(overview, folder))
