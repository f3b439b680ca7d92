"""What a terminal shows when a run has ended."""

from pathlib import Path

from rich.console import Console
from rich.text import Text

from callfuzz.ranking.order import Rank
from callfuzz.reports.grouping import Group, groups, program, replay_command
from callfuzz.reports.overview import Overview, counted
from callfuzz.reports.terminal import badge, in_words, row, show_group
from callfuzz.runner.record import Record
from callfuzz.visible import safe

_NEW_IN_FULL = 30
_LONGEST_PLACES = 45
_KNOWN_IN_FULL = 3
_KNOWN_IN_BRIEF = 12


def show_run(out: Console, record: Record, folder: Path | None) -> None:
    """`folder` holds the findings' files."""
    overview = Overview.of(record)
    new, prominent = overview.new + overview.harmless, overview.prominent
    in_full = new[:_NEW_IN_FULL] or prominent[:_KNOWN_IN_FULL]
    for group in in_full:
        explanation = record.explanations.get(group.name, "")
        command = replay_command(group.lead, folder, record.plan.engines) if folder else ""
        show_group(out, group, explanation, command)
    rest = [group for group in prominent if group not in in_full]
    for group in new[_NEW_IN_FULL:] + rest[:_KNOWN_IN_BRIEF]:
        _brief(out, group, overview.rank(group))
    more = counted(len(rest) - _KNOWN_IN_BRIEF, "more fault") * (len(rest) > _KNOWN_IN_BRIEF)
    if left_out := ", ".join(filter(None, (more, overview.folded_in_words()))):
        out.print(Text.assemble(("KNOWN  ", "yellow"), f"… and {left_out}, all in the report"))
    _aside(out, record)
    _totals(out, record, new, overview.known)
    if folder:
        out.print(f"Saved in {safe(str(folder))}")
        if any(group.lead.is_new() for group in new):
            out.print(f"To make the new ones known: {program()} promote {safe(str(folder))}")


def _brief(out: Console, group: Group, rank: Rank) -> None:
    name, where = safe(group.name), safe(in_words(group.places(), _LONGEST_PLACES))
    line = badge(group.lead), (name, "bold"), f"  {rank.in_words()}", (f"  {where}", "dim")
    out.print(Text.assemble(*line))


def _aside(out: Console, record: Record) -> None:
    if record.divergences:
        out.print("\nDivergences (v1 and v2 differ, and the format does not say who is right):")
        for group in groups(record.divergences):
            out.print(Text(f"  {safe(group.name)}: {safe(', '.join(group.places()))}", "dim"))
    for fault in sorted({fault for fault, _, _ in record.fixed}):
        where = ", ".join(f"{f}/{t}" for name, f, t in sorted(record.fixed) if name == fault)
        out.print(Text.assemble(("FIXED  ", "green"), safe(f"{fault}  {where}")))
    for own in record.own_faults:
        out.print(Text("\nA fault in callfuzz itself; its case is in run.state:", "bold red"))
        row(out, "", str(own["problem"]).strip().splitlines()[-1])


def _totals(out: Console, record: Record, new: list[Group], known: list[Group]) -> None:
    tally, engines = record.tally, ", ".join(f"{e} {v}".strip() for e, v in record.engines.items())
    effort = f"{tally.cases:,} cases in {record.seconds:.0f} s, seed {record.plan.seed}"
    out.print(f"\n{effort}, on {safe(engines)}")
    if tally.gated:
        common = ", ".join(name for name, _ in tally.rejections.most_common(3))
        share = f"{1 - tally.rejected / tally.gated:.1%} of {tally.gated:,} valid turns"
        rejected = f"; {tally.rejected:,} rejected, most often with {common}" if common else ""
        out.print(f"Grammars admitted {share}{rejected}")
    if tally.ungated:
        out.print(f"{tally.ungated.total():,} cases had no grammar; the oracle alone gated them")
    for warning in Overview.of(record).warnings():
        out.print(Text(safe(warning), "yellow"))
    count = sum(group.lead.is_new() for group in new)
    verdict = f"{count} new {'fault' if count == 1 else 'faults'}, {len(known)} known"
    out.print(Text(verdict, "bold red" if count else "bold green"))
