"""Text that no writer gives is varied where it stands, so that a trial changes one thing."""

from dataclasses import replace

import pytest
from planting import written

from callfuzz.corpus.pattern import Need, Pattern
from callfuzz.oracles import read
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.triage import traits
from callfuzz.triage.matching.attribution import attribute
from callfuzz.triage.matching.outline import outline
from callfuzz.triage.reducer import reduce

LOST = Mismatch("calls", "lost-call", "")
HASH = Pattern((Need(parts=("value",), text=(("#",),)),), frozenset({"calls/lost-call"}))


def oddly_framed(arguments, **settings):
    case = written(arguments, **settings)
    return replace(case, chunks=(case.text.replace(">\n<", ">\n\n<", 1),))


def is_odd(case):
    return traits.has(case, traits.UNUSUAL_FRAMING)


def test_a_text_explains_a_failure_that_needs_its_framing_too():
    case = oddly_framed({"a": "x#x"})
    found = attribute(HASH, case, LOST, lambda other: is_odd(other) and "#" in other.text)
    assert found == (True, oddly_framed({"a": "xxx"}))


def test_a_text_does_not_explain_what_the_framing_alone_does():
    assert not attribute(HASH, oddly_framed({"a": "x#x"}), LOST, is_odd).is_cause


def test_a_value_shrinks_inside_the_framing_that_the_failure_needs():
    case = oddly_framed({"a": [12345, {"b": "some <text> here"}]})
    (call,) = read(reduce(case, is_odd, may_mangle=False).case).turn.calls
    assert not any(isinstance(value, list | dict) for value in call.arguments.values())


@pytest.mark.parametrize(("family", "key"), [("gemma4", ":"), ("deepseek_v4", '"')])
def test_a_key_that_leaves_the_text_unreadable_can_be_taken_out(family, key):
    plain = written({"KEY": 1, "b": "x"}, family)
    case = replace(
        plain, tools=written({key: 1, "b": "x"}).tools, chunks=(plain.text.replace("KEY", key),)
    )
    assert not read(case).is_whole
    rest = read(traits.without(case, "odd-key"))
    assert (set(rest.turn.calls[0].arguments.values()), rest.errors) == ({1, "x"}, ())


def test_a_lax_grammar_needs_its_framing_only_if_no_keyword_is_to_blame():
    def needs(member):
        case = oddly_framed({"a": 1}, schema={"type": "object", "properties": {"a": member}})
        lax = Mismatch("sound", "invalid-range", "")

        def shows(other):
            return other == case

        return [need.has[0] for need in outline(case, lax, shows).pattern.needs]

    assert needs({"type": "integer", "minimum": 2}) == ["range"]
    assert needs({"type": "string"}) == [traits.UNUSUAL_FRAMING]
