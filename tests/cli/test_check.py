import json
import os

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
