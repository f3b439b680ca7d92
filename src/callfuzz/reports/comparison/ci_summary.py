"""A comparison as Markdown, short enough for a pull request's job summary."""

from pathlib import Path

from callfuzz.reports import markdown
from callfuzz.reports.comparison.verdicts import IN_BRIEF, IN_FULL, TITLES, Verdicts, details, gist
from callfuzz.reports.evidence import replay
from callfuzz.reports.markdown import block, code, prose
from callfuzz.reports.terminal import places
from callfuzz.reports.wire import LEGEND
from callfuzz.runner.record import Record


def comparison_summary(record: Record, folder: Path | None) -> str:
    verdicts = Verdicts.of(record)
    parts = [f"## callfuzz: {verdicts.headline().lower()}"]
    for kind, found in verdicts.found.items():
        if found:
            rows = [(code(g.name), code(gist(g.lead)), code(places(g))) for g in found[:IN_BRIEF]]
            parts += [f"### {TITLES[kind]}", markdown.table(("What", "Example", "Where"), rows)]
        for group in found[: min(IN_FULL[kind], 3)]:
            parts += [f"#### {code(group.name)}", block(details(group.lead))]
            parts += [block(replay(group.lead, folder, record.plan.engines), "sh")] * (
                kind == "broken"
            )
    if verdicts.found["broken"] or verdicts.found["changed"]:
        parts.append(f"Above, {prose(LEGEND)}.")
    lines = filter(None, (verdicts.there_before(), *verdicts.scope()))
    return markdown.document([*parts, *map(prose, lines)])
