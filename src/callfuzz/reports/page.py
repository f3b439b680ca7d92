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
from callfuzz.reports import (
    across_engines,
    comparison,
    engine_choice,
    evidence,
    figures,
    realistic,
    wire,
)
from callfuzz.reports.comparison import ComparisonOverview
from callfuzz.reports.grouping import Group, in_one_line, program
from callfuzz.reports.markdown import code_spans
from callfuzz.reports.overview import Overview, RunOverview
from callfuzz.reports.user_tools import overview as user_tools
from callfuzz.reports.user_tools.overview import ToolsOverview
from callfuzz.reports.user_tools.values import some, value_lines
from callfuzz.reports.words import counted, duration
from callfuzz.result import Acceptance
from callfuzz.targets.registry import engine_name
from callfuzz.visible import safe

_TEMPLATES = Path(__file__).with_name("page_templates")
# In a run on tools, `report.html` is about the tools, and this lies beside it.
FINDINGS_PAGE = "findings.html"
# Each fault shows its clearest case. This many more are shared among the new ones.
_FURTHER_CASES = 120


def page(overview: Overview | ComparisonOverview | ToolsOverview) -> str:
    match overview:
        case Overview():
            return _of_fuzzing(overview)
        case ComparisonOverview():
            return _render("comparison.html.jinja", overview, comparison=comparison)
        case ToolsOverview():
            helpers = {"user_tools": user_tools, "some": some, "value_lines": value_lines}
            return _render("tools.html.jinja", overview, FINDINGS_PAGE=FINDINGS_PAGE, **helpers)


def _of_fuzzing(overview: Overview) -> str:
    listed = [*overview.faults, *overview.harmless, *overview.divergences]
    anchors = {id(group): f"fault-{number}" for number, group in enumerate(listed, 1)}
    marks = {id(group): across_engines.marks(group) for group in overview.faults}
    return _render(
        "page.html.jinja",
        overview,
        choice=engine_choice.table(),
        matrix=figures.matrix(overview),
        exercised=figures.exercised(overview.record.tally),
        points=figures.timeline(overview),
        compared=across_engines.in_order(target for row in marks.values() for target in row),
        across_engines=across_engines,
        realistic=realistic,
        program=program(),
        duration=duration,
        rounded=_rounded,
        by_engine=_by_engine,
        anchor=lambda group: anchors[id(group)],
        marks=lambda group: marks[id(group)],
        on_grammar=lambda finding: isinstance(finding.expected, Acceptance),
        further_cases=partial(_further_cases, most=_FURTHER_CASES // (len(overview.new) or 1)),
    )


def _render(template: str, overview: RunOverview | ToolsOverview, **own: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        finalize=_printable,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"with_code": _with_code, "in_one_line": in_one_line, "sha256": _sha256}
    # As globals, so that imported macros see them too.
    environment.globals |= own | {"overview": overview, "record": overview.record}
    environment.globals |= {"evidence": evidence, "wire": wire, "counted": counted, "asset": _asset}
    return environment.get_template(template).render()


def _asset(name: str) -> Markup:
    return Markup((_TEMPLATES / name).read_text(encoding="utf-8"))


def _sha256(script: str) -> str:
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


def _with_code(sentence: str) -> Markup:
    """For the corpus's sentences. Backticks in fuzzed text are part of the case, and stay."""
    spans = code_spans(safe(sentence))
    return Markup().join(Markup("<code>{}</code>").format(t) if code else t for t, code in spans)


def _printable(value: object) -> object:
    """Autoescaping keeps text from becoming markup, and this keeps it from hiding or reordering."""
    if isinstance(value, Markup) or str(value).isprintable():
        return value
    return safe(str(value))


def _further_cases(group: Group, most: int) -> list[Finding]:
    distinct: dict[object, Finding] = {}
    for finding in group.findings:
        distinct.setdefault(finding.case, finding)
    return list(distinct.values())[1 : 1 + most] if group.lead.is_new() else []


def _by_engine(targets: Sequence[str]) -> list[tuple[str, list[str]]]:
    return [(engine, [*run]) for engine, run in groupby(targets, engine_name)]


def _rounded(count: int) -> str:
    """Short enough for a cell of the matrix."""
    for unit, size in (("M", 10**6), ("k", 10**3)):
        if count >= size:
            return f"{round(count / size, 1 if count < 10 * size else 0):g}{unit}"
    return str(count)
