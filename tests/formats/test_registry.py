"""Every name that an engine registers is covered, an alias, or left out for a reason."""

from collections import Counter

import pytest
from planting import written

from callfuzz.case import Case
from callfuzz.formats import ALIASES, FAMILIES, UNCOVERED, family_named
from callfuzz.oracles import read
from callfuzz.oracles.round_trip import check_family
from callfuzz.result import same_outcome
from callfuzz.targets.engines import Engines, prepare


def test_each_registered_name_is_listed_exactly_once():
    with Engines(prepare()) as engines:
        registered = {name for t in engines.targets.values() for name in t.about.families}
    assert Counter([*FAMILIES, *ALIASES, *UNCOVERED]) == Counter(
        registered | {"glm45"}
    )  # Only vLLM and SGLang name it.


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_passes_the_check_for_those_from_outside(family):
    check_family(FAMILIES[family])


@pytest.mark.parametrize("alias", ALIASES)
def test_an_alias_in_a_case_finds_its_family(alias):
    case = Case.from_json({"family": alias, "tools": [], "chunks": []})
    assert family_named(case.family) is FAMILIES[ALIASES[alias]]


def test_dynamo_parses_harmony_with_the_vocabulary_at_hand(engines):
    case = written({"a": "é"}, "harmony", content="Hi.")
    for target in ("v1-stream", "v2-tool", "v2-unified"):
        (result,) = engines.targets[target].run([case])
        assert same_outcome(result, read(case).result)
