from collections import Counter

import pytest

from callfuzz.formats import FAMILIES
from callfuzz.oracles import read
from callfuzz.ranking.everyday_tools import TOOLS
from callfuzz.ranking.everyday_turns import TURNS
from callfuzz.ranking.population import everyday_cases, occasional_cases


def test_the_tools_have_the_proportions_of_published_ones():
    schemas = [s for tool in TOOLS.values() for s in tool.parameters["properties"].values()]
    nullable = [{"type": "string"}, {"type": "null"}]
    types = Counter("nullable" if s.get("anyOf") == nullable else s.get("type") for s in schemas)
    of_988 = {"string": 558, "nullable": 137, "integer": 129, "boolean": 87, "array": 23}
    for kind, count in of_988.items():
        assert types[kind] / len(schemas) == pytest.approx(count / 988, abs=0.02), kind
    of_271 = {"required": 256, "additionalProperties": 169, "default": 150, "anyOf": 79}
    of_271 |= {"maximum": 35, "pattern": 35, "enum": 25, "$ref": 17, "oneOf": 0, "allOf": 0}
    for keyword, count in of_271.items():
        share = sum(f'"{keyword}":' in tool.key for tool in TOOLS.values()) / len(TOOLS)
        assert share == pytest.approx(count / 271, abs=0.09 if count else 0), keyword


@pytest.mark.parametrize("family", FAMILIES)
def test_an_everyday_case_is_a_valid_turn_in_small_chunks(family):
    cases, record = everyday_cases(family), FAMILIES[family]
    assert len(cases) >= 0.9 * len(TURNS)
    for name, case in cases.items():
        verdict = read(case)
        assert (verdict.is_whole, verdict.is_native, verdict.errors) == (True, True, ()), name
        if not verdict.ambiguous_arguments:
            assert verdict.turn.calls == TURNS[name].calls[: len(verdict.turn.calls) or None]
        assert all(len(chunk) < 12 or chunk in record.special_tokens for chunk in case.chunks)
    assert not cases.keys() & occasional_cases(family).keys()
