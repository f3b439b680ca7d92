import json
from dataclasses import replace

import pytest
from planting import written

from callfuzz.runner.regression.checking import check
from callfuzz.runner.regression.promoting import promote
from callfuzz.triage.judge import Judge

pytestmark = pytest.mark.usefixtures("engines")


def test_promoting_twice_changes_nothing_and_keeps_a_reworded_summary(callfuzz, tmp_path):
    case = json.dumps(written({"a": " x"}).to_json())
    checked = callfuzz("check", "-", "--json", "--no-known", stdin=case)
    (tmp_path / "found.json").write_text(checked.stdout)
    first = callfuzz("promote", "found.json", "--into", "trims", "--summary", "It trims.")
    (path,) = (tmp_path / "callfuzz-corpus").glob("*.json")
    before = path.read_text()
    entry = json.loads(before)
    assert (first.returncode, entry["id"], entry["summary"]) == (0, "trims", "It trims.")
    assert [saved["pins"].keys() for saved in entry["cases"]] == [{"v1-batch", "v1-stream"}]

    again = callfuzz("promote", "found.json")
    assert again.returncode == 0, again.stderr
    assert [file.read_text() for file in path.parent.glob("*.json")] == [before]
    assert "trims" in first.stdout + first.stderr
    assert "trims" not in again.stdout + again.stderr


def of(a):
    return {"type": "object", "properties": {"a": a}}


def test_a_promoted_finding_is_known_in_the_framing_that_its_grammar_wants(engines, tmp_path):
    """This grammar rejects the template's message closer, so the usual framing shows nothing."""
    schema = of({"anyOf": [{"type": "integer"}], "maximum": 10})
    case = written({"a": 110}, "kimi_k3", schema=schema)
    case = replace(case, chunks=(case.text.removesuffix("<|close|>message<|sep|>"),))

    def findings(*entries):
        found = check(case, engines, entries, ()).findings
        return [finding for finding in found if finding.target == "v1-grammar"]

    (entry,) = promote(findings(), tmp_path, Judge(engines), into="lax")
    assert [finding.fault for finding in findings(entry)] == ["lax"]
    (pattern,) = entry.patterns
    assert ("unusual-framing",) not in [need.has for need in pattern.needs]
