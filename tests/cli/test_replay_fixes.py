"""FIXED means fixed, and `--update` writes no more than it must."""

import json
from dataclasses import replace

import pytest
from edited_worker import command
from planting import right, written

from callfuzz import files
from callfuzz.corpus.entry import Entry, Pin, SavedCase
from callfuzz.result import Call, Result

CASE = written({"a": " x"}, "qwen25")
TRIMMED = Result(calls=(Call("f", '{"a": "x"}'),))


@pytest.fixture
def filed(tmp_path):
    def save(name="trims", case=CASE, result=TRIMMED, *, is_open=True):
        saved = SavedCase(case, right(case), pins={"mine": Pin("1.0", result, is_open)})
        path = tmp_path / "corpus" / f"{name}.json"
        files.write_json(path, Entry(name, "", (saved,)).to_json())
        return path

    return save


@pytest.fixture
def replay(callfuzz):
    def run(edits, *arguments):
        parser = ("--parser-command", command(*edits))
        return callfuzz("replay", *arguments, "--corpus", "corpus", *parser, "--json")

    return run


def test_a_whole_fix_is_fixed(filed, replay):
    filed()
    done = replay([], "trims")
    assert (done.json["fixed"], done.json["partly_fixed"]) == (["trims"], [])


def test_half_a_fix_comes_with_a_case_that_still_fails(filed, replay, callfuzz):
    filed()
    done = replay(["trims-newlines"], "trims")
    (partly,) = done.json["partly_fixed"]
    assert (done.json["fixed"], partly["id"]) == ([], "trims")
    assert replay(["trims-newlines"], "trims").json == done.json
    parser = ("--parser-command", command("trims-newlines"))
    assert callfuzz("check", "-", *parser, stdin=json.dumps(partly["case"])).returncode == 1


def test_another_fault_in_a_neighbour_does_not_hold_a_fix_back(filed, replay):
    filed()
    assert replay(["one-call"], "trims").json["fixed"] == ["trims"]


def test_a_parser_that_returns_no_calls_has_fixed_nothing(filed, replay):
    whole = written({"a": "xyz"}, "qwen25")
    cut_off = replace(whole, chunks=(whole.text[:-17],), finish="length")
    filed("half-call", cut_off, Result(calls=(Call("f", '{"a": "xy"}'),)))
    assert replay([], "half-call").json["fixed"] == ["half-call"]
    done = replay(["no-calls"], "half-call")
    assert (done.json["fixed"], done.returncode) == ([], 1)


def test_an_id_replays_that_fault_alone(filed, replay):
    filed()
    filed("other", written({"b": "x "}, "qwen25"))
    assert len(replay(["trims"], "trims").json["results"]) == 1
    done = replay([], "trim")
    assert (done.returncode, "trims" in done.stderr) == (2, True)


def test_update_leaves_alone_what_has_not_changed(filed, replay):
    path = filed()
    path.write_text(json.dumps(json.loads(path.read_text())))
    before = path.read_bytes()
    for edits in (["trims"], ["trims-newlines"]):
        assert replay(edits, "trims", "--update").returncode == 0
        assert path.read_bytes() == before


def test_update_keeps_what_the_user_added(filed, replay):
    path = filed()
    data = json.loads(path.read_text())
    data["ticket"] = data["cases"][0]["note"] = data["cases"][0]["pins"]["mine"]["by"] = "mine"
    path.write_text(json.dumps(data))
    replay([], "trims", "--update")
    now = json.loads(path.read_text())
    (saved,) = now["cases"]
    assert saved["pins"]["mine"]["status"] == "fixed"
    assert now["ticket"] == saved["note"] == saved["pins"]["mine"]["by"] == "mine"


def test_a_regression_is_pinned_only_by_name(filed, replay):
    path = filed(result=right(CASE), is_open=False)
    before = path.read_bytes()
    assert replay(["trims"], "trims", "--update").returncode == 1
    assert path.read_bytes() == before
    assert replay(["trims"], "trims", "--update", "--accept", "trims").returncode == 0
    assert replay(["trims"], "trims").json["counts"] == {"open": 1}
