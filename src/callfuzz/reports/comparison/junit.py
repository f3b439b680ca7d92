"""A comparison as JUnit XML: a test fails if the run fails on it."""

from pathlib import Path
from xml.etree.ElementTree import Element

from callfuzz.reports.comparison.verdicts import Verdicts, details, gist
from callfuzz.reports.evidence import replay
from callfuzz.reports.junit import add_test, document
from callfuzz.runner.record import Record


def comparison_junit(record: Record, folder: Path | None) -> str:
    suite, touched = Element("testsuite", name="callfuzz"), set()
    outcomes = {
        "broken": "failure",
        "changed": "failure" if record.plan.fails_on_changed else "skipped",
        "fixed": "",
    }
    for kind, found in Verdicts.of(record).found.items():
        for group in found:
            lead = group.lead
            body = details(lead)
            if kind == "broken":
                body += f"\n{'replay':<10}{replay(lead, folder, record.plan.engines)}"
            if kind != "fixed":
                touched |= {f"{f.case.family}.{f.target}" for f in group.findings}
            place = f"{lead.case.family}.{lead.target}"
            add_test(suite, place, f"{kind}: {group.name}", outcomes[kind], gist(lead), body)
    # Without these, a clean run would look like one that tested nothing.
    for place in sorted({pair.replace("/", ".", 1) for pair in record.tally.judged} - touched):
        add_test(suite, place, "nothing broken or changed")
    for number, own in enumerate(record.own_faults, 1):
        problem = str(own["problem"])
        add_test(suite, "callfuzz", f"own fault {number}", "error", "a fault in callfuzz", problem)
    if not record.tally.cases:
        add_test(suite, "callfuzz", "cases were compared", "error", "the run compared no case")
    return document(suite, record.seconds)
