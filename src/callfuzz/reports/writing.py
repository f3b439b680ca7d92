"""The report files of a run."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from callfuzz import files
from callfuzz.reports.ci_summary import ci_summary
from callfuzz.reports.comparison.ci_summary import comparison_summary
from callfuzz.reports.comparison.junit import comparison_junit
from callfuzz.reports.comparison.page import comparison_page
from callfuzz.reports.junit import junit
from callfuzz.reports.overview import Overview
from callfuzz.reports.page import page
from callfuzz.reports.user_tools.ci_summary import tools_summary
from callfuzz.reports.user_tools.junit import tools_junit
from callfuzz.reports.user_tools.overview import ToolsOverview
from callfuzz.reports.user_tools.page import tools_page
from callfuzz.runner.record import Record
from callfuzz.user_tools.survey import Survey

# By format, its file. None ends in `.json`, since those are the findings.
FORMATS = {"html": "report.html", "markdown": "report.md", "junit": "junit.xml"}
# In a run on tools, `report.html` is about the tools.
_FINDINGS_PAGE = "findings.html"


def write_reports(record: Record, folder: Path) -> None:
    """Writes them beside the findings."""
    render = renderer(record, folder)
    for format_, name in FORMATS.items():
        files.write_text(folder / name, render(format_))
    if record.source and record.findings:
        files.write_text(folder / _FINDINGS_PAGE, page(Overview.of(record), folder))


def renderer(record: Record, folder: Path | None) -> Callable[[str], str]:
    """Takes a format. `folder` is where the report will lie beside the findings, if it will."""
    if record.source:
        tools = ToolsOverview(Survey.of(record))
        findings = _FINDINGS_PAGE if folder and record.findings else None
        writers = {
            "html": partial(tools_page, tools, findings),
            "markdown": partial(tools_summary, tools),
            "junit": partial(tools_junit, tools),
        }
    elif record.plan.against:
        writers = {
            "html": partial(comparison_page, record, folder),
            "markdown": partial(comparison_summary, record, folder),
            "junit": partial(comparison_junit, record, folder),
        }
    else:
        overview = Overview.of(record)
        writers = {
            "html": partial(page, overview, folder),
            "markdown": partial(ci_summary, overview, folder),
            "junit": partial(junit, record, folder),
        }
    return lambda format_: writers[format_]()
