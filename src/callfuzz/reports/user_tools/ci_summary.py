"""A run on tools as Markdown, short enough for a CI job's summary."""

from collections.abc import Iterator, Sequence

from callfuzz.reports import markdown
from callfuzz.reports.markdown import block, code, prose
from callfuzz.reports.user_tools.entries import Entry
from callfuzz.reports.user_tools.overview import (
    LEGEND,
    OF_A_SCHEMA,
    OF_THE_DEPLOYMENT,
    ToolsOverview,
)
from callfuzz.reports.user_tools.values import name, some

_MOST_ROWS = 40


def tools_summary(overview: ToolsOverview) -> str:
    return markdown.document(_parts(overview))


def _parts(overview: ToolsOverview) -> Iterator[str]:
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
    yield f"{LEGEND} {prose(overview.effort())}."


def _causes(found: Sequence[Entry]) -> str:
    return ", ".join(f"{e.problem.cause} in {code(some(e.arguments(), 4))}" for e in found)


def _rest(items: Sequence[object]) -> str:
    return f"`report.html` has {len(items) - _MOST_ROWS:,} more." * (len(items) > _MOST_ROWS)
