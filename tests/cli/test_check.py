import json
import os
from dataclasses import replace

import pytest
from planting import written

from callfuzz import exact_json

TRIMMED = exact_json.dumps(written({"a": " x\n"}).to_json(), indent=2)

pytestmark = pytest.mark.usefixtures("engines")


def test_a_clean_case_shows_every_result_and_exits_0(callfuzz):
    done = callfuzz("check", "-", "--json", stdin=json.dumps(written({"a": "x"}).to_json()))
    assert (done.returncode, done.json["findings"], done.json["oracle"]["status"]) == (
        0,
        [],
        "valid",
    )
    assert done.json["results"]["v2-tool"]["calls"] == [{"name": "f", "arguments": '{"a":"x"}'}]
    assert done.json["results"]["xgrammar"] == {"accepts": True}
    assert done.json["unbounded_strings"] == ["f.a"]


def test_a_known_fault_is_a_finding_with_the_case_as_given(callfuzz):
    done = callfuzz("check", "-", "--json", stdin=TRIMMED)
    assert done.returncode == 1
    assert [finding["target"] for finding in done.json["findings"]] == ["v1-batch", "v1-stream"]
    for finding in done.json["findings"]:
        assert finding["case"] == json.loads(TRIMMED)
        assert finding["fault"]
        assert finding["observed"]["calls"][0]["arguments"] == '{"a":"x"}'


def test_whitespace_shows_in_the_terminal(callfuzz):
    shown = callfuzz("check", "-", stdin=TRIMMED).stdout
    assert 'f({"a":"·x\\n"})' in shown
    assert 'f({"a":"x"})  ← v1-batch, v1-stream' in shown


def test_a_finding_on_v41_says_how_v1_was_configured(callfuzz):
    case = json.dumps(written({"a": 1}, "deepseek_v41").to_json())
    (finding,) = callfuzz("check", "-", "--json", stdin=case).json["findings"]
    assert finding["signature"] == "deepseek_v41/v1-batch/content/separator"
    assert "V4.1's markers" in finding["note"]


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf" + TRIMMED.encode(),
        TRIMMED.replace("\n", "\r\n\r\n").encode("utf-16"),
        TRIMMED.replace("deepseek_v4", "DeepSeek-V4").replace('"auto"', '"AUTO"').encode(),
    ],
    ids=["bom", "utf-16-crlf", "letter-case"],
)
def test_a_file_as_people_save_it_gives_the_clean_result(callfuzz, tmp_path, data):
    (tmp_path / "case.json").write_bytes(data)
    flags = ("--json", "--no-known", "--target", "v1-batch")
    assert (
        callfuzz("check", "case.json", *flags).json
        == callfuzz("check", "-", *flags, stdin=TRIMMED).json
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ('{"family": ', "line 1, column 12"),
        ("[" * 50_000, "nested deeper"),
        (TRIMMED.replace('"chunks"', '"chunk"'), "Did you mean 'chunks'"),
        (TRIMMED.replace('"deepseek_v4"', '"gpt"'), "unknown family"),
        (TRIMMED.replace('"string"', '"text"'), "parameters.properties.a.type"),
        (TRIMMED.replace('"auto"', '{"name": "g"}'), "unknown tool in tool_choice"),
        (TRIMMED.replace(" x", "\\ud800"), "lone surrogate"),
    ],
    ids=range(8),
)
def test_a_malformed_case_is_named_with_its_cause(callfuzz, tmp_path, text, message):
    (tmp_path / "case.json").write_text(text)
    done = callfuzz("check", "case.json")
    assert (done.returncode, done.stdout) == (2, "")
    assert "case.json" in done.stderr
    assert message in done.stderr


def test_missing_rust_says_how_to_get_it(callfuzz, tmp_path):
    bare = os.environ | {"PATH": str(tmp_path), "CALLFUZZ_CACHE": str(tmp_path / "cache")}
    done = callfuzz("check", "-", stdin=TRIMMED, env=bare)
    assert done.returncode == 2
    assert "rustup" in done.stderr


def checking(callfuzz, text, *flags):
    case = replace(written({"a": "x"}, "qwen3_coder"), chunks=(text,))
    return callfuzz("check", "-", "--target=v2-unified", *flags, stdin=json.dumps(case.to_json()))


CALL = written({"a": "x"}, "qwen3_coder").text


@pytest.mark.parametrize(
    ("text", "judged", "said"),
    [
        (CALL, "wholly", "No finding."),
        ("</parameter></function>", "no", "Cannot judge the calls: markup stands outside"),
        (CALL.replace("=a>\nx", "=b>\n5"), "partly", "the value of f.b, which has two readings"),
        (CALL + "\n<tool_call>\n<function=f>\n?", "partly", "cannot tell what it means"),
    ],
    ids=["plain", "stray-markup", "untyped", "damaged"],
)
def test_no_finding_is_said_only_of_a_case_that_was_judged_whole(callfuzz, text, judged, said):
    done, shown = checking(callfuzz, text, "--json"), checking(callfuzz, text).stdout
    assert (done.returncode, done.json["judged"]) == (0, judged)
    assert bool(done.json["left_out"]) == (judged != "wholly")
    assert said in " ".join(shown.split())
    assert ("No finding" in shown) == (judged == "wholly")


def test_drift_is_a_finding_with_the_call_that_was_meant(callfuzz):
    done = checking(callfuzz, CALL.replace("=a>", ' name="a">'), "--json")
    (finding,) = done.json["findings"]
    assert (done.returncode, done.json["oracle"]["drift"]) == (1, "named-attribute")
    assert finding["expected"]["calls"] == [{"name": "f", "arguments": '{"a": "x"}'}]
    assert finding["fault"] == "v2-drift-changes-call"


def test_an_example_that_is_run_is_a_risk_and_no_finding(callfuzz):
    done = checking(callfuzz, f"Like so:\n```\n{CALL}\n```\nSee?", "--json", "--target=v1-batch")
    assert (done.returncode, done.json["findings"]) == (0, [])
    assert done.json["risks"][0].endswith("is run as a call by v1-batch")
