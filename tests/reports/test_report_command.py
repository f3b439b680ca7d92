import shutil
from dataclasses import replace

import pytest

from callfuzz.errors import UsageError
from callfuzz.reports.merging import load_runs, missing_shards, save_merged
from callfuzz.runner.directory import RunDirectory, finding_files
from callfuzz.runner.record import merge
from callfuzz.runner.tally import Tally


@pytest.fixture
def shards(save, make_record, make_finding, make_case):
    """Both found one fault, the second later and with a smaller case."""
    large = make_finding(case=make_case({"a": " a longer string"}), seconds=1.0)
    known = make_finding(cause="entities", fault="v1-decodes")
    return (
        save(make_record(large, shard=(1, 2)), "download/shard-1"),
        save(make_record(make_finding(), known, shard=(2, 2)), "download/shard-2/out"),
    )


def merge_into(out, *paths):
    runs = load_runs(paths, out)
    save_merged(runs, merge(run.record for run in runs), out)
    return RunDirectory(out).load()


def test_a_download_of_shards_merges_without_duplicates(callfuzz, shards, tmp_path, make_finding):
    # No engine could be built or found here.
    bare = {"PATH": "", "CALLFUZZ_CACHE": str(tmp_path / "cache")}
    done = callfuzz("report", "download", shards[0], "--out", "all", "--json", env=bare)
    assert done.returncode == 1
    assert done.json["cases"] == 200
    new, known = done.json["findings"]
    assert new == make_finding(seconds=1.0).to_json()
    assert known["fault"] == "v1-decodes"
    saved = RunDirectory(tmp_path / "all").load()
    assert done.json == {"out": "all", **saved.to_json()}
    assert sorted((tmp_path / "all").glob("*.json")) == finding_files(tmp_path / "all")
    for name in ("report.html", "report.md", "junit.xml"):
        assert "edge-whitespace" in (tmp_path / "all" / name).read_text(encoding="utf-8")
    assert not (tmp_path / "cache").exists()


def test_known_findings_alone_exit_0(callfuzz, save, make_record, make_finding):
    run = save(make_record(make_finding(fault="v1-trims")), "run")
    done = callfuzz("report", run, "--format", "markdown")
    assert done.returncode == 0
    assert done.stdout.startswith("## callfuzz: nothing new\n")


def test_runs_that_judged_no_case_exit_2(callfuzz, save, make_record):
    done = callfuzz("report", save(make_record(tally=Tally()), "run"))
    assert done.returncode == 2
    assert "judged no case" in done.stderr


def test_a_copy_of_a_run_counts_once(shards, tmp_path):
    shutil.copytree(shards[0], tmp_path / "download/again")
    assert merge_into(tmp_path / "all", tmp_path / "download").tally.cases == 200


def test_a_merge_that_lies_among_its_sources_is_not_counted_again(shards, tmp_path):
    download = tmp_path / "download"
    merge_into(download / "all", download)
    assert merge_into(download / "all", download).tally.cases == 200
    assert merge_into(tmp_path / "elsewhere", download).tally.cases == 200


def test_a_new_merge_replaces_the_last_unless_that_is_named(shards, tmp_path):
    out = tmp_path / "all"
    merge_into(out, *shards)
    assert len(merge_into(out, shards[0]).findings) == 1
    assert len(merge_into(out, out, shards[1]).findings) == 2


def test_a_merge_never_overwrites_a_run(shards):
    before = {file: file.read_bytes() for file in shards[0].iterdir()}
    with pytest.raises(UsageError, match="holds a run already"):
        merge_into(shards[0], *shards)
    merge_into(shards[0], shards[0])
    assert {file: file.read_bytes() for file in shards[0].iterdir()} == before


def test_a_missing_shard_is_named(shards):
    assert missing_shards(load_runs(shards)) == []
    assert missing_shards(load_runs(shards[:1])) == ["2/2"]


def test_bad_input_is_named(tmp_path, save, make_record, make_finding):
    with pytest.raises(UsageError, match="is not a folder"):
        load_runs([tmp_path / "missing"])
    with pytest.raises(UsageError, match="holds no run"):
        load_runs([tmp_path])
    finding = make_finding()
    finding = replace(finding, case=replace(finding.case, family="deepseek_v9"))
    with pytest.raises(UsageError, match="run: unknown family 'deepseek_v9'"):
        load_runs([save(make_record(finding), "run")])
