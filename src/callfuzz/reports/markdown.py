"""Markdown in which fuzzed text stays text, and the parts that both Markdown reports show."""

import re
from collections.abc import Iterable, Sequence

from callfuzz.finding import Finding
from callfuzz.reports.evidence import SIGNS, expected_label, result_rows
from callfuzz.reports.grouping import in_one_line
from callfuzz.reports.wire import clip
from callfuzz.visible import safe

# What can open markup, a list or a link, on GitHub too. A `_` inside a word cannot.
_ACTIVE = re.compile(r"[\\`*\[\]<>&~#$@]|(?<![^\W_])_|:(?=\S)|^[-+=]|(?<=\d)[.)](?= )|(?<=www)\.")
_CODE_SPAN = re.compile(r"(?<!`)`([^`\n]+)`(?!`)")


def code(text: str) -> str:
    text = safe(clip(text, 300), keep=" ")
    if not text.strip():
        return '`""`'
    ticks, pad = _ticks(text, least=1), " " * (text[0] in "` " or text[-1] in "` ")
    return f"{ticks}{pad}{text}{pad}{ticks}"


def codes(texts: Iterable[str]) -> str:
    return ", ".join(map(code, texts))


def prose(text: str, limit: int = 400) -> str:
    return _ACTIVE.sub(r"\\\g<0>", safe(clip(text, limit), keep=" ").strip())


def code_spans(sentence: str) -> list[tuple[str, bool]]:
    """Its stretches, each with whether it stood between backticks."""
    parts = _CODE_SPAN.split(sentence)
    return [(part, bool(index % 2)) for index, part in enumerate(parts) if part]


def sentence(text: str, limit: int = 1000) -> str:
    """Prose in which code spans are the only markup that counts, as in the corpus."""
    return "".join(
        code(part) if is_code else _ACTIVE.sub(r"\\\g<0>", safe(part, keep=" "))
        for part, is_code in code_spans(clip(text.strip(), limit))
    )


def link(address: str) -> str:
    return f"<{address}>" if re.fullmatch(r"https://[\w./#?=&%~-]+", address) else code(address)


def block(text: str, language: str = "text") -> str:
    fence = _ticks(text, least=3)
    return f"{fence}{language}\n{safe(text).rstrip()}\n{fence}"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are Markdown. A pipe ends a cell even inside code, unless it is escaped."""

    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"

    return "\n".join(map(line, [headings, ["---"] * len(headings), *rows]))


def folded(title: str, body: str) -> str:
    """The title is HTML, so it must not hold fuzzed text."""
    return f"<details><summary>{title}</summary>\n\n{body}\n\n</details>"


def document(parts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"


def results_table(finding: Finding) -> str:
    rows = [
        (f"{prose(SIGNS[row.mark])} {codes(row.targets)}", code(in_one_line(row.outcome)))
        for row in result_rows(finding)
    ]
    expected = expected_label(finding), code(in_one_line(finding.expected))
    return table(("Target", "Result"), [expected, *rows])


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
