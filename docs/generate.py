"""Rewrites the parts of the manual that are made from the code: `python docs/generate.py`."""

import inspect
import re
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from pathlib import Path

import click
from rich.console import Console

from callfuzz import cli
from callfuzz.corpus import store
from callfuzz.corpus.entry import Entry
from callfuzz.formats import UNCOVERED, Family
from callfuzz.formats.built_in import BUILT_IN
from callfuzz.ranking.harm import OF_CALLS
from callfuzz.ranking.order import EVERYDAY, FOLDED, TIERS
from callfuzz.reports import engine_choice, markdown
from callfuzz.reports.catalogue import Listed, catalogue
from callfuzz.reports.fault_list import show_fault
from callfuzz.reports.replay_summary import remedy, suite_table
from callfuzz.reports.words import counted, in_words
from callfuzz.runner.regression.replaying import replay
from callfuzz.targets.engines import Engines, prepare
from callfuzz.targets.registry import READY_TARGETS
from callfuzz.triage.judge import Judge

DOCS = Path(__file__).parent
MARK = "<!-- The rest of this page is written by docs/generate.py. -->\n"
_BEGIN, _END = "<!-- Written by docs/generate.py. -->", "<!-- End of what it writes. -->"
_PART = re.compile(f"{re.escape(_BEGIN)}.*?{re.escape(_END)}", re.DOTALL)
_LONGEST_PLACES = 70
_FAMILIES_IN_THE_README = 6


def _table(headings: Sequence[str], *rows: Sequence[str]) -> Iterator[str]:
    for row in (headings, ["---"] * len(headings), *rows):
        yield "| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |"


def _link(fault: str) -> str:
    return f"[{fault}](../corpus/faults/{fault}.json)"


def _upstream(entry: Entry) -> str:
    links = (f"[{n}]({address})" for n, address in enumerate(entry.upstream or (), 1))
    return "" if entry.upstream is None else " ".join(links) or "none found"


def faults(listed: Sequence[Listed]) -> Iterator[str]:
    def row(fault: Listed) -> list[str]:
        entry, rank = fault.entry, fault.rank
        what = f"**{entry.title}.** {entry.summary}" if entry.title else entry.summary
        what = " ".join(filter(None, (f"{_link(entry.id)}<br>{what}", entry.citation)))
        where = in_words(fault.places, _LONGEST_PLACES)
        return [what, rank.share(), rank.harm, where, entry.served, _upstream(entry)]

    served = "[Served](ranking.md#does-a-client-see-it)"
    headings = ["Fault", "Reach", "Harm", "Where", served, "Reported"]
    for tier, meaning in TIERS.items():
        rows = [row(fault) for fault in listed if fault.rank.tier == tier]
        table = "\n".join(_table(headings, *rows))
        yield f"\n## {tier.capitalize()}\n\n{meaning}\n"
        yield markdown.folded(counted(len(rows), "fault"), table) if tier in FOLDED else table


def _shares(choice: engine_choice.Table, families: Iterable[str], page: str) -> Iterator[str]:
    def shown(cell: engine_choice.Cell | None) -> str:
        text = cell.text.replace("*", "\\*") if cell else ""
        return f"[{text}]({page}#{cell.anchor})" if cell and cell.has_details else text

    rows = ([f, *(shown(choice.rows[f].get(t)) for t in choice.targets)] for f in families)
    return _table(["Family", *choice.targets], *rows)


def engines_page() -> Iterator[str]:
    choice = engine_choice.table()
    yield ""
    yield from _shares(choice, choice.rows, "")
    yield f"\nMeasured on {', '.join(choice.releases())}."
    for family, cells in choice.rows.items():
        for target in (t for t in choice.targets if t in cells and cells[t].has_details):
            cell = cells[target]
            yield f"\n### {family} on {target}\n"
            yield f"{cell.pair.intact} of {counted(cell.pair.counted, 'call')} arrive intact.\n"
            for fault in cell.faults:
                name = f" {_link(fault.id)}" if fault.id else ""
                yield f"- {fault.title.removesuffix('.')} ({fault.effect}).{name}"
            yield from (f"- {markdown.sentence(note)}" for note in cell.notes())


def worst(listed: Sequence[Listed]) -> Iterator[str]:
    """For the README."""
    everyday = [fault for fault in listed if fault.rank.tier == EVERYDAY]
    harmful = sum(fault.rank.harm in OF_CALLS for fault in everyday)
    yield (
        f"\nIt has found [{len(everyday)} faults that everyday use meets](docs/faults.md) in the "
        f"engines' pinned releases.\n{harmful} of them change, lose or block a call. The worst:\n"
    )
    out = Console(file=(text := StringIO()), color_system=None, soft_wrap=True)
    show_fault(out, everyday[0], briefly=True)
    yield markdown.block(f"$ callfuzz faults {everyday[0].entry.id}\n{text.getvalue()}…", "console")


def widely_served() -> Iterator[str]:
    """For the README."""
    choice = engine_choice.table()
    families = sorted(choice.rows, key=lambda family: -len(choice.rows[family]))
    yield ""
    yield from _shares(choice, families[:_FAMILIES_IN_THE_README], "docs/engines.md")


def conformance(entries: Sequence[Entry], engines: Engines) -> Iterator[str]:
    suite = [entry for entry in entries if entry.suite]
    replays = list(replay(suite, Judge(engines)))
    headings, *rows = suite_table(replays)
    linked = [[f"[{n}](../corpus/conformance/deepseek_v41/{n}.json)", *rest] for n, *rest in rows]
    yield ""
    yield from _table(headings, *linked)
    yield "\nServing v1's interface from v2's parser, as Dynamo's maintainers have proposed:\n"
    for verb, names in remedy(replays).items():
        yield f"- {verb} {', '.join(f'`{name}`' for name in names)}"


def _command(name: str, command: click.Command) -> Iterator[str]:
    context = click.Context(command, info_name=name)
    usage = " ".join(["callfuzz", name, *command.collect_usage_pieces(context)])
    flags = filter(None, (parameter.get_help_record(context) for parameter in command.params))
    yield f"\n## {name}\n\n```text\n{usage}\n```\n\n{inspect.cleandoc(command.help or '')}\n"
    rows = ([f"`{flag}`", " ".join(meaning.split())] for flag, meaning in flags)
    yield from _table(["Flag", "Meaning"], *rows)


def commands() -> Iterator[str]:
    context = click.Context(cli.callfuzz)
    named = {n: c for n in cli.COMMANDS if (c := cli.callfuzz.get_command(context, n))}
    rows = ([f"[{name}](#{name})", c.get_short_help_str(100)] for name, c in named.items())
    yield ""
    yield from _table(["Command", "What it does"], *rows)
    for name, command in named.items():
        yield from _command(name, command)


def _rules(family: Family) -> Iterator[str]:
    if family.untyped:
        yield "Untyped."
    if not family.allows_parallel:
        yield "One call."
    if not family.allows_content:
        yield "No prose beside the calls."
    elif not family.allows_epilogue:
        yield "No prose after the calls."
    if family.reasoning and family.reasoning.always:
        yield "Always starts in reasoning."


def family_table() -> Iterator[str]:
    def row(family: Family) -> list[str]:
        aliases = f" ({', '.join(family.aliases)})" if family.aliases else ""
        source = family.source + ("" if family.verified else " (**unverified**)")
        tokens = " ".join(f"`{token}`" for token in family.special_tokens)
        return [f"`{family.name}`{aliases}", source, " ".join(_rules(family)), tokens]

    rows = (row(family) for family in sorted(BUILT_IN, key=lambda family: family.name))
    yield ""
    yield from _table(["Family (aliases)", "Taken from", "Rules", "Special tokens"], *rows)
    yield ""
    yield from (f"- `{name}` is not covered: {reason}." for name, reason in UNCOVERED.items())


def _readme(*parts: Iterator[str]) -> str:
    """Each part stands between a pair of marks."""
    left = iter(parts)
    text = (DOCS.parent / "README.md").read_text("utf-8")
    return _PART.sub(lambda _: "\n".join([_BEGIN, *next(left), "", _END]), text)


def _below_the_mark(made: dict[str, Iterator[str]]) -> dict[Path, str]:
    intros = {name: (DOCS / name).read_text("utf-8").partition(MARK)[0] for name in made}
    return {DOCS / n: intros[n] + MARK + "\n".join(lines) + "\n" for n, lines in made.items()}


def reference_pages() -> dict[Path, str]:
    """Those that need no engine."""
    return _below_the_mark({"commands.md": commands(), "families.md": family_table()})


def pages(engines: Engines) -> dict[Path, str]:
    entries = store.read_entries([store.SHIPPED])
    # What only callfuzz's own configuration of an engine shows is no fault of that engine.
    listed = catalogue(e for e in entries if e.open_on() and not e.extra.get("own_configuration"))
    made = {
        "faults.md": faults(listed),
        "engines.md": engines_page(),
        "conformance.md": conformance(entries, engines),
    }
    readme = _readme(worst(listed), widely_served())
    return _below_the_mark(made) | {DOCS.parent / "README.md": readme}


def main() -> None:
    with Engines(prepare(defaults=READY_TARGETS)) as running:
        for path, text in (reference_pages() | pages(running)).items():
            path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
