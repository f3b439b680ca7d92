"""What a terminal shows of the corpus's faults."""

import shlex
from collections.abc import Sequence
from itertools import groupby

from rich.console import Console

from callfuzz.ranking.order import FOLDED, TIERS
from callfuzz.reports.catalogue import Listed
from callfuzz.reports.grouping import program
from callfuzz.reports.overview import folded_in_words
from callfuzz.reports.terminal import row, show_case, show_example, show_line, show_results
from callfuzz.reports.wire import clip
from callfuzz.reports.words import in_words
from callfuzz.visible import safe

_LONGEST_TITLE = 160
_LONGEST_PLACES = 45


def show_faults(out: Console, faults: Sequence[Listed], *, everything: bool) -> None:
    shown = [fault for fault in faults if everything or fault.rank.tier not in FOLDED]
    for tier, numbered in groupby(enumerate(shown, 1), lambda item: item[1].rank.tier):
        show_line(out, (tier.capitalize(), "bold"), (f"  {TIERS[tier]}", "dim"))
        show_line(out, ("   #  reach  harm          fault", "dim"))
        for number, fault in numbered:
            figures = f"{number:>4}  {fault.rank.share():>5}  {fault.rank.harm:<12}  "
            where = f"  {in_words(fault.places, _LONGEST_PLACES) or 'fixed'}"
            show_line(out, figures, (fault.entry.id, "bold"), (where, "dim"))
            show_line(out, " " * 13 + safe(clip(fault.title, _LONGEST_TITLE), keep=" "))
        out.print()
    if not faults:
        show_line(out, "No fault of the corpus is open there.")
    elif not everything and (rest := folded_in_words(fault.rank for fault in faults)):
        show_line(out, f"Not shown: {rest}. --all lists them.")
    if any(fault.rank.reach is None for fault in shown):
        show_line(out, "A reach of ? was not measured. Only the shipped corpus is.")


def show_fault(out: Console, fault: Listed, *, briefly: bool = False) -> None:
    """`briefly` ends after the realistic case."""
    entry, rank = fault.entry, fault.rank
    show_line(out, (entry.id, "bold"), (f"  [{rank.tier}]", "dim"))
    for line in filter(None, (entry.title, entry.summary)):
        show_line(out, f"  {safe(line, keep=' ')}")
    reports = "not looked up" if entry.upstream is None else " ".join(entry.upstream)
    facts = {
        "open on": in_words(fault.places) or "nothing: it is fixed",
        "served": entry.served,
        "citation": entry.citation,
        "upstream": reports or "no report was found",
        "aliases": ", ".join(entry.aliases),
    }
    for label in filter(facts.get, facts):
        row(out, label, facts[label])
    if fault.example:
        out.print()
        show_example(out, fault.example)
    if briefly or not fault.best_pin:
        return
    number, smallest = fault.best_pin
    out.print()
    row(out, "smallest", f"on {smallest.case.family}/{smallest.target}: {smallest.summary}", "bold")
    show_case(out, smallest.case)
    show_results(out, smallest.expected, smallest.results, {smallest.target}, smallest.property)
    row(out, "engine", smallest.engines[smallest.target])
    row(out, "report", f"{program()} export {shlex.quote(entry.id)} --pin {number}", "cyan")
