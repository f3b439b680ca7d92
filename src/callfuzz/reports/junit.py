"""The report as JUnit XML. A test fails if the run fails on it, and a known finding is skipped."""

from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from callfuzz.finding import Finding
from callfuzz.reports import realistic
from callfuzz.reports.comparison import ComparisonOverview, details, gist
from callfuzz.reports.evidence import caveats, expected_label, request_lines
from callfuzz.reports.grouping import in_one_line
from callfuzz.reports.overview import Overview, gaps
from callfuzz.reports.user_tools.overview import ToolsOverview
from callfuzz.reports.wire import clip, wire_text
from callfuzz.reports.words import LABEL_WIDTH, labelled
from callfuzz.runner.record import Record
from callfuzz.visible import safe


class _Test(NamedTuple):
    place: str
    name: str
    # The tag of its result. Empty if it passes.
    outcome: str = ""
    message: str = ""
    body: str = ""


def junit(overview: Overview | ComparisonOverview | ToolsOverview) -> str:
    match overview:
        case Overview():
            tests = _of_fuzzing(overview)
        case ComparisonOverview():
            tests = _of_comparison(overview)
        case ToolsOverview():
            tests = _of_tools(overview)
    suite = Element("testsuite", name="callfuzz")
    for place, name, outcome, message, body in tests:
        # XML 1.0 has no way to write most control characters, not even as references.
        case = SubElement(suite, "testcase", classname=safe(place, " "), name=safe(name, " "))
        if outcome:
            SubElement(case, outcome, message=safe(clip(message), " ")).text = safe(body)
    tags = {"failures": "failure", "errors": "error", "skipped": "skipped"}
    totals = {name: str(len(suite.findall(f"*/{tag}"))) for name, tag in tags.items()}
    suite.attrib |= {"tests": str(len(suite)), **totals, "time": f"{overview.record.seconds:.2f}"}
    root = Element("testsuites", suite.attrib)
    root.append(suite)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _of_fuzzing(overview: Overview) -> Iterator[_Test]:
    record, failing = overview.record, set()
    for finding in record.findings:
        place, name = _place(finding), f"{finding.property}/{finding.cause}"
        if finding.is_new():
            failing.add(place)
            body = _details(finding, overview.replay(finding))
            yield _Test(place, name, "failure", finding.summary, body)
        else:
            excuse = finding.fault or ", ".join(finding.labels)
            yield _Test(place, f"{name} [{excuse}]", "skipped", finding.summary)
    for fault, family, target in sorted(record.fixed):
        yield _Test(f"{family}.{target}", f"fixed [{fault}]")
    yield from _of_the_run(record, failing, passed="nothing new", verb="judged")


def _of_comparison(overview: ComparisonOverview) -> Iterator[_Test]:
    record, touched = overview.record, set()
    changed = "failure" if record.plan.fails_on_changed else "skipped"
    for kind, outcome in (("broken", "failure"), ("changed", changed), ("fixed", "")):
        for group in overview.found[kind]:
            lead, body = group.lead, details(group.lead)
            if kind == "broken":
                body += f"\n{'replay':<{LABEL_WIDTH}}{overview.replay(lead)}"
            if outcome:
                touched |= set(map(_place, group.findings))
            yield _Test(_place(lead), f"{kind}: {group.name}", outcome, gist(lead), body)
    yield from _of_the_run(record, touched, passed="nothing broken or changed", verb="compared")


def _of_tools(overview: ToolsOverview) -> Iterator[_Test]:
    for tool in overview.tools:
        found = [entry for entry in (*tool.own, *tool.shared) if overview.matters(entry)]
        body = "\n\n".join(map(overview.in_plain_text, found))
        outcome, message = "", "; ".join(entry.problem.about.summary for entry in found)
        if tool.fails:
            outcome = "failure"
        elif tool.verdict == "untried":
            outcome, message = "skipped", "no call of it could be judged"
        elif tool.verdict == "broken":
            outcome, message = "skipped", "broken, which the baseline or --fail-on lets pass"
        yield _Test("tools", tool.label, outcome, message, body)
    for signature in overview.survey.fuzzed:
        yield _Test("fuzzing", signature, "failure", "a new finding")
    if overview.survey.exit_code() > 1 or not overview.record.finished:
        problems = "\n".join(str(own["problem"]) for own in overview.record.own_faults)
        yield _Test("callfuzz", "the run", "error", overview.result(), problems)


def _of_the_run(record: Record, touched: set[str], *, passed: str, verb: str) -> Iterator[_Test]:
    """What went well outside the `touched` places, and what the run left undone."""
    # Without these, a clean run would look like one that tested nothing.
    for place in sorted({pair.replace("/", ".", 1) for pair in record.tally.judged} - touched):
        yield _Test(place, passed)
    for n, own in enumerate(record.own_faults, 1):
        problem = str(own["problem"])
        yield _Test("callfuzz", f"own fault {n}", "error", "a fault in callfuzz itself", problem)
    for name, sentence in gaps(record).items():
        yield _Test("callfuzz", name, "skipped", sentence, sentence)
    if not record.tally.cases:
        yield _Test("callfuzz", f"cases were {verb}", "error", f"the run {verb} no case")


def _place(finding: Finding) -> str:
    return f"{finding.case.family}.{finding.target}"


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
    return labelled((label, text) for label, text in sections.items() if text)
