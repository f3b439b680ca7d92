"""What a terminal shows of one checked case."""

from collections.abc import Mapping

from rich.console import Console

from callfuzz.oracles.risks import unbounded_strings
from callfuzz.reports.grouping import groups
from callfuzz.reports.terminal import badge, row, show_case, show_line, show_results
from callfuzz.result import Acceptance
from callfuzz.runner.regression.checking import Checked

_ALLOWED = {
    "drift": "the call that was meant, an error and the text as content are all right",
    "quoting": "the prose and the real calls must arrive, and a mention is no call",
}


def show_check(out: Console, checked: Checked, explanations: Mapping[str, str]) -> None:
    verdict = checked.verdict
    show_case(out, checked.case)
    row(out, "oracle", f"{verdict.status}: {verdict.reason}" if verdict.reason else verdict.status)
    if meant := verdict.meant:
        row(out, meant.property, f"{meant.kind}: {_ALLOWED[meant.property]}")
    for error in verdict.schema_errors:
        row(out, "invalid", error)
    grammars = {t: r for t, r in checked.results.items() if isinstance(r, Acceptance)}
    parsers = {t: r for t, r in checked.results.items() if t not in grammars}
    wrong = {finding.target for finding in checked.findings}
    show_results(out, verdict.result, parsers | grammars, wrong)
    if unbounded := ", ".join(unbounded_strings(checked.case)):
        row(out, "risk", f"no maxLength, so no grammar can make it end: {unbounded}", "dim")
    for risk in checked.risks:
        row(out, "risk", risk)
    for part in checked.left_out:
        row(out, "left out", part)
    out.print()
    for group in groups(checked.findings):
        finding = group.lead
        show_line(out, badge(finding), (finding.signature(), "bold"))
        show_line(out, f"  {finding.summary}")
        row(out, "on", ", ".join(f"{f.target} ({f.engines[f.target]})" for f in group.findings))
        if finding.fault:
            row(out, "fault", f"{finding.fault}: {explanations[finding.fault]}")
        for note in {f.note for f in group.findings} - {""}:
            row(out, "note", note)
    if checked.not_judged:
        why = f"Cannot judge the calls: {checked.not_judged}."
        show_line(out, (f"{why} Only crashes and chunking were checked.", "yellow"))
    elif not checked.findings and checked.left_out:
        doubt = "Judged in part: nothing else is wrong, but see what was left out."
        show_line(out, (doubt, "yellow"))
    elif not checked.findings:
        show_line(out, ("No finding.", "green"))
