import json
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "tools.json"
QWEN = ("--tools", EXAMPLE, "--family", "qwen3_coder")

pytestmark = pytest.mark.usefixtures("engines")


def test_a_known_fault_still_breaks_a_tool(callfuzz, tmp_path):
    flags = (*QWEN, "--tool", "apply_*", "--target", "v1-batch", "--json")
    first = callfuzz("run", *flags, "--no-known", "--out", "first")
    (row,) = first.json["tools"]
    assert (first.returncode, row["verdict"], first.json["mode"]) == (1, "broken", "auto")
    assert {"argument", "sent", "arrived", "cause", "remedy"} <= row["problems"][0].keys()
    assert first.json["arguments"] == {"total": 2, "tried": 2, "skipped": 0}
    assert len(list((tmp_path / "first").glob("*.json"))) == len(first.json["findings"]) > 0
    assert callfuzz("promote", "first", "--corpus", "mine").returncode == 0
    again = callfuzz("run", *flags, "--corpus", "mine")
    assert again.returncode == 1
    assert {bool(finding["fault"]) for finding in again.json["findings"]} == {True}


def test_a_baseline_fails_only_on_what_is_new(callfuzz, tmp_path):
    flags = (*QWEN, "--tool", "commit", "--target", "v2-unified")
    assert callfuzz("run", *flags, "--fail-on", "never", "--save-baseline", "b").returncode == 0
    same = callfuzz("run", *flags, "--baseline", "b", "--fail-on", "at-risk")
    assert same.returncode == 0 and "0 new problems, 0 fixed" in same.stdout
    assert "null-as-none" not in same.stdout
    renamed = EXAMPLE.read_text().replace('"branch"', '"ref"')
    changed = callfuzz(
        "run", "--tools", "-", *flags[2:], "--baseline", "b", "--json", stdin=renamed
    )
    assert changed.returncode == 1
    for kind, argument in (("new", "ref"), ("fixed", "branch")):
        assert {change["argument"] for change in changed.json["baseline"][kind]} == {argument}


def test_a_budget_adds_the_same_drawn_values_with_any_number_of_workers(callfuzz):
    flags = ("--tools", EXAMPLE, "--family", "deepseek_v41", "--target", "v2-unified", "--json")
    flags += ("--tool", "commit", "--tool", "list_prices")
    fixed = callfuzz("run", *flags)
    one, two = (callfuzz("run", *flags, "--cases", 60, "--seed", 1, "--workers", n) for n in (1, 2))
    assert fixed.returncode == 0
    assert one.json["cases"] >= fixed.json["cases"] + 60
    assert one.json["tools"] == two.json["tools"]


def test_the_first_lines_say_what_to_do_and_nothing_steers_the_terminal(callfuzz):
    properties = {
        "\x1b[2;patch": {"type": "string"},
        "far": {"$ref": "https://example.invalid/\x07"},
    }
    tools = [{"name": "[bold]w\x1b]0;\u202e", "parameters": {"properties": properties}}]
    targets = ("--target", "v1-batch", "--target", "v2-unified")
    done = callfuzz(
        "run", "--tools", "-", "--family", "deepseek_v41", *targets, stdin=json.dumps(tools)
    )
    assert "Serve deepseek_v41 with v2-unified" in done.stdout.splitlines()[1]
    assert "[bold]w\\u001b]0;\\u202e(far): `$ref`" in done.stdout
    assert not set("\x1b\x07\u202e") & set(done.stdout + done.stderr)


def test_an_alias_points_to_the_family_that_its_namesakes_write(callfuzz):
    flags = ("--tools", EXAMPLE, "--tool", "set_volume", "--target", "v1-batch", "--json")
    done = callfuzz("run", *flags, "--family", "qwen3")
    assert done.json["tools"][0]["family"] == "qwen3_coder"
    assert "give --family hermes" in done.stderr


def test_a_setting_and_a_log_each_make_a_value_everyday(callfuzz, tmp_path):
    flags = ("--tools", EXAMPLE, "--tool", "commit", "--target", "v1-batch", "--json")
    (tmp_path / "pyproject.toml").write_text('[tool.callfuzz]\nfamily = ["hermes"]\n')
    flags += ("--model", "deepseek-ai/DeepSeek-V4-Pro")
    assert callfuzz("run", *flags).returncode == 0
    call = {"name": "commit", "arguments": {"message": "Mine\n"}}
    logged = callfuzz("run", *flags, "--calls", "-", stdin=json.dumps(call))
    assert logged.json["tools"][0]["problems"][0]["sent"] == "Mine\n" and logged.returncode == 1
    assert logged.json["deployment"]["family"] == "deepseek_v4"
    (tmp_path / "pyproject.toml").write_text('[tool.callfuzz]\nholds = ["*.message=file"]\n')
    assert callfuzz("run", *flags).returncode == 1


def test_one_call_shows_what_arrives(callfuzz):
    arguments = json.dumps({"message": "Fix it\n", "branch": "main"})
    done = callfuzz("check", *QWEN, "--call", "commit", "--args", arguments, "--json")
    arrived = {
        t: r["calls"][0]["arguments"] for t, r in done.json["results"].items() if "calls" in r
    }
    assert done.returncode == 1
    assert json.loads(arrived["v1-batch"])["message"] == "Fix it"
    assert json.loads(arrived["v2-unified"]) == json.loads(arguments)
    assert {finding["target"] for finding in done.json["findings"]} == {"v1-batch", "v1-stream"}


def test_a_log_names_the_lines_that_break(callfuzz):
    calls = [{"name": "commit", "arguments": {"message": "m", "branch": b}} for b in ("x", None)]
    done = callfuzz("check", *QWEN, "--calls", "-", stdin="\n".join(map(json.dumps, calls)))
    assert done.returncode == 1
    assert "line 2" in done.stdout and "line 1" not in done.stdout
    assert "1 of 2 calls" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("run", "--fail-on", "never"), "--fail-on needs --tools"),
        (("run", *QWEN, "--source", "walk"), "--source does not go with --tools"),
        (("run", *QWEN, "--fail-on", "changed"), "--fail-on changed needs --against"),
        (("run", *QWEN, "--holds", "commit.mesage=diff"), "names no argument"),
        (("run", *QWEN, "--model", "Qwen/Qwen3-8B"), "writes hermes; leave out"),
        (("run", *QWEN, "--fix-to", EXAMPLE), "would overwrite"),
        (("check", EXAMPLE, "--model", "Qwen/Qwen3-8B"), "--model does not go with FILE"),
        (("run", "--model", "qwen3"), "Qwen/Qwen3-8B (hermes)"),
        (("check", *QWEN, "--call", "comit"), "Did you mean 'commit'"),
        (("check", *QWEN, "--call", "commit", "--args", "{'a': 1}"), "--args: line 1, column 2"),
    ],
)
def test_bad_usage_exits_2(callfuzz, arguments, message):
    done = callfuzz(*arguments)
    assert done.returncode == 2 and message in done.stderr


def test_a_survey_that_judged_nothing_exits_2(callfuzz):
    tools = [{"name": "f", "parameters": {"properties": {"a": {"$ref": "other.json"}}}}]
    done = callfuzz("run", "--tools", "-", "--family", "hermes", "--json", stdin=json.dumps(tools))
    assert done.returncode == 2
    assert {row["verdict"] for row in done.json["tools"]} == {"untried"}
