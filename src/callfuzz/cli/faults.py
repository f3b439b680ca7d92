"""`callfuzz faults`."""

from pathlib import Path

import click

from callfuzz.cli import options as shared
from callfuzz.errors import UsageError, choose
from callfuzz.formats import family_named
from callfuzz.ranking.order import FOLDED, Scope
from callfuzz.reports.catalogue import catalogue
from callfuzz.reports.fault_list import show_fault, show_faults
from callfuzz.reports.terminal import console
from callfuzz.runner.regression.loading import entries_named, load_corpus
from callfuzz.targets.registry import BUILT_IN


@click.command()
@click.argument("name", metavar="[ID]", required=False)
@shared.families
@click.option(
    "--target", "targets", multiple=True, metavar="T", help="Only faults of this one. Repeatable."
)
@click.option("--all", "everything", is_flag=True, help="List exotic and by-design faults too.")
@shared.corpus
@shared.family_files()
@shared.as_json
def faults(
    name: str | None,
    families: tuple[str, ...],
    targets: tuple[str, ...],
    everything: bool,
    corpus: str | None,
    as_json: bool,
) -> int:
    """List the known faults, worst first, or show one.

    Needs no engine. --family and --target rank the faults by what they do there.
    """
    entries = load_corpus(corpus) if name is None else entries_named([Path(name)], corpus)
    known = {*BUILT_IN, *(target for entry in entries for _, target in entry.open_on())}
    scope = Scope(
        tuple(family_named(family).name for family in families),
        tuple(choose("target", target, known) for target in targets),
    )
    found = catalogue(entries, scope)
    if name is not None and not found:
        why = "is not open on those families and targets" if any(scope) else "is not a fault"
        raise UsageError(f"{name} {why}")
    if as_json:
        shown = [fault for fault in found if everything or name or fault.rank.tier not in FOLDED]
        listed = [fault.to_json() for fault in shown]
        shared.print_json({"faults": listed, "not_shown": len(found) - len(shown)})
    elif name and len(found) == 1:
        show_fault(console(), found[0])
    else:
        show_faults(console(), found, everything=everything)
    return 0
