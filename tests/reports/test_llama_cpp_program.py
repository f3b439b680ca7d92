import json
import re
import shutil
import subprocess
from dataclasses import replace

import pytest

from callfuzz.corpus import store
from callfuzz.errors import UsageError
from callfuzz.reports.bug_report import bug_report
from callfuzz.reports.llama_cpp_program import llama_cpp_program
from callfuzz.runner.regression.pinned import pinned_finding
from callfuzz.targets.llama_cpp import build


def facts_of(program):
    """As a compiler reads them: up to the raw string's first delimiter."""
    return json.loads(program.partition('R"json(')[2].partition(')json"')[0])


def test_the_report_of_a_parser_fault_holds_the_program(make_finding):
    finding = make_finding("kimi_k3", target="llama-cpp")
    program = llama_cpp_program(finding)
    assert program in bug_report(finding)
    facts = facts_of(program)
    assert facts["template"] == "models/templates/Kimi-K3.jinja"
    assert facts["chunks"] == [finding.case.text, "<|end_of_msg|>"]
    assert facts["observed"]["calls"] == [{"name": "f", "arguments": '{"a": "x"}'}]


@pytest.mark.parametrize(
    "changes", [{"target": "llama-cpp-grammar"}, {"target": "llama-cpp", "property": "growth"}]
)
def test_there_is_none_for_the_grammar_or_for_time(make_finding, changes):
    with pytest.raises(UsageError):
        llama_cpp_program(make_finding(**changes))


def test_fuzzed_text_stays_inside_the_raw_string(make_finding):
    finding = make_finding("hermes", target="llama-cpp")
    chunks = ("\\)json", ')json"; abort(); // $facts\n\0\u202e')
    program = llama_cpp_program(replace(finding, case=replace(finding.case, chunks=chunks)))
    assert facts_of(program)["chunks"] == list(chunks)
    assert program.replace("\n", "").isprintable()


@pytest.mark.slow
@pytest.mark.peers
def test_the_program_builds_as_it_says_and_shows_the_fault(tmp_path):
    (entry,) = store.read_entries([store.SHIPPED / "faults/llama-cpp-kimi-k3-ignores-type.json"])
    program = llama_cpp_program(pinned_finding(entry, entry.cases[0], "llama-cpp"))
    _, templates = build.built(lambda _: None)
    source = shutil.copytree(templates.parents[1], tmp_path / "llama.cpp")
    (source / "repro.cpp").write_text(program, encoding="utf-8")
    command = re.search(r"^/\*$(.*?)^\*/$", program, re.DOTALL | re.MULTILINE)[1]
    done = subprocess.run(["bash", "-c", command], cwd=source, capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    assert done.stdout.endswith("The fault is still there.\n")
