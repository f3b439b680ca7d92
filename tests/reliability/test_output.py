"""What becomes of the output does not change what the exit code says."""

import os
from pathlib import Path

import pytest


@pytest.fixture
def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    yield writing
    os.close(writing)


def test_a_clean_run_whose_reader_has_left_exits_0(start, mine, closed_pipe, tmp_path):
    flags = ("--cases=5", "--seed=1", "--workers=1", "--out=run")
    assert start("run", mine(), *flags, stdout=closed_pipe, stderr=closed_pipe).wait() == 0
    assert (tmp_path / "run" / "report.html").exists()


@pytest.mark.slow
def test_a_finding_still_exits_1(start, mine, write_case, closed_pipe):
    assert start("check", write_case({}), mine("--drop=f"), stdout=closed_pipe).wait() == 1


def test_output_that_cannot_be_written_exits_2(start, write_finding):
    with Path("/dev/full").open("w") as full:
        process = start("export", write_finding({"a": 1}), stdout=full)
    assert "standard output cannot be written" in process.communicate()[1]
    assert process.returncode == 2
