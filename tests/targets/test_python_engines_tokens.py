"""Which stretches of an output count as special tokens. Needs no engine."""

import pytest
from python_engines import PYTHON_ENGINES

from callfuzz.case import Case
from callfuzz.errors import UsageError
from callfuzz.formats import FAMILIES
from callfuzz.formats.family import split
from callfuzz.targets.python_engines.pieces import pieces
from callfuzz.targets.python_engines.prompts import PROMPTS
from callfuzz.turn import Invocation, Turn

SPELLABLE = [name for name, prompts in PROMPTS.items() if prompts.value_pattern]


def special_pieces(name: str, value: str, *, spelled_out: bool) -> list[str]:
    family = FAMILIES[name]
    call = Invocation("f", {"a": value, "b": [value]})
    text = family.write(Turn(calls=(call, call), content='Say ": "{'))
    pattern = PROMPTS[name].value_pattern if spelled_out else None
    chunks = pieces(split(text, family.legal_cuts(text)), family.special_tokens, pattern)
    assert "".join(piece for chunk in chunks for piece in chunk) == text
    return [piece for chunk in chunks for piece in chunk if piece in family.special_tokens]


@pytest.mark.parametrize("name", SPELLABLE)
def test_spelling_out_reaches_the_tokens_in_values_and_no_others(name):
    value = f'A"{FAMILIES[name].special_tokens[0]}B'
    of_the_call = special_pieces(name, "plain", spelled_out=False)
    assert len(special_pieces(name, value, spelled_out=False)) == len(of_the_call) + 4
    assert special_pieces(name, value, spelled_out=True) == of_the_call


def test_a_token_that_a_chunk_cuts_is_ordinary_text():
    assert pieces(["a<t", ">b<t>"], ["<t>"]) == [["a<t"], [">b", "<t>"]]


def test_a_case_keeps_its_tokenization_and_omits_the_default():
    data = {"family": "deepseek_v4", "tools": [], "chunks": ["a"]}
    assert "tokenization" not in Case.from_json(data).to_json()
    assert Case.from_json(data | {"tokenization": "bytes"}).to_json()["tokenization"] == "bytes"
    with pytest.raises(UsageError, match="Did you mean 'bytes'"):
        Case.from_json(data | {"tokenization": "byte"})


def test_a_bare_reasoning_closer_is_the_models_choice_and_not_the_prompts():
    about = PYTHON_ENGINES["vllm"].profile(FAMILIES["minimax_m3"])
    for start, state in {"<mm:think>": "model", "</mm:think>": "model", "Hi.": "off"}.items():
        assert about.thinking({"starts_in_reasoning": False, "chunks": [start]}) == state
