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
from callfuzz.reports import across_engines, engine_choice, evidence, figures, realistic, wire
from callfuzz.reports.grouping import Group, in_one_line, program
from callfuzz.reports.markdown import code_spans
from callfuzz.reports.overview import Overview, counted, duration
from callfuzz.result import Acceptance
from callfuzz.targets.registry import engine_name
from callfuzz.visible import safe

TEMPLATES = Path(__file__).with_name("page_templates")
# Each fault shows its clearest case. This many more are shared among the new ones.
_FURTHER_CASES = 120


def page(overview: Overview, folder: Path | None) -> str:
    """`folder` is where the page will lie beside the findings' files, if it will."""
    record, script = overview.record, (TEMPLATES / "page.js").read_text(encoding="utf-8")
    listed = [*overview.faults, *overview.harmless, *overview.divergences]
    anchors = {id(group): f"fault-{number}" for number, group in enumerate(listed, 1)}
    marks = {id(group): across_engines.marks(group) for group in overview.faults}
    environment = page_environment()
    environment.globals |= {
        "across_engines": across_engines,
        "evidence": evidence,
        "wire": wire,
        "realistic": realistic,
        "program": program(),
        "record": record,
        "folder": folder,
        "counted": counted,
        "duration": duration,
        "rounded": _rounded,
        "in_one_line": in_one_line,
        "by_engine": _by_engine,
        "rank_of": overview.rank,
        "anchor": lambda group: anchors[id(group)],
        "marks": lambda group: marks[id(group)],
        "on_grammar": lambda finding: isinstance(finding.expected, Acceptance),
        "further_cases": partial(_further_cases, most=_FURTHER_CASES // (len(overview.new) or 1)),
        "replay": lambda finding: evidence.replay(finding, folder, record.plan.engines),
    }
    return environment.get_template("page.html.jinja").render(
        overview=overview,
        choice=engine_choice.table(),
        matrix=figures.matrix(overview),
        exercised=figures.exercised(record.tally),
        points=figures.timeline(overview),
        compared=across_engines.in_order(target for row in marks.values() for target in row),
        style=Markup((TEMPLATES / "page.css").read_text(encoding="utf-8")),
        script=Markup(script),
        script_hash=Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()),
    )


def page_environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        finalize=_printable,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"with_code": _with_code, "in_one_line": in_one_line}
    return environment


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
