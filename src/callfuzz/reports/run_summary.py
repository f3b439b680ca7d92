"""What a terminal shows when a run has ended."""

from rich.console import Console
from rich.text import Text

from callfuzz.finding import Finding
from callfuzz.reports import comparison
from callfuzz.reports.comparison import ComparisonOverview
from callfuzz.reports.grouping import program
from callfuzz.reports.overview import Overview
from callfuzz.reports.terminal import badge, row, show_case, show_group, show_line
from callfuzz.reports.user_tools.overview import ToolsOverview
from callfuzz.reports.user_tools.summary import show_survey
from callfuzz.reports.words import counted, releases
from callfuzz.visible import shared_ends

_NEW_IN_FULL = 30
_LONGEST_PLACES = 45
_KNOWN_IN_FULL = 3
_KNOWN_IN_BRIEF = 12
_STYLES = {"broken": "bold red", "changed": "bold yellow", "fixed": "bold green"}


def show_run(out: Console, overview: Overview | ComparisonOverview | ToolsOverview) -> None:
    match overview:
        case Overview():
            _show_fuzzing(out, overview)
        case ComparisonOverview():
            _show_comparison(out, overview)
        case ToolsOverview():
            show_survey(out, overview)


def _show_fuzzing(out: Console, overview: Overview) -> None:
    record, folder = overview.record, overview.folder
    new, prominent = overview.new + overview.harmless, overview.prominent
    in_full = new[:_NEW_IN_FULL] or prominent[:_KNOWN_IN_FULL]
    for group in in_full:
        explanation = record.explanations.get(group.name, "")
        show_group(out, group, explanation, overview.replay(group.lead) if folder else "")
    rest = [group for group in prominent if group not in in_full]
    for group in new[_NEW_IN_FULL:] + rest[:_KNOWN_IN_BRIEF]:
        rank, where = overview.rank(group).in_words(), group.where(_LONGEST_PLACES)
        show_line(out, badge(group.lead), (group.name, "bold"), f"  {rank}", (f"  {where}", "dim"))
    more = counted(len(rest) - _KNOWN_IN_BRIEF, "more fault") * (len(rest) > _KNOWN_IN_BRIEF)
    if left_out := ", ".join(filter(None, (more, overview.folded_in_words()))):
        show_line(out, ("KNOWN  ", "yellow"), f"… and {left_out}, all in the report")
    _aside(out, overview)
    _totals(out, overview)
    if folder:
        show_line(out, f"Saved in {folder}")
        if overview.new:
            show_line(out, f"To make the new ones known: {program()} promote {folder}")


def _aside(out: Console, overview: Overview) -> None:
    if overview.divergences:
        title = "Divergences (v1 and v2 differ, and the format does not say who is right):"
        show_line(out, f"\n{title}")
        for group in overview.divergences:
            show_line(out, (f"  {group.name}: {', '.join(group.places())}", "dim"))
    for fault, families in overview.fixed.items():
        where = ", ".join(f"{family}/{t}" for family, targets in families.items() for t in targets)
        show_line(out, ("FIXED  ", "green"), f"{fault}  {where}")
    for own in overview.record.own_faults:
        show_line(out, ("\nA fault in callfuzz itself; its case is in run.state:", "bold red"))
        row(out, "", str(own["problem"]).strip().splitlines()[-1])


def _totals(out: Console, overview: Overview) -> None:
    record, tally = overview.record, overview.record.tally
    effort = f"{tally.cases:,} cases in {record.seconds:.0f} s, seed {record.plan.seed}"
    show_line(out, f"\n{effort}, on {releases(record.engines)}")
    if tally.gated:
        common = ", ".join(name for name, _ in tally.rejections.most_common(3))
        share = f"{1 - tally.rejected / tally.gated:.1%} of {tally.gated:,} valid turns"
        rejected = f"; {tally.rejected:,} rejected, most often with {common}" if common else ""
        show_line(out, f"Grammars admitted {share}{rejected}")
    if tally.ungated:
        ungated = tally.ungated.total()
        show_line(out, f"{ungated:,} cases had no grammar; the oracle alone gated them")
    for warning in overview.warnings():
        show_line(out, (warning, "yellow"))
    verdict = f"{counted(len(overview.new), 'new fault')}, {len(overview.known)} known"
    show_line(out, (verdict, "bold red" if overview.new else "bold green"))


def _show_comparison(out: Console, overview: ComparisonOverview) -> None:
    record, folder = overview.record, overview.folder
    for kind, found in overview.found.items():
        for number, group in enumerate(found[: comparison.IN_BRIEF]):
            mark = f"{kind.upper():<8}", _STYLES[kind]
            show_line(out, mark, (group.name, "bold"), (f"  {group.where()}", "dim"))
            show_line(out, f"  {comparison.gist(group.lead)}")
            if number < comparison.IN_FULL[kind]:
                _show_difference(out, group.lead, overview.replay(group.lead))
        if len(found) > comparison.IN_BRIEF:
            show_line(out, f"        … and {len(found) - comparison.IN_BRIEF} more, all in --json")
    out.print()
    for line in filter(None, (overview.there_before(), *overview.scope())):
        show_line(out, line)
    if folder:
        show_line(out, f"Saved in {folder}")
    show_line(out, (overview.headline(), "bold red" if record.exit_code() else "bold green"))


def _show_difference(out: Console, finding: Finding, command: str) -> None:
    show_case(out, finding.case)
    shown = dict(comparison.results(finding))
    head, tail = shared_ends(shown["base"], shown["yours"])
    for label, text in shown.items():
        line = Text(text)
        if label != "expected":
            line.stylize("bold underline", head, len(text) - tail)
        row(out, label, line)
    for label, text in comparison.source_lines(finding):
        row(out, label, text)
    if finding.change == "broken":
        row(out, "replay", command, "cyan")
    out.print()
