"""What a terminal shows of one checked case."""

from collections.abc import Mapping

from rich.console import Console
from rich.text import Text

from callfuzz.oracles.risks import unbounded_strings
from callfuzz.reports.grouping import groups
from callfuzz.reports.terminal import badge, row, show_case, show_results
from callfuzz.result import Acceptance
from callfuzz.runner.regression.checking import Checked
from callfuzz.visible import safe


def show_check(out: Console, checked: Checked, explanations: Mapping[str, str]) -> None:
    verdict = checked.verdict
    show_case(out, checked.case)
    row(out, "oracle", f"{verdict.status}: {verdict.reason}" if verdict.reason else verdict.status)
    for error in verdict.schema_errors:
        row(out, "invalid", error)
    grammars = {t: r for t, r in checked.results.items() if isinstance(r, Acceptance)}
    parsers = {t: r for t, r in checked.results.items() if t not in grammars}
    wrong = {finding.target for finding in checked.findings}
    show_results(out, verdict.result, parsers | grammars, wrong)
    if unbounded := ", ".join(unbounded_strings(checked.case)):
        row(out, "risk", f"no maxLength, so no grammar can make it end: {unbounded}", "dim")
    out.print()
    for group in groups(checked.findings):
        finding = group.lead
        out.print(Text.assemble(badge(finding), (safe(finding.signature()), "bold")))
        out.print(Text(f"  {safe(finding.summary)}"))
        row(out, "on", ", ".join(f"{f.target} ({f.engines[f.target]})" for f in group.findings))
        if finding.fault:
            row(out, "fault", f"{finding.fault}: {explanations[finding.fault]}")
        for note in {f.note for f in group.findings} - {""}:
            row(out, "note", note)
    if not checked.findings:
        out.print(Text("No finding.", "green"))
