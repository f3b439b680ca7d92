import pytest

from callfuzz.dynamo_tools import scope
from callfuzz.dynamo_tools.coverage.lines import source_lines
from callfuzz.dynamo_tools.coverage.llvm import Llvm
from callfuzz.dynamo_tools.outline import outline
from callfuzz.errors import UsageError
from callfuzz.formats import FAMILIES
from callfuzz.reports import coverage as report

SOURCE = """\
impl<T: Into<u8>> Parser for Scanner<T> {
    fn declared(&self);
    pub(crate) async fn push(
        &mut self,
    ) {
        never();
        again();
    }
    fn guided_push() { apart() }
}
const OUTSIDE: u8 = 1;
"""


def test_each_line_is_named_after_the_function_that_it_lies_in():
    assert outline(SOURCE.splitlines()) == [
        *("Scanner", "Scanner::declared", *["Scanner::push"] * 6),
        *("Scanner::guided_push", "Scanner", ""),
    ]


@pytest.mark.parametrize(
    ("file", "item", "reason"),
    [
        ("v2/unified/a_new_family.rs", "push", None),
        ("v2/unified/mod.rs", "GuidedRouted::parse_into", None),
        ("v2/unified/mod.rs", "GuidedState::drain", scope.GUIDED_JSON),
        ("v2/unified/mod.rs", "GuidedRouted::parse_token_ids_into", scope.TOKENS),
        ("v2/tool_calling/scan.rs", "WrappedBlockScanner::drain_envelope", scope.UNCOVERED),
        ("v2/structural_tag/builders/glm47.rs", "build", scope.GRAMMARS),
        ("v1/tool_calling/xml/glm47_parser.rs", "parse", None),
        ("v1/tool_calling/gemma4/parser.rs", "parse", scope.OTHER_FAMILIES),
    ],
)
def test_code_counts_unless_a_rule_sets_it_apart(file, item, reason):
    assert scope.why_apart(file, item, ["glm47"]) == reason


def test_the_rules_name_only_real_families():
    assert {name for owners in scope._FAMILIES.values() for name in owners} <= FAMILIES.keys()


def test_the_report_totals_parser_code_and_shows_the_rest_apart(tmp_path):
    file = tmp_path / "src" / "scan.rs"
    file.parent.mkdir()
    file.write_text(SOURCE)
    counts = {file: {3: 5, 6: 0, 7: 0, 8: 5, 9: 0}, tmp_path / "bridge.rs": {1: 1}}
    lines = source_lines(counts, {"v2": tmp_path}, FAMILIES)
    summary = report.to_json(lines)
    assert summary["total"] == {"lines": 4, "reached": 2, "percent": 50.0}
    assert summary["everything"] == {"lines": 5, "reached": 2, "percent": 40.0}
    assert [(row["reason"], row["lines"]) for row in summary["apart"]] == [(scope.GUIDED_JSON, 1)]
    assert summary["files"][0]["unreached"] == [
        {"item": "Scanner::push", "first": 6, "last": 7, "lines": 2}
    ]
    assert report.unreached_source(lines).split() == [
        *("v2/scan.rs:6", "Scanner::push", "6", "never();", "7", "again();")
    ]


def test_tools_of_another_llvm_are_refused_with_what_to_install(tmp_path, monkeypatch):
    for name, version in (("rustc", "LLVM version: 22.1"), ("llvm-cov", "LLVM version 14.0")):
        (tmp_path / name).write_text(f"#!/bin/sh\necho '{version}'\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UsageError, match=r"llvm-cov from LLVM 22.*rustup component add llvm-tools"):
        Llvm.find()


@pytest.mark.slow
def test_a_run_reaches_the_files_of_its_family_and_not_those_of_another(callfuzz, tmp_path):
    try:
        Llvm.find()
    except UsageError as error:
        pytest.skip(str(error))
    options = ("--family", "glm47", "--cases", "60", "--seed", "1", "--workers", "1")
    done = callfuzz("coverage", *options, "--out", "run", "--json")
    assert done.returncode == 0, done.stderr
    counted = {row["file"]: row for row in done.json["files"]}
    assert 30 < counted["v2/tool_calling/glm47.rs"]["percent"] < 100
    assert counted["v1/tool_calling/jail/mod.rs"]["reached"] > 300
    (others,) = (row for row in done.json["apart"] if row["reason"] == scope.OTHER_FAMILIES)
    assert {row["file"]: row["reached"] for row in others["files"]}["v2/tool_calling/dsml.rs"] == 0
    assert "v2/tool_calling/glm47.rs:" in (tmp_path / "run" / report.UNREACHED).read_text()
