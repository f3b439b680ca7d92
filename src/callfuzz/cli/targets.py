"""`callfuzz targets`."""

import click
from rich import box
from rich.table import Table

from callfuzz.cli import options as shared
from callfuzz.exact_json import JsonObject
from callfuzz.formats import ALIASES, FAMILIES, UNCOVERED
from callfuzz.reports.progress import say
from callfuzz.reports.terminal import console, show_line
from callfuzz.targets.engines import Engines, start
from callfuzz.targets.options import EngineOptions
from callfuzz.targets.registry import BUILT_IN_TARGETS, READY_TARGETS
from callfuzz.visible import safe


@click.command()
@shared.engine_options
@shared.as_json
def targets(options: EngineOptions, as_json: bool) -> int:
    """List the families, the targets and their engines' versions."""
    with start(options, say, READY_TARGETS) as engines:
        listing = _listing(engines)
    if as_json:
        shared.print_json(listing)
    else:
        _show(listing)
    return 0


def _listing(engines: Engines) -> JsonObject:
    about = {name: engines.targets[name].about for name in engines.selected}
    registered = {family for target in about.values() for family in target.families}
    families: JsonObject = {
        name: {
            "covered": True,
            "targets": engines.serving(name),
            "source": family.source,
            "verified": family.verified,
            "aliases": [alias for alias, meant in ALIASES.items() if meant == name],
        }
        for name, family in FAMILIES.items()
    }
    for name in sorted(registered - FAMILIES.keys() - ALIASES.keys()):
        reason = UNCOVERED.get(name, "callfuzz has no writer for it")
        families[name] = {"covered": False, "targets": engines.serving(name), "reason": reason}
    described = {
        name: {"mode": t.mode, "engine": t.engine, "version": t.version, "notes": dict(t.notes)}
        for name, t in about.items()
    }
    return {"engines": engines.versions(), "targets": described, "families": families}


def _show(listing: JsonObject) -> None:
    out, names = console(), list(listing["targets"])
    headings = (safe(name).replace("-", "\n", 1) for name in names)
    table = Table("family", *headings, "format", box=box.SIMPLE_HEAD, pad_edge=False)
    table.width = 28 + sum(max(map(len, name.split("-", 1))) + 3 for name in names)
    covered = {name: family for name, family in listing["families"].items() if family["covered"]}
    for name, family in covered.items():
        marks = ("yes" if target in family["targets"] else "-" for target in names)
        table.add_row(name, *marks, "verified" if family["verified"] else "unverified")
    out.print(table, crop=False, width=table.width)
    for name, family in listing["families"].items():
        if name not in covered:
            show_line(out, f"Not covered: {name}: {family['reason']}")
    aliases = ", ".join(f"{alias} ({meant})" for alias, meant in ALIASES.items())
    show_line(out, f"Aliases: {aliases}")
    out.print()
    for name, target in listing["targets"].items():
        show_line(out, f"{name:<18} {target['mode']:<8} {target['engine']} {target['version']}")
        for note in dict.fromkeys(target["notes"].values()):
            show_line(out, (f"{'':<18} {note}", "dim"))
    if others := [name for name in BUILT_IN_TARGETS if name not in (*names, *READY_TARGETS)]:
        show_line(out, f"Set up when named with --target: {', '.join(others)}")
