"""Seeded draws reach the sizes and the kinds of value that real output has."""

import re
import unicodedata
from decimal import Decimal
from functools import cache

from callfuzz import exact_json
from callfuzz.case import TOKENIZATIONS
from callfuzz.formats import FAMILIES
from callfuzz.strategies.documents import DOCUMENTS
from callfuzz.strategies.drawing import examples
from callfuzz.strategies.samples import sample_batches


@cache
def samples():
    batches = examples(sample_batches(FAMILIES["kimi_k2"], size=5), "reach", 1500)
    return [sample for batch in batches for sample in batch]


@cache
def values(kind):
    calls = (call for sample in samples() for call in sample.turn.calls)
    return [v for call in calls for v in exact_json.nodes(call.arguments) if isinstance(v, kind)]


def test_the_largest_sizes_are_reached_and_most_cases_stay_small():
    assert max(map(len, values(str))) == 100_000
    assert max(map(len, values(list))) == 1000
    assert max(len(sample.turn.calls) for sample in samples()) == 40
    assert max(len(sample.case.tools) for sample in samples()) == 200
    assert sum(len(sample.case.text) < 2000 for sample in samples()) > 0.95 * len(samples())


def test_lengths_lie_on_both_sides_of_powers_of_two():
    lengths = {len(text) for text in values(str)}
    for offset in (-1, 0, 1):
        assert len(lengths & {2**exponent + offset for exponent in range(8, 17)}) >= 3


def test_each_kind_of_document_is_a_value():
    text = "\0".join(values(str))
    for _, parts, _ in DOCUMENTS.values():
        assert all(part.strip() in text for part in parts)
    assert "```json" in text


def test_strings_come_from_all_of_unicode():
    characters = set("".join(values(str)))
    assert len(characters) > 500
    assert len({ord(character) >> 16 for character in characters}) > 12
    assert {unicodedata.category(character)[0] for character in characters} == set("CLMNPSZ")


def test_numbers_come_in_every_shape():
    spelled = " ".join(repr(number) for number in values(Decimal))
    for shape in (r"-0\.5 ", r" -0 ", r"\de-\d", r"\dE\+\d", r"e0\d", r"\.\d+0 ", r" 0\.05"):
        assert re.search(shape, spelled), shape


def test_schemas_come_as_draft_4_and_zod_write_them():
    schemas = " ".join({tool.key for sample in samples() for tool in sample.case.tools})
    for spelling in ('"exclusiveMinimum":true', '"items":[', "#/definitions/", '{"not":{}}'):
        assert spelling in schemas


def test_tokens_are_spelled_out_only_where_no_marker_is_quoted():
    sources = ("written", "quoting")
    drawn = sample_batches(
        FAMILIES["qwen3_coder"], size=5, sources=sources, tokenizations=TOKENIZATIONS
    )
    seen = {(s.source, s.case.tokenization) for batch in examples(drawn, 1, 30) for s in batch}
    assert {("written", "spelled-out"), ("quoting", "canonical")} <= seen
    assert ("quoting", "spelled-out") not in seen
