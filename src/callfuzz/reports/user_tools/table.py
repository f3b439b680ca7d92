"""How many tools are safe, at risk and broken, by family and target."""

from collections import Counter, defaultdict

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from callfuzz.reports.terminal import show_line
from callfuzz.reports.user_tools.values import name
from callfuzz.user_tools.survey import Survey
from callfuzz.user_tools.verdicts import Verdict

Counts = dict[str, dict[str, Counter[Verdict]]]

STYLES = {"safe": "green", "at-risk": "yellow", "broken": "bold red", "untried": "dim"}


def count_verdicts(survey: Survey) -> Counts:
    counts: Counts = defaultdict(lambda: defaultdict(Counter))
    for found in survey.rows:
        counts[found.family][found.target][found.verdict] += 1
    return counts


def show_table(out: Console, survey: Survey, counts: Counts) -> None:
    targets = list(dict.fromkeys(target for found in counts.values() for target in found))
    targets.sort(key=lambda target: (target in survey.grammar_targets, target))
    # With few families the table is turned, so that it fits a narrow terminal.
    turned = len(counts) < min(len(targets), 4)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    corner = "safe / at risk / broken" if turned else "family"
    across, down = ([*counts], targets) if turned else (targets, [*counts])
    for header in map(name, (corner, *across)):
        table.add_column(Text(header if turned else header.replace("-", "\n", 1)), overflow="fold")
    for first in down:
        cells = (counts[top].get(first) if turned else counts[first].get(top) for top in across)
        table.add_row(Text(name(first)), *(_cell(count, spaced=turned) for count in cells))
    out.print(table, soft_wrap=False)
    if not turned:
        show_line(out, ("Tools safe/at risk/broken.", "dim"))


def _cell(count: Counter[Verdict] | None, *, spaced: bool) -> Text:
    if not count or count["untried"] == count.total():
        return Text("untried" if count else "-", "dim")
    verdicts: tuple[Verdict, ...] = ("safe", "at-risk", "broken")
    numbers = [Text(str(count[v]), STYLES[v] if count[v] else "dim") for v in verdicts]
    untried = Text(f" ({count['untried']} untried)" if count["untried"] else "", "dim")
    return Text(" / " if spaced else "/").join(numbers) + untried
