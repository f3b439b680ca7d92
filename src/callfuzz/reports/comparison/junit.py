"""A comparison as JUnit XML: a test fails if the run fails on it."""

from pathlib import Path
from xml.etree.ElementTree import Element

from callfuzz.reports.comparison.verdicts import Verdicts, details, gist
from callfuzz.reports.evidence import replay
from callfuzz.reports.junit import add_test, run_document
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
    return run_document(suite, record, touched, passed="nothing broken or changed", verb="compared")
