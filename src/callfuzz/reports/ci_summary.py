"""The report as Markdown, short enough for a CI job's summary."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from callfuzz.reports import across_engines, figures, markdown, realistic
from callfuzz.reports.evidence import caveats, replay, request_lines
from callfuzz.reports.grouping import Group
from callfuzz.reports.markdown import block, code, codes, prose
from callfuzz.reports.overview import Overview, counted
from callfuzz.reports.terminal import places
from callfuzz.reports.wire import LEGEND, clip, wire_text

_IN_FULL = 3
_MOST_ROWS = 40
# GitHub drops a step's summary of more than 1 MiB.
_MOST_BYTES = 1_000_000


def ci_summary(overview: Overview, folder: Path | None) -> str:
    parts, size = [], 0
    for part in _parts(overview, folder):
        size += len(part.encode()) + 2
        if size > _MOST_BYTES:
            parts.append("The rest is in `report.html`.")
            break
        parts.append(part)
    return markdown.document(parts)


def _parts(overview: Overview, folder: Path | None) -> Iterator[str]:
    record = overview.record
    engines = codes(f"{engine} {version}" for engine, version in record.engines.items())
    yield f"## callfuzz: {overview.headline().lower()}"
    yield (
        f"**{len(overview.new)} new**, {len(overview.fixed)} fixed, {len(overview.known)} still "
        f"open. {overview.effort()}, on {engines or 'no engine'}."
    )
    yield from (f"> {warning}" for warning in overview.warnings())
    if overview.new:
        yield "### New"
        yield _faults(overview, overview.new)
        for group in overview.new[:_IN_FULL]:
            yield from _in_full(group, replay(group.lead, folder, record.plan.engines))
        yield f"Above, {prose(LEGEND)}. `report.html` shows every fault in this way."
    if overview.fixed:
        yield "### Fixed"
        rows = [
            (code(fault), code("; ".join(f"{f}: {', '.join(t)}" for f, t in families.items())))
            for fault, families in overview.fixed.items()
        ]
        yield _short_table(("Fault", "Now right on"), rows)
    if overview.known:
        prominent, rest = overview.prominent, overview.folded_in_words()
        parts = [prominent and _faults(overview, prominent), rest and f"`report.html` has {rest}."]
        body = "\n\n".join(str(part) for part in parts if part)
        yield markdown.folded(f"Still open: {len(overview.known)}", body)
    yield from _asides(overview)


def _faults(overview: Overview, faults: Sequence[Group]) -> str:
    def row(group: Group) -> tuple[str, ...]:
        explanation = overview.record.explanations.get(group.name) if group.lead.fault else None
        marks = across_engines.marks(group)
        return (
            code(group.name),
            overview.rank(group).in_words(),
            markdown.sentence(explanation) if explanation else code(group.lead.summary),
            code(places(group)),
            codes(target for target in marks if marks[target] == "right"),
        )

    return _short_table(
        ("Fault", "Rank", "What happens", "Wrong on", "Right on"), [*map(row, faults)]
    )


def _in_full(group: Group, command: str) -> Iterator[str]:
    finding = group.lead
    yield f"#### {code(finding.signature())}"
    yield block(clip("\n".join(request_lines(finding.case))) + "\n\n" + wire_text(finding.case))
    yield markdown.results_table(finding)
    yield " ".join(map(prose, caveats(finding)))
    if example := group.example():
        yield block(realistic.in_lines(example))
    yield block(command, "sh")


def _asides(overview: Overview) -> Iterator[str]:
    if crossings := across_engines.crossings(overview.faults):
        rows = [(code(c.grammar), code(c.parser), str(len(c.faults))) for c in crossings]
        title = "Text that one engine's grammar admits and another's parser misreads"
        yield markdown.folded(title, _short_table(("Grammar", "Parser", "Faults"), rows))
    tally = overview.record.tally
    kinds = figures.exercised(tally).values()
    asides = {
        "Never exercised": [name for counts in kinds for name in counts if not counts[name]],
        "Gated by the oracle alone": sorted(+tally.ungated),
        "Only with split tokens": [group.name for group in overview.harmless],
        "Divergences between v1 and v2": [group.name for group in overview.divergences],
    }
    yield "\n".join(f"- {label}: {codes(names)}" for label, names in asides.items() if names)


def _short_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    left_out = len(rows) - _MOST_ROWS
    rest = f"\n\n`report.html` has {counted(left_out, 'more row')}." if left_out > 0 else ""
    return markdown.table(headings, rows[:_MOST_ROWS]) + rest
