"""The report as one HTML page that needs nothing beside it."""

import base64
import hashlib
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

import jinja2
from markupsafe import Markup

from callfuzz.finding import Finding
from callfuzz.result import Acceptance
from callfuzz.runner.reports import across_engines, evidence, figures, wire
from callfuzz.runner.reports.grouping import Group, in_one_line
from callfuzz.runner.reports.overview import Overview, counted, duration
from callfuzz.visible import safe

_TEMPLATES = Path(__file__).with_name("page_templates")
# Each fault shows its clearest case. This many more are shared among the new ones.
_FURTHER_CASES = 120
# The plot's width and height, in its own units.
_PLOT = 1000


def page(overview: Overview, folder: Path | None) -> str:
    """`folder` is where the page will lie beside the findings' files, if it will."""
    record, script = overview.record, (_TEMPLATES / "page.js").read_text(encoding="utf-8")
    listed = [*overview.faults, *overview.harmless, *overview.divergences]
    anchors = {id(group): f"fault-{number}" for number, group in enumerate(listed, 1)}
    marks = {id(group): across_engines.marks(group) for group in overview.faults}
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        finalize=_printable,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {
        "across_engines": across_engines,
        "evidence": evidence,
        "wire": wire,
        "record": record,
        "folder": folder,
        "counted": counted,
        "duration": duration,
        "in_one_line": in_one_line,
        "by_engine": _by_engine,
        "anchor": lambda group: anchors[id(group)],
        "marks": lambda group: marks[id(group)],
        "on_grammar": lambda finding: isinstance(finding.expected, Acceptance),
        "shown_cases": partial(_shown_cases, further=_FURTHER_CASES // (len(overview.new) or 1)),
        "replay": partial(evidence.replay, folder=folder, options=record.plan.engines),
    }
    curve = partial(_curve, seconds=record.seconds, most=len(overview.faults))
    return environment.get_template("page.html.jinja").render(
        overview=overview,
        matrix=figures.matrix(overview),
        exercised=figures.exercised(record.tally),
        curves={"known": curve(overview.faults), "new": curve(overview.new)},
        last_sight=max(figures.first_sights(overview.faults), default=0),
        compared=across_engines.in_order(target for row in marks.values() for target in row),
        style=Markup((_TEMPLATES / "page.css").read_text(encoding="utf-8")),
        script=Markup(script),
        script_hash=Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()),
    )


def _printable(value: object) -> object:
    """Autoescaping keeps text from becoming markup, and this keeps it from hiding or reordering."""
    if isinstance(value, Markup) or str(value).isprintable():
        return value
    return safe(str(value))


def _shown_cases(group: Group, further: int) -> list[Finding]:
    distinct: dict[object, Finding] = {}
    for finding in group.findings:
        distinct.setdefault(finding.case, finding)
    return list(distinct.values())[: 1 + further * group.lead.is_new()]


def _by_engine(targets: Sequence[str]) -> list[tuple[str, list[str]]]:
    return [(engine, [*run]) for engine, run in groupby(targets, across_engines.engine_behind)]


def _curve(faults: Sequence[Group], seconds: float, most: int) -> str:
    """An SVG path that steps up at the first sight of each fault."""
    steps = (
        f"H{min(sight / (seconds or 1), 1) * _PLOT:.0f}V{(1 - count / most) * _PLOT:.0f}"
        for count, sight in enumerate(figures.first_sights(faults), 1)
    )
    return f"M0 {_PLOT}{''.join(steps)}H{_PLOT}"
