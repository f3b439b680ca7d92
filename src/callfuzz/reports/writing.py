"""The report files of a run."""

from pathlib import Path

from callfuzz import files
from callfuzz.reports.ci_summary import ci_summary
from callfuzz.reports.comparison import ComparisonOverview
from callfuzz.reports.junit import junit
from callfuzz.reports.overview import Overview
from callfuzz.reports.page import FINDINGS_PAGE, page
from callfuzz.reports.user_tools.overview import ToolsOverview
from callfuzz.runner.record import Record
from callfuzz.user_tools.survey import Survey

WRITERS = {"html": page, "markdown": ci_summary, "junit": junit}
# None ends in `.json`, since those are the findings.
_FILES = {"report.html": page, "report.md": ci_summary, "junit.xml": junit}


def overview_of(
    record: Record, folder: Path | None = None
) -> Overview | ComparisonOverview | ToolsOverview:
    if record.source:
        return ToolsOverview(Survey.of(record), folder)
    return (ComparisonOverview if record.plan.against else Overview)(record, folder)


def write_reports(record: Record, folder: Path) -> None:
    """Writes them beside the findings."""
    overview = overview_of(record, folder)
    for name, write in _FILES.items():
        files.write_text(folder / name, write(overview))
    if record.source and record.findings:
        files.write_text(folder / FINDINGS_PAGE, page(Overview(record, folder)))
