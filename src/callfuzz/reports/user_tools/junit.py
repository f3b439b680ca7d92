"""A run on tools as JUnit XML: a test for each tool, which fails if the run fails on it."""

from xml.etree.ElementTree import Element

from callfuzz.reports.junit import add_test, document
from callfuzz.reports.user_tools.overview import ToolsOverview


def tools_junit(overview: ToolsOverview) -> str:
    suite, survey = Element("testsuite", name="callfuzz"), overview.survey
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
        add_test(suite, "tools", tool.label, outcome, message, body)
    for signature in survey.fuzzed:
        add_test(suite, "fuzzing", signature, "failure", "a new finding")
    if survey.exit_code() > 1 or not overview.record.finished:
        problems = "\n".join(str(own["problem"]) for own in overview.record.own_faults)
        add_test(suite, "callfuzz", "the run", "error", overview.result(), problems)
    return document(suite, overview.record.seconds)
