"""Each rule of the protocol, on a stream that breaks it and nothing else."""

import json
from dataclasses import replace

import pytest

from callfuzz.case import Case, Named, Tool
from callfuzz.formats import FAMILIES
from callfuzz.oracles import read
from callfuzz.oracles.protocol import judge_server
from callfuzz.result import Call, Result, outcome_from_json, same_outcome
from callfuzz.targets.servers.responses import agree, read_stream, read_unstreamed
from callfuzz.turn import Invocation, Turn

CASE = Case("hermes", (Tool("f"), Tool("g")))
CUT = replace(CASE, finish="length")


def call(arguments="{}", name="f", index=0, id="a"):
    function = {"name": name, "arguments": arguments}
    return {"delta": {"tool_calls": [{"index": index, "id": id, "function": function}]}}


def end(reason="tool_calls"):
    return {"delta": {}, "finish_reason": reason}


def stream(*choices):
    chunks = [json.dumps({"choices": [choice]}) for choice in choices]
    return "".join(f"data: {data}\n\n" for data in (*chunks, "[DONE]"))


SECOND = call(index=1, id="b")


@pytest.mark.parametrize(
    ("error", "case", "choices"),
    [
        (None, CASE, [call("{"), call("}", None, id=None), SECOND, end()]),
        (None, CUT, [call(), call('{"a": "x', index=1, id="b"), end("length")]),
        (None, replace(CASE, tool_choice=Named("f")), [call(), end("stop")]),
        (None, CASE, [call('{"a": x}'), end()]),
        (None, CASE, [call("{}", ""), end()]),  # A call with no name is whole.
        ("wrong-finish-reason", CASE, [call(), end("stop")]),
        ("wrong-finish-reason", CASE, [end("tool_calls")]),
        ("wrong-finish-reason", CASE, [call()]),
        ("cut-off-not-reported", CUT, [call(), end()]),
        ("finish-reason-sent-twice", CASE, [call(), end(), end()]),
        ("delta-after-finish-reason", CASE, [call(), end(), SECOND]),
        ("missing-id", CASE, [call(id=None), end()]),
        ("changed-id", CASE, [call("{"), call("}", None, id="b"), end()]),
        ("half-call", CASE, [call('{"a": "x'), end()]),
        ("half-call", CASE, [call(""), end()]),
        ("half-call", CUT, [call('{"a": 1'), SECOND, end("length")]),
        ("call-under-none", replace(CASE, tool_choice="none"), [call(), end()]),
        ("other-than-named-tool", replace(CASE, tool_choice=Named("g")), [call(), end()]),
        ("too-many-calls", replace(CASE, parallel_tool_calls=False), [call(), SECOND, end()]),
    ],
)
def test_a_broken_rule_is_exactly_that_finding(error, case, choices):
    result = read_stream(case, stream(*choices))
    found = judge_server(case, read(case), result)
    assert [(m.property, m.symptom) for m in found] == [("protocol", error)] * bool(error)
    assert not result.delta_errors
    assert outcome_from_json(result.to_json()) == result


def test_two_calls_with_one_id_are_noticed():
    result = read_stream(CASE, stream(call(), call(index=1), end()))
    assert result.delta_errors == ("repeated-id",)


def test_a_stream_that_is_cut_or_ends_in_an_error_is_a_failure():
    whole = stream(call(), end())
    assert {read_stream(CASE, whole[:cut]).kind for cut in range(len(whole))} == {"crash"}
    failure = read_stream(CASE, 'data: {"error": {"message": "no"}}\n\ndata: [DONE]\n\n')
    assert (failure.kind, failure.error) == ("refused", "the stream ends in an error: no")


@pytest.mark.parametrize(
    ("arguments", "content", "symptom"),
    [
        ('{"a":1}', " ", None),
        ('{"a":2}', "", "unstreamed-calls"),
        ('{"a":1}', "x", "unstreamed-response"),
    ],
)
def test_a_response_says_the_same_without_streaming(arguments, content, symptom):
    streamed = read_stream(CASE, stream(call('{"a": 1}'), end()))
    message = call(arguments)["delta"] | {"content": content}
    body = {"choices": [{"message": message, "finish_reason": "tool_calls"}]}
    other = read_unstreamed(CASE, json.dumps(body))
    assert agree(streamed, other) == (symptom is None)
    if symptom:
        result = replace(streamed, unstreamed=other)
        assert [m.symptom for m in judge_server(CASE, read(CASE), result)] == [symptom]
        assert same_outcome(outcome_from_json(result.to_json()), result)
        assert not same_outcome(streamed, result)


@pytest.mark.parametrize(
    ("shown", "properties"), [("1.0", []), ("2", ["history"]), ("", ["history"])]
)
def test_the_next_prompt_is_held_to_the_arguments_that_were_sent(shown, properties):
    family, calls = FAMILIES["deepseek_v4"], (Invocation("f", {"a": 1}),)
    case = Case(family.name, (Tool("f"),), (family.write(Turn(calls)),))
    history = case.text.strip().replace(">1<", f">{shown}<")
    result = Result(calls=(Call("f", '{"a": 1}'),), history=history)
    assert [m.property for m in judge_server(case, read(case), result)] == properties
