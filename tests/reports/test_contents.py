"""What the reports say."""

import re
import subprocess
import sys
from dataclasses import replace
from io import StringIO
from xml.etree import ElementTree

import pytest
from rich.console import Console

from callfuzz.finding import SPLIT_TOKEN
from callfuzz.properties import DIVERGENCE
from callfuzz.ranking.measurements import shipped
from callfuzz.reports import across_engines, engine_choice, evidence, figures, wire
from callfuzz.reports.bug_report import bug_report
from callfuzz.reports.ci_summary import ci_summary
from callfuzz.reports.comparison import ComparisonOverview
from callfuzz.reports.grouping import groups
from callfuzz.reports.junit import junit
from callfuzz.reports.overview import Overview
from callfuzz.reports.page import page
from callfuzz.reports.run_summary import show_run
from callfuzz.reports.writing import write_reports
from callfuzz.result import Acceptance, Result
from callfuzz.targets.options import EngineOptions
from callfuzz.targets.registry import BUILT_IN


def test_new_findings_fail_and_known_ones_are_skipped(make_record, make_finding):
    record = make_record(
        make_finding(),
        make_finding(cause="entities", fault="v1-decodes"),
        make_finding(cause="split", labels=(SPLIT_TOKEN,)),
        make_finding(property=DIVERGENCE),
    )
    (suite,) = ElementTree.fromstring(junit(Overview(record)))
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
        text = render(Overview(record))
        order = ("interrupted", "fresh-one", "now-mended", "still-there", "hermes", "undecided")
        assert sorted(order, key=text.index) == list(order)


def test_the_matrix_tells_clean_from_untried(make_record, make_finding):
    record = make_record(
        make_finding(),
        make_finding(cause="entities", fault="v1-decodes"),
        make_finding("glm47", target="vllm"),
    )
    matrix = figures.matrix(Overview(record))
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
    points = [(p.x, p.y, p.is_new) for p in figures.timeline(Overview(record))]
    assert points == [(100, 500, False), (500, 0, True)]


def test_features_that_no_case_had_are_listed(make_record):
    record = make_record()
    counts = figures.exercised(record.tally)["Schema features"]
    assert (counts["enum"], counts["recursion"]) == (7, 0)
    never = ci_summary(Overview(record)).partition("Never exercised")[2]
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
    overview = Overview(record)
    pairs = [(c.grammar, c.parser) for c in across_engines.crossings(overview.faults)]
    assert pairs == [("v2-grammar", "vllm"), ("vllm-grammar", "v1-batch")]
    assert "<b>v2-grammar</b> admits text that <b>vllm</b> misreads" in page(overview)
    assert "| `v2-grammar` | `vllm` | 1 |" in ci_summary(overview)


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
    summary = ci_summary(Overview(make_record(*findings)))
    assert "60 new faults" in summary
    assert len(summary.encode()) < 2**20


@pytest.mark.parametrize("kind", [Overview, ComparisonOverview])
def test_junit_tells_what_a_run_left_undone(make_record, make_finding, kind):
    record = make_record(planned={"glm47": ["v1-batch"]}, unidentified=[make_finding()])
    skipped = ElementTree.fromstring(junit(kind(record))).findall(".//skipped/..")
    assert [test.get("name") for test in skipped] == ["not reached", "not identified"]


def test_known_faults_come_worst_first_and_exotic_ones_are_folded(make_record, make_finding):
    exotic = next(f for f in shipped().faults if f not in shipped().hits)
    names = (exotic, "xml-decodes-entities", "v1-dsml-trims-strings")
    record = make_record(*(make_finding(fault=name) for name in names))
    record.explanations[names[2]] = "`trim` eats <b>"
    out = Console(file=StringIO(), width=300)
    show_run(out, Overview(record))
    overview = Overview(record)
    html = page(overview)
    for text in (out.file.getvalue(), ci_summary(overview), html):
        assert text.index(names[2]) < text.index(names[1]) < text.index("1 exotic fault")
        assert exotic not in text.partition("1 exotic fault")[0]
    assert "apply_patch(" in out.file.getvalue()
    assert "apply_patch(" in html
    assert "<code>trim</code> eats &lt;b&gt;" in html


def test_an_engines_own_answer_is_never_called_expected(make_record, make_finding):
    finding = make_finding(property="chunking", target="v1-stream")
    record, out = make_record(finding), Console(file=StringIO(), width=300)
    show_run(out, Overview(record))
    overview = Overview(record)
    html = re.sub(r"<style>.*?</style>|<[^>]*>", "", page(overview), flags=re.DOTALL)
    written = (
        ci_summary(overview),
        junit(Overview(record)),
        bug_report(finding).split("```rust")[0],
    )
    for text in (out.file.getvalue(), html, *written):
        assert "differs when streamed" in text
        assert "expected" not in text.lower()


def test_a_bug_report_gives_no_share_for_an_example_that_was_not_measured(make_finding):
    report = bug_report(make_finding(example=make_finding(reach=None)))
    assert "## A realistic case" in report
    assert "It spoils" not in report


def test_every_measured_parser_has_a_column_of_shares():
    table = engine_choice.table()
    assert set(table.targets) == {name for name, t in BUILT_IN.items() if not t.is_grammar}
    nothing, everything = table.rows["phi4"]["vllm"], table.rows["kimi_k2"]["v2-unified"]
    assert (nothing.text, nothing.faults[0].id) == ("0%", "vllm-phi4-streams-nothing")
    assert (everything.text, everything.has_details) == ("100%", False)
    # Qwen's template spells null `None`, which is also a string.
    assert [table.rows[f]["v2-unified"].pair.ambiguous for f in ("qwen3_coder", "kimi_k2")] == [
        6,
        0,
    ]
    # What a server's grammar rules out counts against the server.
    gated = table.rows["kimi_k2"]["dynamo-server"]
    assert (gated.text, gated.faults[0].id) == ("98%", "grammar-anchors-patterns")
