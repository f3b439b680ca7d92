import json
import pickle

import pytest

from callfuzz import exact_json


@pytest.mark.parametrize(
    "text", ["1.10", "-0", "1E400", "0.1234567890123456789012345", "9" * 5000, '{"a": [1.50, "é"]}']
)
def test_a_value_is_written_as_it_was_read(text):
    value = pickle.loads(pickle.dumps(exact_json.loads(text)))
    assert exact_json.dumps(value) == text


@pytest.mark.parametrize("options", [{"indent": 2}, {"compact": True}, {"ascii_only": True}])
def test_a_decimal_does_not_change_the_layout(options):
    text = '{"a": [1.5, {}, []], "é": {"b": null}}'
    expected = exact_json.dumps(json.loads(text), **options)
    assert exact_json.dumps(exact_json.loads(text), **options) == expected


@pytest.mark.parametrize("text", ["NaN", "[Infinity]", "1e99999999999999999999", "[" * 100_000])
def test_what_is_not_json_is_refused(text):
    with pytest.raises(ValueError):
        exact_json.loads(text)


def test_sameness_is_strict_in_type_and_by_value_in_numbers():
    assert exact_json.same(exact_json.loads('{"a": 1e2, "b": 1}'), {"b": 1, "a": 100})
    assert not exact_json.same([1], [True])
    assert not exact_json.same(0, False)
    assert not exact_json.same("1", 1)
