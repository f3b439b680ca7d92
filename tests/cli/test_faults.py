import json

import pytest

from callfuzz.case import Case
from callfuzz.corpus import store

TIERS = ["everyday", "occasional", "exotic", "by-design"]


@pytest.fixture(scope="module")
def listed(callfuzz_in, tmp_path_factory):
    done = callfuzz_in(tmp_path_factory.mktemp("faults"), "faults", "--all", "--json")
    return {fault["id"]: fault for fault in done.json["faults"]}


def test_every_entry_is_listed_worst_first(listed):
    assert set(listed) == {entry.id for entry in store.shipped() if not entry.suite}
    tiers = [fault["tier"] for fault in listed.values()]
    assert tiers == sorted(tiers, key=TIERS.index)
    assert set(tiers) == set(TIERS)
    serious = {"v1-pythonic-drops-negative-numbers", "vllm-phi4-streams-nothing"}
    assert serious | {"sglang-minimax-m2-nullable-is-always-null"} <= set([*listed][:20])
    for fault in listed.values():
        assert Case.from_json(fault["example"])
        assert 0 <= fault["reach"] <= 1
        assert fault["reach"] or fault["tier"] != "everyday"


def test_exotic_and_by_design_faults_are_one_line(callfuzz, listed):
    shown = callfuzz("faults").stdout
    named = [name for name in listed if f" {name} " in shown]
    assert named == [name for name, fault in listed.items() if fault["tier"] in TIERS[:2]]
    exotic = sum(fault["tier"] == "exotic" for fault in listed.values())
    assert f"Not shown: {exotic} exotic faults and " in shown.splitlines()[-1]


def test_one_fault_shows_a_realistic_case_and_the_smallest(callfuzz):
    flags = "--family", "Qwen3-Coder", "--target", "v1-stream"
    shown = callfuzz("faults", "xml-trims-strings", *flags).stdout
    realistic, _, smallest = shown.partition("smallest")
    assert "on qwen3_coder/v1-stream" in realistic
    assert "apply_patch(" in realistic
    assert "f(" in smallest


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        (["xml-trims-string"], "Did you mean 'xml-trims-strings'"),
        (["--target", "vlm"], "Did you mean 'vllm'"),
        (["xml-trims-strings", "--family", "hermes"], "is not open on"),
    ],
)
def test_a_wrong_name_is_refused(callfuzz, words, problem):
    done = callfuzz("faults", *words)
    assert (done.returncode, problem in done.stderr) == (2, True)


def test_an_entry_of_ones_own_is_shown_unmeasured_and_found_by_an_alias(callfuzz, tmp_path):
    entry = json.loads((store.SHIPPED / "faults/xml-trims-strings.json").read_text("utf-8"))
    (tmp_path / "callfuzz-corpus").mkdir()
    own = entry | {"id": "mine", "aliases": ["older-name"]}
    (tmp_path / "callfuzz-corpus/mine.json").write_text(json.dumps(own))
    (fault,) = callfuzz("faults", "older-name", "--json").json["faults"]
    assert (fault["id"], fault["tier"], fault["measured"]) == ("mine", "occasional", False)
    assert "?  wrong-call    mine " in callfuzz("faults").stdout


def test_a_run_ranks_its_new_findings_by_the_population(callfuzz, engines, tmp_path):
    flags = "--family", "pythonic", "--target", "v1-batch", "--cases", 300, "--seed", 1
    done = callfuzz("run", *flags, "--no-known", "--workers", 1, "--out", "run", "--json")
    first, *_, last = done.json["findings"]
    assert (first["reach"], last["reach"], "example" in last) == (0.04, 0, False)
    assert "offset=-50" in "".join(first["example"]["case"]["chunks"])
    assert '"offset":-50' in callfuzz("report", "run").stdout.partition("\n\n")[0]
