"""What the shipped corpus says about its faults."""

import re
import tomllib

from callfuzz import files
from callfuzz.corpus import store
from callfuzz.targets.reference.engine import REFERENCE_GRAMMAR

FAULTS = {path.stem: files.read_json(path) for path in (store.SHIPPED / "faults").glob("*.json")}
DELIBERATE = {name for name, fault in FAULTS.items() if fault.get("deliberate")}


def test_a_fault_is_deliberate_only_with_a_citation_that_names_a_file():
    citations = {name: fault.get("citation", "") for name, fault in FAULTS.items()}
    names_a_file = re.compile(r"\w\.(rs|py|cc|cpp|md)\b").search
    assert {name for name, text in citations.items() if names_a_file(text)} == DELIBERATE


def test_a_limit_of_our_own_grammar_is_not_counted_as_a_fault():
    own = {
        name
        for name, fault in FAULTS.items()
        if any(REFERENCE_GRAMMAR in saved["pins"] for saved in fault["cases"])
    }
    assert own
    assert own <= DELIBERATE


def test_a_withdrawn_fault_is_no_longer_filed():
    withdrawn = tomllib.loads((store.SHIPPED / "withdrawn.toml").read_text(encoding="utf-8"))
    assert withdrawn
    assert not withdrawn.keys() & FAULTS.keys()
