"""What the reports say."""

import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from callfuzz.finding import SPLIT_TOKEN
from callfuzz.properties import DIVERGENCE
from callfuzz.reports import across_engines, evidence, figures, wire
from callfuzz.reports.ci_summary import ci_summary
from callfuzz.reports.comparison.junit import comparison_junit
from callfuzz.reports.grouping import groups
from callfuzz.reports.junit import junit
from callfuzz.reports.overview import Overview
from callfuzz.reports.page import page
from callfuzz.reports.writing import write_reports
from callfuzz.result import Acceptance, Result
from callfuzz.targets.options import EngineOptions


def test_new_findings_fail_and_known_ones_are_skipped(make_record, make_finding):
    record = make_record(
        make_finding(),
        make_finding(cause="entities", fault="v1-decodes"),
        make_finding(cause="split", labels=(SPLIT_TOKEN,)),
        make_finding(property=DIVERGENCE),
    )
    (suite,) = ElementTree.fromstring(junit(record, None))
    outcomes = {(t.get("classname"), t.get("name")): [part.tag for part in t] for t in suite}
    assert outcomes == {
        ("deepseek_v4.v1-batch", "arguments/edge-whitespace"): ["failure"],
        ("deepseek_v4.v1-batch", "arguments/entities [v1-decodes]"): ["skipped"],
        ("deepseek_v4.v1-batch", "arguments/split [split-token]"): ["skipped"],
        ("deepseek_v4.v2-unified", "nothing new"): [],
    }
    totals = [suite.get(name) for name in ("tests", "failures", "skipped", "errors")]
    assert totals == ["4", "1", "2", "0"]


def test_reports_lead_with_new_then_fixed_then_still_open(make_record, make_finding):
    record = make_record(
        make_finding(cause="entities", fault="still-there"),
        make_finding(cause="fresh-one"),
        make_finding(property=DIVERGENCE, cause="undecided"),
        fixed={("now-mended", "deepseek_v4", "v1-batch")},
        finished=False,
    )
    record.tally.ungated["hermes"] = 5
    for render in (page, ci_summary):
        text = render(Overview.of(record), None)
        order = ("interrupted", "fresh-one", "now-mended", "still-there", "hermes", "undecided")
        assert sorted(order, key=text.index) == list(order)


def test_the_matrix_tells_clean_from_untried(make_record, make_finding):
    record = make_record(
        make_finding(),
        make_finding(cause="entities", fault="v1-decodes"),
        make_finding("glm47", target="vllm"),
    )
    matrix = figures.matrix(Overview.of(record))
    assert matrix.targets == ["v1-batch", "v2-unified", "vllm"]
    assert matrix.rows == {
        "deepseek_v4": {"v1-batch": figures.Cell(100, 1, 1), "v2-unified": figures.Cell(90)},
        "glm47": {"vllm": figures.Cell(0, new=1)},
    }


def test_the_plot_rises_at_the_first_sight_of_each_fault(make_record, make_finding):
    record = make_record(
        make_finding(seconds=9.0),
        make_finding("glm47", seconds=5.0),
        make_finding(cause="entities", fault="v1-decodes", seconds=1.0),
    )
    points = [(p.x, p.y, p.is_new) for p in figures.timeline(Overview.of(record))]
    assert points == [(100, 500, False), (500, 0, True)]


def test_features_that_no_case_had_are_listed(make_record):
    record = make_record()
    counts = figures.exercised(record.tally)["Schema features"]
    assert (counts["enum"], counts["recursion"]) == (7, 0)
    never = ci_summary(Overview.of(record), None).partition("Never exercised")[2]
    assert "`recursion`" in never
    assert "`enum`" not in never


def test_a_fault_is_shown_against_every_engine(make_finding, make_case):
    case = make_case(content="Hello. ")
    right = Result(content="Hello. ", calls=make_finding().observed.calls)
    results = {
        "mine": right,
        "sglang": Result(),
        "vllm": replace(right, content="Hello."),
        "v2-unified": replace(right, content="Hello."),
    }
    (group,) = groups(
        [make_finding(target="v2-unified", case=case, expected=right, results=results)]
    )
    assert [*across_engines.marks(group).items()] == [
        ("v2-unified", "wrong"),
        ("vllm", "allowed"),  # Its policy lets it trim content.
        ("sglang", "wrong"),
        ("mine", "right"),
    ]


def test_only_another_engines_grammar_makes_a_crossing(make_record, make_finding):
    admitted = ("v2-grammar", "vllm-grammar")
    record = make_record(
        make_finding(admitted_by=admitted),
        make_finding(target="vllm", admitted_by=admitted),
        make_finding(target="sglang", property="growth", admitted_by=admitted),
        make_finding(
            target="xgrammar", expected=Acceptance(False), results={}, admitted_by=admitted
        ),
    )
    overview = Overview.of(record)
    pairs = [(c.grammar, c.parser) for c in across_engines.crossings(overview.faults)]
    assert pairs == [("v2-grammar", "vllm"), ("vllm-grammar", "v1-batch")]
    assert "<b>v2-grammar</b> admits text that <b>vllm</b> misreads" in page(overview, None)
    assert "| `v2-grammar` | `vllm` | 1 |" in ci_summary(overview, None)


def test_markers_whitespace_and_cuts_show(make_case):
    case = replace(make_case(family="hermes"), chunks=("a ┊", "<tool_call>\n", "{"))
    assert wire.wire_pieces(case) == [
        *(("text", "a"), ("sign", "·\\u250a"), ("cut", "┊"), ("marker", "<tool_call>")),
        *(("sign", "\\n"), ("break", "\n"), ("cut", "┊"), ("text", "{")),
    ]


def test_a_change_shows_however_long_the_line():
    pieces = wire.difference("x" * 9000 + "NEW" + "y" * 9000, "x" * 9000 + "old" + "y" * 9000)
    assert ("changed", "NEW") in pieces
    assert sum(len(piece.text) for piece in pieces) < 5000


def test_the_replay_command_carries_its_case_where_there_is_no_file(
    engines, hostile_finding, monkeypatch, tmp_path
):
    monkeypatch.setenv("CALLFUZZ_COMMAND", f"{sys.executable} -m callfuzz")
    command = evidence.replay(hostile_finding, None, EngineOptions()) + " --no-known"
    done = subprocess.run(["sh", "-c", command], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert "deepseek_v4/v1-batch/arguments/edge-whitespace" in done.stdout


def test_reports_of_a_large_run_stay_small(crowded_record, tmp_path):
    assert len(crowded_record.findings) >= 1500
    write_reports(crowded_record, tmp_path)
    assert (tmp_path / "report.html").stat().st_size < 1_000_000
    assert (tmp_path / "report.md").stat().st_size < 30_000


def test_a_summary_fits_whatever_the_findings_hold(make_record, make_finding, make_case):
    case, long = make_case({"a": "\0" * 100_000}), "\U000e0001" * 5000
    findings = (make_finding(cause=f"{n}{long}", summary=long, case=case) for n in range(60))
    summary = ci_summary(Overview.of(make_record(*findings)), None)
    assert "60 new faults" in summary
    assert len(summary.encode()) < 2**20


@pytest.mark.parametrize("write", [junit, comparison_junit])
def test_junit_tells_what_a_run_left_undone(make_record, make_finding, write):
    record = make_record(planned={"glm47": ["v1-batch"]}, unidentified=[make_finding()])
    skipped = ElementTree.fromstring(write(record, None)).findall(".//skipped/..")
    assert [test.get("name") for test in skipped] == ["not reached", "not identified"]
