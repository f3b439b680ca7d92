"""A value that was sent, above what arrived."""

import textwrap
from dataclasses import dataclass

from rich.console import Console
from rich.text import Text

from callfuzz import exact_json
from callfuzz.exact_json import Json
from callfuzz.reports.terminal import row
from callfuzz.reports.wire import clip
from callfuzz.user_tools.problems import Problem
from callfuzz.visible import safe, shared_ends

_WIDEST = 88
_AROUND = 30


def name(text: str, limit: int = 60) -> str:
    return safe(clip(text, limit), keep=" ")


def some(names: list[str], most: int) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(name, names[:most])) + more


def wrapped(out: Console, text: str, *, lead: str = "", style: str = "") -> None:
    width, hanging = max(min(out.width, 100), 40), " " * len(lead)
    lines = textwrap.wrap(
        safe(text, keep=" "),
        width,
        initial_indent=lead,
        subsequent_indent=hanging,
        break_on_hyphens=False,
        break_long_words=False,
    )
    out.print(Text("\n".join(lines), style))


@dataclass(frozen=True)
class Line:
    """A value, in three parts of which the middle one differs from the other line's."""

    label: str
    before: str
    differing: str = ""
    after: str = ""

    def __str__(self) -> str:
        return self.before + self.differing + self.after


def value_lines(problem: Problem) -> list[Line]:
    sent, arrived = _json(problem.sent), _json(problem.arrived)
    if problem.instead or problem.effect == "forbidden":
        lines = [Line("sent", name(sent, _WIDEST))] * (problem.about.blame != "server")
        label = "error" if problem.effect == "forbidden" else "arrives"
        return lines + [Line(label, name(problem.instead, 3 * _WIDEST))] * bool(problem.instead)
    head, tail = shared_ends(sent, arrived)
    start = max(head - _AROUND, 0) if max(len(sent), len(arrived)) > _WIDEST else 0

    def line(label: str, text: str) -> Line:
        shown, end = text[: start + _WIDEST], len(text) - tail
        before, after = "…" * bool(start), "…" * (shown != text)
        return Line(label, before + shown[start:head], shown[head:end], shown[end:] + after)

    return [line("sent", sent), line("arrives", arrived)]


def show_values(out: Console, problem: Problem) -> None:
    for line in value_lines(problem):
        style = "green" if line.label == "sent" else "red"
        parts = (line.before, (line.differing, "bold underline"), line.after)
        row(out, line.label, Text.assemble(*parts, style=style))


def _json(value: Json) -> str:
    return safe(exact_json.dumps(value), keep=" ")
