"""What a terminal shows of a replay: what has changed, and each conformance suite as a table."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from callfuzz.corpus.entry import Entry
from callfuzz.ranking.order import ALL, measured_rank
from callfuzz.reports.grouping import in_one_line
from callfuzz.reports.terminal import row, show_case, show_line
from callfuzz.reports.words import counted
from callfuzz.runner.regression.fix_verdicts import Fix
from callfuzz.runner.regression.replaying import Replayed
from callfuzz.visible import safe

_WORDS = {
    "right": "right",
    "open": "still wrong as pinned",
    "fixed": "now right",
    "changed": "wrong in a new way",
    "regressed": "wrong and not pinned so",
    "skipped": "skipped",
}
_STILL_WRONG = {"saved": "a saved case fails", "control": "valid text is turned down too"}
_MOST_IN_FULL = 20
_OLD, _NEW = "v1-batch", "v2-unified"

# By requirement and target: how many cases pass, of how many.
Scores = dict[str, dict[str, tuple[int, int]]]


def show_replay(out: Console, replays: Sequence[Replayed], fixes: Sequence[Fix] = ()) -> None:
    for suite in dict.fromkeys(r.entry.suite for r in replays if r.entry.suite):
        _show_suite(out, suite, [r for r in replays if r.entry.suite == suite])
    failing = (replayed for replayed in replays if replayed.fails())
    for number, replayed in enumerate(sorted(failing, key=lambda r: _place(r.entry))):
        _show_failure(out, replayed, in_full=number < _MOST_IN_FULL)
    for fix in sorted(fixes, key=lambda fix: (not fix.still_wrong, _place(fix.entry))):
        _show_fix(out, fix, in_full=len(fixes) <= _MOST_IN_FULL)
    counts = Counter(replayed.standing for replayed in replays)
    totals = ", ".join(f"{counts[s]:,} {word}" for s, word in _WORDS.items() if counts[s])  # type: ignore[index]
    show_line(out, f"{len({replayed.entry.id for replayed in replays})} entries: {totals}")


def _place(entry: Entry) -> tuple[object, ...]:
    """Worst first, behind the user's own entries."""
    rank = measured_rank(entry.id, entry.deliberate, ALL)
    return rank.key() if rank else ()


def scores(replays: Sequence[Replayed]) -> Scores:
    table: Scores = defaultdict(dict)
    for replayed in replays:
        if replayed.standing != "skipped":
            passed, total = table[replayed.entry.id].get(replayed.target, (0, 0))
            passed += replayed.standing in ("right", "fixed")
            table[replayed.entry.id][replayed.target] = passed, total + 1
    return table


def suite_table(replays: Sequence[Replayed]) -> list[list[str]]:
    """A row of headings, then one for each requirement."""
    table = scores(replays)
    targets = sorted({r.target for r in replays}, key=lambda target: ("grammar" in target, target))

    def cell(score: tuple[int, int] | None) -> str:
        return "-" if not score else "ok" if score[0] == score[1] else "{}/{}".format(*score)

    rows = [[name, *(cell(row.get(target)) for target in targets)] for name, row in table.items()]
    return [["requirement", *targets], *rows]


def remedy(replays: Sequence[Replayed]) -> dict[str, list[str]]:
    """What would come of serving v1's interface from v2's parser."""
    outcomes: dict[str, list[str]] = {"cures": [], "does not cure": [], "breaks": []}
    for name, by_target in scores(replays).items():
        if _OLD in by_target and _NEW in by_target:
            old, new = (by_target[t][0] == by_target[t][1] for t in (_OLD, _NEW))
            if not (old and new):
                outcomes["cures" if new else "breaks" if old else "does not cure"].append(name)
    return {verb: names for verb, names in outcomes.items() if names}


def _show_suite(out: Console, suite: str, replays: Sequence[Replayed]) -> None:
    headings, *rows = suite_table(replays)
    table = Table(*map(safe, headings), box=box.SIMPLE_HEAD, pad_edge=False)
    for name, *cells in rows:
        styles = {"ok": "green", "-": "dim"}
        table.add_row(safe(name), *(Text(cell, styles.get(cell, "red")) for cell in cells))
    show_line(out, (f"Conformance suite {suite} (cases passed)", "bold"))
    table.width = sum(max(map(len, column)) + 3 for column in zip(headings, *rows, strict=True))
    out.print(table, crop=False, width=table.width)
    for verb, names in remedy(replays).items():
        show_line(out, f"Serving {_OLD} from {_NEW}'s parser {verb}: {', '.join(names)}")
    out.print()


def _show_fix(out: Console, fix: Fix, *, in_full: bool) -> None:
    name, wrong = (fix.entry.id, "bold"), fix.still_wrong
    untried = f"; not tried on {', '.join(fix.untried)}" if fix.untried else ""
    if wrong is None:
        tried = f"right on {counted(fix.total, 'pin')} and {counted(fix.neighbours, 'neighbour')}"
        show_line(out, ("FIXED  ", "green"), name, f"  {tried}{untried}")
        return
    why = _STILL_WRONG.get(wrong.origin, f"a neighbour with another {wrong.origin} fails")
    label = "NOT FIXED  " if wrong.origin == "control" else "PARTLY FIXED  "
    right = f"right on {fix.passing} of {counted(fix.total, 'pin')}"
    show_line(out, (label, "yellow"), name, f"  {right}; {why}")
    if in_full:
        show_line(out, f"  {wrong.case.family}/{wrong.target}: {wrong.problem}")
        show_case(out, wrong.case)
        row(out, "got", Text(in_one_line(wrong.observed), "red"))
        out.print()


def _show_failure(out: Console, replayed: Replayed, *, in_full: bool) -> None:
    saved = replayed.saved
    where = f"{replayed.entry.id}  {saved.case.family}/{replayed.target}"
    show_line(out, ("WRONG  ", "bold red"), (f"{where}: {_WORDS[replayed.standing]}", "bold"))
    if in_full:
        show_line(out, f"  {replayed.problem}")
        show_case(out, saved.case)
        if pin := saved.pins.get(replayed.target):
            row(out, "pinned", Text(in_one_line(pin.result)))
        row(out, "got", Text(in_one_line(replayed.outcome), "red"))
        which = "a generated pin" if replayed.generated else f"case {replayed.index}"
        row(out, "file", f"{replayed.entry.path}, {which}")
        out.print()
