"""The report as Markdown, short enough for a CI job's summary."""

from collections.abc import Iterator, Sequence

from callfuzz.reports import across_engines, figures, markdown, realistic
from callfuzz.reports.comparison import IN_BRIEF, IN_FULL, TITLES, ComparisonOverview, details, gist
from callfuzz.reports.evidence import caveats, request_lines
from callfuzz.reports.grouping import Group
from callfuzz.reports.markdown import block, code, codes, prose
from callfuzz.reports.overview import Overview
from callfuzz.reports.user_tools.entries import Entry
from callfuzz.reports.user_tools.overview import (
    OF_A_SCHEMA,
    OF_THE_DEPLOYMENT,
    VERDICTS,
    ToolsOverview,
)
from callfuzz.reports.user_tools.values import name, some
from callfuzz.reports.wire import LEGEND, clip, wire_text
from callfuzz.reports.words import counted

_IN_FULL = 3
_MOST_ROWS = 40
# GitHub drops a step's summary of more than 1 MiB.
_MOST_BYTES = 1_000_000


def ci_summary(overview: Overview | ComparisonOverview | ToolsOverview) -> str:
    match overview:
        case Overview():
            whole = _of_fuzzing(overview)
        case ComparisonOverview():
            whole = _of_comparison(overview)
        case ToolsOverview():
            whole = _of_tools(overview)
    parts, size = [], 0
    for part in whole:
        size += len(part.encode()) + 2
        if size > _MOST_BYTES:
            parts.append("The rest is in `report.html`.")
            break
        parts.append(part)
    return markdown.document(parts)


def _of_fuzzing(overview: Overview) -> Iterator[str]:
    record = overview.record
    engines = codes(f"{engine} {version}" for engine, version in record.engines.items())
    yield f"## callfuzz: {overview.headline().lower()}"
    yield (
        f"**{len(overview.new)} new**, {len(overview.fixed)} fixed, {len(overview.known)} still "
        f"open. {overview.effort()}, on {engines or 'no engine'}."
    )
    yield from (f"> {markdown.sentence(warning, 5000)}" for warning in overview.warnings())
    if overview.new:
        yield "### New"
        yield _faults(overview, overview.new)
        for group in overview.new[:_IN_FULL]:
            yield from _in_full(group, overview.replay(group.lead))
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
            code(group.where()),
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


def _of_comparison(overview: ComparisonOverview) -> Iterator[str]:
    yield f"## callfuzz: {overview.headline().lower()}"
    for kind, found in overview.found.items():
        if found:
            rows = [(code(g.name), code(gist(g.lead)), code(g.where())) for g in found[:IN_BRIEF]]
            yield f"### {TITLES[kind]}"
            yield markdown.table(("What", "Example", "Where"), rows)
        for group in found[: min(IN_FULL[kind], _IN_FULL)]:
            yield f"#### {code(group.name)}"
            yield block(details(group.lead))
            if kind == "broken":
                yield block(overview.replay(group.lead), "sh")
    if overview.found["broken"] or overview.found["changed"]:
        yield f"Above, {prose(LEGEND)}."
    yield from map(prose, (overview.there_before(), *overview.scope()))


def _of_tools(overview: ToolsOverview) -> Iterator[str]:
    yield f"## callfuzz: {overview.headline()}"
    yield f"**{overview.result()}** {overview.since_the_baseline()}".rstrip()
    yield "\n".join(f"{n}. {prose(step, 600)}" for n, step in enumerate(overview.steps, 1))
    if listed := [tool for tool in overview.tools if tool.fails or tool.verdict == "broken"]:
        rows = [
            (
                code(tool.label),
                f"**{tool.verdict}**" if tool.fails else f"{tool.verdict}, but passes",
                _causes([entry for entry in tool.own if overview.matters(entry)]),
                _causes(tool.shared),
            )
            for tool in listed[:_MOST_ROWS]
        ]
        yield markdown.table(("Tool", "Verdict", "From its schema", "From the deployment"), rows)
        yield _rest(listed)
    for title, found in ((OF_THE_DEPLOYMENT, overview.shared), (OF_A_SCHEMA, overview.own)):
        if examples := [overview.in_plain_text(e) for e in found if overview.matters(e)]:
            yield f"### {title}"
            yield block("\n\n".join(examples))
    edits = [
        f"{name(tool.label)}: {name(e.place)}\n- {name(e.old, 300)}\n+ {name(e.new, 300)}"
        for tool in overview.tools
        for e in tool.edits
    ]
    if edits:
        diff = block("\n".join(edits[:_MOST_ROWS]), "diff")
        yield markdown.folded("What <code>--fix-to</code> changes", f"{diff}\n\n{_rest(edits)}")
    for title, lines in (("Fixed", overview.fixed()), ("Not tried", overview.not_tried())):
        if lines:
            items = "\n".join(f"- {prose(line)}" for line in lines[:_MOST_ROWS])
            yield markdown.folded(f"{title}: {len(lines):,}", f"{items}\n\n{_rest(lines)}")
    assumed = (code(s.strip()) if s[0] == " " else prose(s) for s in overview.assumptions())
    yield " ".join(assumed)
    yield f"{VERDICTS} {prose(overview.effort())}."


def _causes(found: Sequence[Entry]) -> str:
    return ", ".join(f"{e.problem.cause} in {code(some(e.arguments(), 4))}" for e in found)


def _rest(items: Sequence[object]) -> str:
    return f"`report.html` has {len(items) - _MOST_ROWS:,} more." * (len(items) > _MOST_ROWS)
