"""What users stored with commit cfdb134 opens whole. write.py made stored/ with that commit."""

import json
import shutil
from pathlib import Path

import pytest
from public_surface import ONE_TOOL

from callfuzz.runner.directory import RunDirectory

STORED = Path(__file__).with_name("stored")

pytestmark = pytest.mark.usefixtures("engines")


@pytest.fixture(autouse=True)
def _among_the_stored_files(tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)


def stored(pattern):
    documents = [json.loads(path.read_text("utf-8")) for path in sorted(STORED.glob(pattern))]
    assert documents
    return documents


def assert_kept(findings, pattern):
    now = {finding["signature"]: finding for finding in findings}
    for finding in stored(pattern):
        assert {key: now[finding["signature"]][key] for key in finding} == finding


def test_a_corpus_replays_as_pinned_and_an_update_leaves_it_alone(callfuzz, tmp_path):
    pins = [
        (entry["id"], index, target, "open")
        for entry in stored("corpus/*.json")
        for index, saved in enumerate(entry["cases"])
        for target in saved["pins"]
    ]
    done = callfuzz("replay", "corpus", "--strict", "--update", "--json")
    replayed = [(r["id"], r["case"], r["target"], r["status"]) for r in done.json["results"]]
    assert (done.returncode, sorted(replayed)) == (0, sorted(pins))
    for path in STORED.glob("corpus/*.json"):
        assert (tmp_path / "corpus" / path.name).read_bytes() == path.read_bytes()


def test_a_corpus_still_makes_its_faults_known(callfuzz):
    for entry in stored("corpus/*.json"):
        (saved,) = entry["cases"]
        targets = [f"--target={target}" for target in saved["pins"]]
        case = json.dumps(saved["case"])
        done = callfuzz("check", "-", *targets, "--corpus=corpus", "--json", stdin=case)
        assert done.json["findings"]
        assert all(finding["fault"] for finding in done.json["findings"])


@pytest.mark.parametrize("run", ["finished", "interrupted", "tools-run"])
def test_a_run_is_reported_with_every_finding_and_figure(callfuzz, tmp_path, run):
    (state,) = stored(f"{run}/run.state")
    done = callfuzz("report", run, "--out=merged", "--json")
    assert done.returncode == 1
    assert_kept(done.json["findings"], f"{run}/*.json")
    assert {key: done.json[key] for key in state["tally"]} == state["tally"]
    assert (done.json["finished"], done.json["engines"]) == (state["finished"], state["engines"])
    assert done.json["findings"][0]["target"] in (tmp_path / "merged/report.html").read_text()


def test_a_finding_is_checked_exported_and_promoted(callfuzz):
    path = min(STORED.glob("finished/*.json"))
    target = json.loads(path.read_text("utf-8"))["target"]
    assert target in {f["target"] for f in callfuzz("check", path, "--json").json["findings"]}
    assert "#[test]" in callfuzz("export", path, "--format=rust").stdout
    assert callfuzz("promote", "finished", "tools-run", "--corpus=mine").returncode == 0
    replayed = callfuzz("replay", "mine", "--json").json["counts"]
    assert replayed == {"open": len(stored("finished/*.json") + stored("tools-run/*.json"))}


def test_resuming_a_finished_run_changes_nothing(callfuzz):
    done = callfuzz("run", "--resume", "--out=finished", "--workers=1", "--json")
    assert (done.returncode, done.json["cases"]) == (1, 100)
    assert_kept(done.json["findings"], "finished/*.json")


def test_an_interrupted_run_resumes_with_the_failure_that_it_was_shrinking(callfuzz, tmp_path):
    ((_, read),) = RunDirectory(tmp_path / "interrupted").unshrunk()
    assert_kept([read.to_json()], "interrupted/*.unshrunk")
    done = callfuzz("run", "--resume", "--out=interrupted", "--workers=1", "--time=0.3s", "--json")
    assert (done.returncode, done.json["finished"], done.json["seed"]) == (1, True, 1)
    before = {finding["signature"] for finding in stored("interrupted/*.json")}
    assert before < {finding["signature"] for finding in done.json["findings"]}
    assert not list(tmp_path.glob("interrupted/*.unshrunk"))


def test_a_baseline_still_holds_its_problems(callfuzz):
    (baseline,) = stored("baseline.json")
    done = callfuzz("run", *ONE_TOOL, "--baseline=baseline.json", "--json")
    changes = done.json["baseline"]
    assert (done.returncode, changes["new"], changes["fixed"]) == (0, [], [])
    assert changes["unchanged"] == sum(len(row["problems"]) for row in baseline["tools"])


def test_settings_are_followed(callfuzz, tmp_path):
    (tmp_path / "settings.toml").rename(tmp_path / "pyproject.toml")
    done = callfuzz("run", "--cases=20", "--json")
    assert (done.json["seed"], Path(done.json["out"]).name) == (1, "from-settings")
    assert done.json["judged"].keys() == {"deepseek_v4/v1-batch", "deepseek_v4/v2-unified"}
    replayed = callfuzz("replay", "corpus", "--json")
    assert replayed.json["counts"].keys() == {"open"}
