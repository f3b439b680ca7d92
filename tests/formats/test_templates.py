"""Writers and readers against text that the makers' chat templates rendered.

Each file in `rendered/` holds turns, and what the named template wrote for them between its
generation prompt and its end-of-turn token. Reasoning includes the newlines that the template puts
around it, as parsers return them.
"""

from pathlib import Path

import pytest

from callfuzz import exact_json, schemas
from callfuzz.case import Case, Tool
from callfuzz.formats import FAMILIES
from callfuzz.oracles import read
from callfuzz.turn import Invocation, Turn

FILES = sorted((Path(__file__).parent / "rendered").glob("*.json"))
every_sample = pytest.mark.parametrize(
    ("family", "sample"),
    [
        pytest.param(path.stem, sample, id=f"{path.stem}-{index}")
        for path in FILES
        for index, sample in enumerate(exact_json.loads(path.read_text(encoding="utf-8")))
    ],
)


def turn_of(sample):
    calls = tuple(Invocation(**call) for call in sample["calls"])
    return Turn(calls, sample["content"], sample["reasoning"], sample["epilogue"])


def schema_of(value):
    """As `schemas.infer`, but it types each item, so that no item has two readings."""
    if isinstance(value, list):
        return {"type": "array", "prefixItems": [schema_of(item) for item in value]}
    if isinstance(value, dict):
        return {"type": "object", "properties": {k: schema_of(v) for k, v in value.items()}}
    return schemas.infer(value)


@every_sample
def test_the_writer_gives_the_rendered_text(family, sample):
    text = FAMILIES[family].write(turn_of(sample), in_reasoning=sample["starts_in_reasoning"])
    assert text == sample["text"]


@every_sample
def test_the_reader_gives_the_turn_behind_the_rendered_text(family, sample):
    turn = turn_of(sample)
    tools = tuple(Tool(call.name, schema_of(call.arguments)) for call in turn.calls)
    opened = sample["starts_in_reasoning"]
    verdict = read(Case(family, tools, (sample["text"],), starts_in_reasoning=opened))
    assert (verdict.status, verdict.turn) == ("valid", turn)
    for read_back, written in zip(verdict.turn.calls, turn.calls, strict=True):
        assert exact_json.same(read_back.arguments, written.arguments)


def test_only_families_held_to_their_source_claim_to_be_verified():
    held_to_an_encoder = {"deepseek_v4", "deepseek_v41"}
    verified = {name for name, family in FAMILIES.items() if family.verified}
    assert verified == {path.stem for path in FILES} | held_to_an_encoder


@pytest.mark.parametrize("value", [None, [None], [{"b": [1, None]}]])
def test_minimax_m3_is_never_asked_to_carry_null(value):
    assert not FAMILIES["minimax_m3"].can_write(Invocation("f", {"a": value}))


@pytest.mark.parametrize(("text", "is_prose"), [("{", False), ('{"na', False), ("{x", True)])
def test_the_start_of_a_llama_envelope_is_not_surely_prose(text, is_prose):
    assert (read(Case("llama3_json", (), (text,))).status == "valid") == is_prose
