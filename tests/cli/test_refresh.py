import json

import pytest
from planting import right, written

from callfuzz import files
from callfuzz.corpus.entry import Entry, Pin, SavedCase
from callfuzz.result import Call, Result

CASE = written({"a": " x"})
TRIMMED = Pin("0", Result(calls=(Call("f", '{"a": "x"}'),)))
TARGETS = ("--target=v1-batch", "--target=v2-unified")

pytestmark = pytest.mark.usefixtures("engines")


def test_a_file_of_format_1_gets_its_pattern_and_loses_what_is_fixed(callfuzz, tmp_path):
    saved = SavedCase(CASE, right(CASE), pins={"v1-batch": TRIMMED, "v2-unified": TRIMMED})
    path = tmp_path / "mine" / "trims.json"
    files.write_json(path, Entry("v1-dsml-trims-strings", "", (saved,)).to_json() | {"format": 1})

    first = callfuzz("refresh", "mine", *TARGETS)
    assert first.returncode == 0, first.stderr
    assert f"FIXED    v1-dsml-trims-strings  {CASE.family} on v2-unified" in first.stdout
    refreshed = json.loads(path.read_text())
    pins = refreshed["cases"][0]["pins"]
    assert (pins["v1-batch"]["status"], pins["v2-unified"]["status"]) == ("open", "fixed")
    assert [list(pattern["on"]) for pattern in refreshed["patterns"]] == [["v1-batch"]]

    again = callfuzz("refresh", "mine", *TARGETS, "--json")
    assert (again.returncode, again.json["faults"]) == (0, [])
    assert json.loads(path.read_text()) == refreshed


def test_an_empty_corpus_is_refused(callfuzz, tmp_path):
    (tmp_path / "mine").mkdir()
    done = callfuzz("refresh", "mine")
    assert done.returncode == 2
    assert "nothing to refresh" in done.stderr
