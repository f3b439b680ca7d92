"""The end of the budget loses no failure, makes none new, and hides no gap."""

import json
import shlex
import time

import pytest

RUN = ("run", "--seed=1", "--workers=1", "--out=run")
PLAIN = (*RUN, "--no-hazards")


def test_families_that_were_not_reached_are_named(callfuzz, mine, tmp_path):
    # The worker passes for right on the first, which is all that the run has time for.
    done = callfuzz(
        *RUN,
        mine("--families=qwen25,kimi_k2"),
        "--family=qwen25",
        "--family=kimi_k2",
        "--time=0.001s",
    )
    assert done.returncode == 0
    written = (tmp_path / "run" / name for name in ("report.html", "report.md", "junit.xml"))
    for report in (done.stdout, *(path.read_text() for path in written)):
        assert "Not reached, so not tested: 1 of 2 families (kimi_k2)." in report
    assert callfuzz("report", "run", "--json").json["unreached"] == {"kimi_k2": ["mine"]}


@pytest.mark.slow
def test_a_family_that_no_chosen_target_knows_is_named(callfuzz, mine):
    done = callfuzz(*RUN, mine(), "--family=qwen25", "--family=kimi_k2", "--cases=1", "--json")
    assert done.json["unreached"] == {"kimi_k2": ["mine"]}


@pytest.mark.slow
def test_a_failure_that_is_being_shrunk_is_reported_and_kept(callfuzz, mine, tmp_path):
    (slow := tmp_path / "slow").touch()
    worker = mine("--drop=", "--seconds=2.6", "--trials", slow)
    done = callfuzz(*PLAIN, worker, "--time=1s", "--json")
    assert done.returncode == 1
    assert [(f["symptom"], f["shrunk"]) for f in done.json["findings"]] == [("lost-call", False)]

    slow.unlink()
    resumed = callfuzz("run", "--resume", "--out=run", "--workers=1", "--json")
    assert (resumed.returncode, resumed.json["unidentified"]) == (1, [])
    assert all(finding["shrunk"] for finding in resumed.json["findings"])
    assert len(list(tmp_path.glob("run/*.json"))) == len(resumed.json["findings"])


@pytest.mark.slow
def test_the_deadline_does_not_make_a_known_fault_new(callfuzz, mine, tmp_path):
    slow = tmp_path / "slow"
    # A run's first calls have no arguments. To tell that this is the cause takes too many trials.
    worker = mine("--drop={}", "--seconds=2.6", "--trials", slow)
    assert callfuzz(*PLAIN, worker, "--cases=12", "--out=first").returncode == 1
    callfuzz("promote", "first")
    slow.touch()
    done = callfuzz(*PLAIN, worker, "--time=1s", "--json")
    assert done.returncode == 0
    assert done.json["unidentified"]
    assert "before it had identified" in (tmp_path / "run" / "report.md").read_text()

    slow.unlink()
    resumed = callfuzz("run", "--resume", "--out=run", "--workers=1", "--json")
    assert (resumed.returncode, resumed.json["unidentified"]) == (0, [])
    assert resumed.json["findings"]


@pytest.mark.slow
@pytest.mark.parametrize(("how", "budget"), [("spin", "4s"), ("deadlock", "0.001s")])
def test_a_hang_is_a_finding_under_any_budget(callfuzz, mine, how, budget):
    done = callfuzz(*RUN, mine("--hang", how), "--time", budget, "--json")
    assert done.returncode == 1
    assert {(f["property"], f["observed"]["kind"]) for f in done.json["findings"]} == {
        ("no-crash", "timeout")
    }


@pytest.mark.slow
def test_a_hung_parser_behind_a_shell_ends_with_the_run(callfuzz, worker, workers):
    wrapped = shlex.join(["sh", "-c", f"{shlex.join(worker('--hang=spin', workers.flag))}; exit"])
    callfuzz(*RUN, f"--parser-command=mine={wrapped}", "--time=1s")
    assert list(workers.folder.glob("*.asked"))
    assert not workers.alive()


@pytest.mark.slow
def test_a_right_worker_that_is_stopped_has_no_timeout(
    start, mine, workers, write_case, eventually
):
    process = start("check", write_case({}), mine("--stop", workers.flag), "--json")
    eventually(lambda: workers.alive("asked"))
    time.sleep(13)
    while process.poll() is None:
        for stopped in workers.alive():
            stopped.resume()
        time.sleep(0.1)
    assert json.loads(process.communicate()[0])["findings"] == []
