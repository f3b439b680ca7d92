import json
from dataclasses import replace

import pytest
from planting import right, written

from callfuzz import files
from callfuzz.corpus.entry import Entry, Pin, SavedCase
from callfuzz.result import Call, Result

CASE = written({"a": " x"})
TRIMMED, OTHER = (Result(calls=(Call("f", text),)) for text in ('{"a": "x"}', '{"a": "y"}'))

pytestmark = pytest.mark.usefixtures("engines")


@pytest.fixture
def pin(tmp_path):
    def save(target, result, *, is_open=True, case=CASE, expected=None):
        saved = SavedCase(case, expected or right(case), pins={target: Pin("0", result, is_open)})
        files.write_json(tmp_path / "mine" / "entry.json", Entry("entry", "", (saved,)).to_json())

    return save


@pytest.mark.parametrize(
    ("target", "result", "is_open", "status", "code", "strict_code"),
    [
        ("v1-batch", TRIMMED, True, "open", 0, 0),
        ("v2-unified", TRIMMED, True, "fixed", 0, 1),
        ("v1-batch", OTHER, True, "changed", 1, 1),
        ("v1-batch", right(CASE), False, "regressed", 1, 1),
        ("v2-unified", right(CASE), False, "right", 0, 0),
    ],
)
def test_replay_tells_the_standings_apart(
    callfuzz, pin, target, result, is_open, status, code, strict_code
):
    pin(target, result, is_open=is_open)
    done = callfuzz("replay", "mine", "--json")
    assert ([row["status"] for row in done.json["results"]], done.returncode) == ([status], code)
    assert callfuzz("replay", "mine", "--strict").returncode == strict_code


def test_update_pins_what_is_returned_now(callfuzz, pin, tmp_path):
    pin("v2-unified", TRIMMED)
    assert callfuzz("replay", "mine", "--update").returncode == 0
    (saved,) = json.loads((tmp_path / "mine" / "entry.json").read_text())["cases"]
    assert saved["pins"]["v2-unified"]["status"] == "fixed"
    assert saved["pins"]["v2-unified"]["version"] == "0.9.6"
    assert callfuzz("replay", "mine", "--strict").returncode == 0


def test_a_fault_counts_as_fixed_though_another_shows_in_its_case(callfuzz, pin):
    case = written({"a": "x"}, "deepseek_v41")
    pin("v1-batch", replace(OTHER, content="\n\n"), case=case)
    assert callfuzz("replay", "mine", "--json").json["fixed"] == ["entry"]


def test_a_case_is_held_to_the_result_that_its_file_expects(callfuzz, pin):
    pin("v2-unified", OTHER, is_open=False, expected=OTHER)
    assert callfuzz("replay", "mine").returncode == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "line 1"),
        ('{"format": 3}', "upgrade"),
        ('{"format": 1, "id": "x", "cases": [{"expected": {}}]}', "cases[0]: expected"),
        ('{"signature": "x"}', "callfuzz promote"),
    ],
)
def test_a_malformed_corpus_file_is_named_with_its_cause(callfuzz, tmp_path, text, message):
    (tmp_path / "bad.json").write_text(text)
    done = callfuzz("replay", "bad.json")
    assert done.returncode == 2
    assert "bad.json" in done.stderr
    assert message in done.stderr
