"""A comparison as one HTML page that needs nothing beside it."""

from pathlib import Path

from markupsafe import Markup

from callfuzz.reports import evidence, wire
from callfuzz.reports.comparison import verdicts
from callfuzz.reports.page import TEMPLATES, page_environment
from callfuzz.reports.terminal import places
from callfuzz.runner.record import Record


def comparison_page(record: Record, folder: Path | None) -> str:
    environment = page_environment()
    environment.globals |= {"evidence": evidence, "wire": wire}
    return environment.get_template("comparison.html.jinja").render(
        verdicts=verdicts.Verdicts.of(record),
        words=verdicts,
        places=places,
        replay=lambda finding: evidence.replay(finding, folder, record.plan.engines),
        style=Markup((TEMPLATES / "page.css").read_text(encoding="utf-8")),
    )
