"""The report as JUnit XML: a new finding fails, a known one is skipped."""

from functools import partial
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from callfuzz.finding import Finding
from callfuzz.reports import realistic
from callfuzz.reports.evidence import caveats, expected_label, replay, request_lines
from callfuzz.reports.grouping import in_one_line
from callfuzz.reports.overview import gaps
from callfuzz.reports.wire import clip, wire_text
from callfuzz.runner.record import Record
from callfuzz.visible import safe


def junit(record: Record, folder: Path | None) -> str:
    suite = Element("testsuite", name="callfuzz")
    test = partial(add_test, suite)
    failing = set()
    for finding in record.findings:
        place = f"{finding.case.family}.{finding.target}"
        name = f"{finding.property}/{finding.cause}"
        if finding.is_new():
            failing.add(place)
            body = _details(finding, replay(finding, folder, record.plan.engines))
            test(place, name, "failure", finding.summary, body)
        else:
            excuse = finding.fault or ", ".join(finding.labels)
            test(place, f"{name} [{excuse}]", "skipped", finding.summary)
    for fault, family, target in sorted(record.fixed):
        test(f"{family}.{target}", f"fixed [{fault}]")
    return run_document(suite, record, failing, passed="nothing new", verb="judged")


def run_document(
    suite: Element, record: Record, touched: set[str], *, passed: str, verb: str
) -> str:
    """Adds what went well outside the `touched` places, and what the run left undone."""
    test = partial(add_test, suite)
    # Without these, a clean run would look like one that tested nothing.
    for place in sorted({pair.replace("/", ".", 1) for pair in record.tally.judged} - touched):
        test(place, passed)
    for number, own in enumerate(record.own_faults, 1):
        problem = str(own["problem"])
        test("callfuzz", f"own fault {number}", "error", "a fault in callfuzz itself", problem)
    for name, sentence in gaps(record).items():
        test("callfuzz", name, "skipped", sentence, sentence)
    if not record.tally.cases:
        test("callfuzz", f"cases were {verb}", "error", f"the run {verb} no case")
    return document(suite, record.seconds)


def add_test(
    suite: Element, place: str, name: str, outcome: str = "", message: str = "", body: str = ""
) -> None:
    # XML 1.0 has no way to write most control characters, not even as references.
    case = SubElement(suite, "testcase", classname=safe(place, " "), name=safe(name, " "))
    if outcome:
        SubElement(case, outcome, message=safe(clip(message), " ")).text = safe(body)


def _details(finding: Finding, command: str) -> str:
    sections = {
        "request": clip("\n".join(request_lines(finding.case))),
        "output": wire_text(finding.case),
        expected_label(finding).lower(): clip(in_one_line(finding.expected)),
        "got": clip(in_one_line(finding.observed)),
        "realistic": realistic.in_lines(finding.example) if finding.example else "",
        "note": "\n".join(caveats(finding)),
        "replay": command,
    }
    return "\n".join(
        f"{label:<10}" + text.replace("\n", "\n" + " " * 10)
        for label, text in sections.items()
        if text
    )


def document(suite: Element, seconds: float) -> str:
    tags = {"failures": "failure", "errors": "error", "skipped": "skipped"}
    totals = {name: str(len(suite.findall(f"*/{tag}"))) for name, tag in tags.items()}
    suite.attrib |= {"tests": str(len(suite)), **totals, "time": f"{seconds:.2f}"}
    root = Element("testsuites", suite.attrib)
    root.append(suite)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
