import re
from dataclasses import replace

import pytest

from callfuzz import exact_json, files
from callfuzz.corpus import store
from callfuzz.errors import UsageError
from callfuzz.properties import DIVERGENCE
from callfuzz.reports.bug_report import bug_report
from callfuzz.reports.engine_script import engine_script
from callfuzz.reports.rust_test import rust_test
from callfuzz.result import Acceptance
from callfuzz.runner.regression.pinned import open_pins, pinned_finding
from callfuzz.targets.dynamo.engine import DYNAMO_PARSERS


def test_a_bug_report_is_the_default(callfuzz, make_finding):
    finding = make_finding()
    done = callfuzz("export", "-", stdin=exact_json.dumps(finding.to_json()))
    assert done.returncode == 0
    assert done.stdout.startswith("# deepseek_v4 on v1-batch: ")
    for needed in ("dynamo-parsers 11.0.1", ">·x<", ">passes<", rust_test(finding)):
        assert needed in done.stdout


def test_the_suffix_of_the_file_chooses_the_format(callfuzz, make_finding, tmp_path):
    finding = make_finding(target="vllm")
    files.write_json(tmp_path / "finding.json", finding.to_json())
    assert callfuzz("export", "finding.json", "--out", "bug.py").returncode == 0
    assert (tmp_path / "bug.py").read_text(encoding="utf-8") == engine_script(finding)


@pytest.mark.parametrize("target", ["vllm", "dynamo-server"])
def test_a_script_expects_nothing_of_a_result_that_differs_when_streamed(make_finding, target):
    assert '"expected:"' in engine_script(make_finding(target=target))
    script = engine_script(make_finding(target=target, property="chunking"))
    compile(script, "bug.py", "exec")
    assert "differs when streamed" in script
    assert not re.search("expected:|EXPECTED", script)


def test_a_whole_run_is_refused(callfuzz, save, make_record, make_finding):
    done = callfuzz("export", save(make_record(make_finding(), make_finding("glm47")), "run"))
    assert done.returncode == 2
    assert "holds 2 findings" in done.stderr


@pytest.mark.parametrize(
    ("changes", "reason", "instead"),
    [
        ({"target": "vllm"}, "is on vllm", "```python"),
        ({"family": "harmony", "target": "v1-stream"}, "vocabulary", "callfuzz check"),
        ({"property": "growth"}, "cannot test growth", "callfuzz check"),
        ({"target": "v1-v2", "property": DIVERGENCE}, "is on v1-v2", "### v2"),
        (
            {"target": "xgrammar", "expected": Acceptance(False), "results": {}},
            "is on xgrammar",
            "compile_structural_tag",
        ),
    ],
)
def test_what_no_rust_test_can_show_still_has_a_bug_report(make_finding, changes, reason, instead):
    with pytest.raises(UsageError, match=reason):
        rust_test(make_finding(**changes))
    report = bug_report(make_finding(**changes))
    assert instead in report
    assert "```rust" not in report


@pytest.mark.parametrize("target", DYNAMO_PARSERS)
@pytest.mark.parametrize("family", ["deepseek_v4", "qwen3_coder"])
def test_the_header_lists_the_crates_that_a_test_uses(make_finding, family, target):
    header, _, code = rust_test(make_finding(family, target=target)).partition("\n\n")
    listed = {name.replace("-", "_") for name in re.findall(r"^// ([\w-]+) = ", header, re.M)}
    assert listed == set(re.findall(r"\b(dynamo_\w+|futures|serde\w*|anyhow)\b", code))


def test_the_header_names_the_release_that_was_tested(make_finding):
    def exported(release):
        return rust_test(replace(make_finding(), engines={"v1-batch": release}))

    assert '// dynamo-parsers = "=9.0.0"\n' in exported("dynamo-parsers 9.0.0")
    assert "// dynamo-parsers = { path = " in exported("dynamo-parsers 12.0.0+local")


def test_each_pin_of_a_corpus_file_can_be_exported(callfuzz):
    path = store.SHIPPED / "faults" / "v1-dsml-trims-strings.json"
    pins = open_pins(store.read_entry(path))
    for number in (1, len(pins)):
        saved, target = pins[number - 1]
        assert f"{saved.case.family}/{target}/" in callfuzz("export", path, "--pin", number).stdout
    assert f"{len(pins)} {pins[-1][0].case.family}/" in callfuzz("export", path).stderr
    beyond = callfuzz("export", path, "--pin", len(pins) + 1)
    assert (beyond.returncode, f"has {len(pins)} open pins" in beyond.stderr) == (2, True)


def test_every_shipped_pin_is_a_finding_that_has_a_bug_report():
    for entry in store.shipped():
        findings = [pinned_finding(entry, *pin) for pin in open_pins(entry)]
        assert all(
            finding.observed != finding.expected or finding.property == "growth"
            for finding in findings
        )
        assert all(bug_report(finding, entry) for finding in findings[:1])


def test_a_fault_is_reported_in_a_users_words_with_both_cases(callfuzz, make_finding):
    entry = store.read_entry(store.SHIPPED / "faults" / "v1-dsml-trims-strings.json")
    known = exact_json.dumps(make_finding(fault=entry.id).to_json())
    for done in (callfuzz("export", entry.id), callfuzz("export", "-", stdin=known)):
        parts = (f"# {entry.title}\n", "dynamo-parsers 11.0.1", "dsml/parser.rs", "+ apply_patch(")
        parts += ("## The smallest case", "```rust")
        assert "`deepseek_v41`" not in done.stdout  # v1 has no parser of its own for that one.
        assert sorted(parts, key=done.stdout.index) == list(parts)


def test_a_report_says_what_the_tracker_holds(make_finding):
    entry = store.read_entry(store.SHIPPED / "faults" / "v1-dsml-trims-strings.json")
    unknown, none, some = (
        bug_report(make_finding(), replace(entry, upstream=upstream))
        for upstream in (None, (), ("https://example.com/issues/1",))
    )
    assert "Earlier reports" not in unknown
    assert "Earlier reports:** none was found" in none
    assert "Earlier reports:** <https://example.com/issues/1>" in some
