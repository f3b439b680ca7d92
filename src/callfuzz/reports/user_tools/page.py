"""A run on tools as one HTML page that needs nothing beside it, with a row for each tool."""

from markupsafe import Markup

from callfuzz.reports.overview import counted
from callfuzz.reports.page import TEMPLATES, page_environment
from callfuzz.reports.user_tools import overview as words
from callfuzz.reports.user_tools.table import count_verdicts
from callfuzz.reports.user_tools.values import some, value_lines


def tools_page(overview: words.ToolsOverview, findings_page: str | None) -> str:
    """`findings_page` is the file beside it that shows the findings, if there is one."""
    sheets = (TEMPLATES / "page.css", TEMPLATES / "tools.css")
    template = page_environment().get_template("tools.html.jinja")
    return template.render(
        overview=overview,
        words=words,
        by_place=count_verdicts(overview.survey),
        findings_page=findings_page,
        counted=counted,
        some=some,
        value_lines=value_lines,
        style=Markup("".join(sheet.read_text(encoding="utf-8") for sheet in sheets)),
    )
