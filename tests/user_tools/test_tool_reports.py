"""The report files of a run on tools, which must agree with its exit code."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "tools.json"
FLAGS = ("--family", "qwen3_coder", "--target", "v1-stream")

pytestmark = pytest.mark.usefixtures("engines")


def outcomes(text):
    tests = ElementTree.fromstring(text).iter("testcase")
    return {test.get("name"): "".join(child.tag for child in test) for test in tests}


def test_tools_that_known_faults_break_fail_in_every_report(callfuzz, tmp_path):
    done = callfuzz("run", "--tools", EXAMPLE, *FLAGS, "--out", "run", "--json")
    assert done.returncode == 1 and all(finding["fault"] for finding in done.json["findings"])
    broken = ["apply_patch", "commit", "publish_page"]
    page, summary, junit = (
        (tmp_path / "run" / name).read_text() for name in ("report.html", "report.md", "junit.xml")
    )
    others = dict.fromkeys(["set_formula", "list_prices", "set_volume"], "")
    assert outcomes(junit) == dict.fromkeys(broken, "failure") | others
    for text in (page, summary):
        assert "The run fails on 3 tools" in text and "Nothing new" not in text
    assert all(f'<b>{tool}</b><span class="tag broken">' in page for tool in broken)
    assert all(f"| `{tool}` | **broken** |" in summary for tool in broken)
    assert page.count('class="tool"') + page.count('class="tool plain"') == 6
    assert summary.count("Whitespace at the start and end") == 1
    assert "findings.html" in page and (tmp_path / "run/findings.html").exists()
    again = callfuzz("report", "run", "--format", "junit")
    assert (again.returncode, again.stdout) == (1, junit)


@pytest.mark.parametrize(
    ("flags", "code", "expected"),
    [
        (("--fail-on", "never"), 0, {"commit": "skipped", "set_formula": ""}),
        (("--baseline", "baseline.json"), 0, {"commit": "skipped", "set_formula": ""}),
        (("--fail-on", "at-risk", "--tool", "list_*"), 1, {"list_prices": "failure"}),
    ],
    ids=["never", "baseline", "at-risk"],
)
def test_a_test_fails_only_if_the_run_does(callfuzz, tmp_path, flags, code, expected):
    # As the first release saved it, for `commit`.
    hostile = dict.fromkeys(
        ["edge-whitespace", "entities", "marker-in-value", "string-as-null"], False
    )
    everyday = {
        "branch": hostile | {"null-as-none": True},
        "message": hostile | {"edge-whitespace": True, "entities": True},
    }
    problems = [
        {"argument": argument, "cause": cause, "everyday": seen}
        for argument, causes in everyday.items()
        for cause, seen in causes.items()
    ]
    row = {"tool": "commit", "family": "qwen3_coder", "target": "v1-stream", "problems": problems}
    (tmp_path / "baseline.json").write_text(
        json.dumps({"format": 1, "mode": "auto", "tools": [row]})
    )
    tools = [word for name in expected for word in ("--tool", name)]
    done = callfuzz("run", "--tools", EXAMPLE, *FLAGS, *flags, *tools, "--out", "run")
    assert (done.returncode, outcomes((tmp_path / "run/junit.xml").read_text())) == (code, expected)
    assert ("The run passes" in (tmp_path / "run/report.html").read_text()) == (code == 0)
    assert "Fixed since" not in done.stdout


def test_a_cure_is_only_claimed_for_all_the_arguments_that_it_stands_beside(callfuzz, tmp_path):
    nullable = {"type": ["string", "null"]}
    schema = {"properties": {"a": nullable, "b": nullable}, "required": ["b"]}
    tool = json.dumps({"name": "f", "parameters": schema})
    done = callfuzz("run", "--tools", "-", *FLAGS, "--out", "run", stdin=tool)
    assert "cures f(a)." in done.stdout and "Nothing that was tried cures f(b)." in done.stdout
    assert "<span>null-as-none in a, b</span>" in (tmp_path / "run/report.html").read_text()


def test_names_and_values_stay_text(callfuzz, tmp_path):
    name = "<script>x</script>\x01|`[a](b)"
    schema = {"properties": {name.replace(">", ""): {"type": ["string", "null"]}}}
    tools = json.dumps([{"name": name.replace(">", " "), "parameters": schema}, {"type": name}])
    done = callfuzz("run", "--tools", "-", *FLAGS, "--out", "run", stdin=tools)
    page, summary = ((tmp_path / "run" / n).read_text() for n in ("report.html", "report.md"))
    assert done.returncode == 1
    assert "<script" not in page and "\x01" not in page + summary + done.stdout
    assert "1. " in summary and "\\<script" in summary
    assert list(outcomes((tmp_path / "run/junit.xml").read_text()).values()) == ["failure"]
