"""A value that was sent, above what arrived."""

import textwrap

from rich.console import Console
from rich.text import Text

from callfuzz import exact_json
from callfuzz.exact_json import Json
from callfuzz.reports.terminal import row
from callfuzz.user_tools.problems import Problem
from callfuzz.visible import safe, shared_ends

_WIDEST = 88
_AROUND = 30


def name(text: str, limit: int = 60) -> str:
    return safe(text[:limit], keep=" ") + ("…" if len(text) > limit else "")


def some(names: list[str], most: int) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(name, names[:most])) + more


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def wrapped(out: Console, text: str, *, lead: str = "", style: str = "") -> None:
    width, hanging = max(min(out.width, 100), 40), " " * len(lead)
    lines = textwrap.wrap(
        text, width, initial_indent=lead, subsequent_indent=hanging, break_on_hyphens=False
    )
    out.print(Text("\n".join(lines), style))


def show_values(out: Console, problem: Problem) -> None:
    sent = _json(problem.sent)
    if problem.instead or problem.effect == "forbidden":
        row(out, "sent", Text(name(sent, _WIDEST)))
        if problem.instead:
            row(out, "error" if problem.effect == "forbidden" else "arrives", _instead(problem))
        return
    arrived = _json(problem.arrived)
    head, tail = shared_ends(sent, arrived)
    start = max(head - _AROUND, 0) if max(len(sent), len(arrived)) > _WIDEST else 0
    for label, text, style in (("sent", sent, "green"), ("arrives", arrived, "red")):
        line = Text(text, style)
        line.stylize("bold underline", head, len(text) - tail)
        before, after = "…" * bool(start), "…" * (len(text) > start + _WIDEST)
        row(out, label, Text.assemble(before, line[start : start + _WIDEST], after))


def _instead(problem: Problem) -> Text:
    return Text(name(problem.instead, 3 * _WIDEST), "red")


def _json(value: Json) -> str:
    return safe(exact_json.dumps(value), keep=" ")
