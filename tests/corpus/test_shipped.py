import re
import runpy
from pathlib import Path

from callfuzz.corpus import store
from callfuzz.oracles import read
from callfuzz.result import same_outcome
from callfuzz.targets.reference.engine import REFERENCE_GRAMMAR

ENTRIES = store.read_entries([store.SHIPPED])
SUITE = [entry for entry in ENTRIES if entry.suite]
FAULTS = [entry for entry in ENTRIES if not entry.suite]


def test_each_fault_is_filed_once_under_its_id_and_names_the_code_at_fault():
    pins = [(saved.case, target) for e in FAULTS for saved in e.cases for target in saved.pins]
    assert len(set(pins)) == len(pins)
    assert [entry.id for entry in ENTRIES if entry.path.stem != entry.id] == []
    assert [entry.id for entry in FAULTS if not re.search("`.+`", entry.summary)] == []


def test_the_oracle_reads_each_valid_case_as_its_file_expects():
    for saved in (saved for entry in ENTRIES for saved in entry.cases):
        if saved.result and read(saved.case).status == "valid":
            assert same_outcome(read(saved.case).result, saved.result), saved.case


def test_the_reference_grammar_meets_the_whole_conformance_suite(engines):
    cases = [saved for e in SUITE for saved in e.cases if saved.case.family == "deepseek_v41"]
    outcomes = engines.targets[REFERENCE_GRAMMAR].run([saved.case for saved in cases])
    assert [outcome.accepts for outcome in outcomes] == [saved.accepts for saved in cases]


def test_the_generated_pages_are_current(engines):
    generate = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "generate.py"))
    for path, text in generate["pages"](engines).items():
        assert path.read_text(encoding="utf-8") == text, "run: python docs/generate.py"
