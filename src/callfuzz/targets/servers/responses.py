"""Reads a server's responses as a client does, and notes which rules of the protocol they break."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from callfuzz.case import Case, Named
from callfuzz.exact_json import Json, JsonObject
from callfuzz.result import Call, Failure, Result, same_calls
from callfuzz.targets.events import fold
from callfuzz.targets.python_engines.events import events_of

_DONE = "[DONE]"


def read_stream(case: Case, text: str) -> Result | Failure:
    """`text` is the body of a streamed response: server-sent events."""
    # The last piece is empty, or else an event that was cut.
    lines = (line for event in text.split("\n\n")[:-1] for line in event.split("\n"))
    data = [line.removeprefix("data:").strip() for line in lines if line.startswith("data:")]
    chunks = [json.loads(item) for item in data if item != _DONE]
    for chunk in chunks:
        if "error" in chunk:
            return Failure("refused", f"the stream ends in an error: {error_message(chunk)}")
    if _DONE not in data:
        return Failure("crash", "the stream was cut before its end")
    choices = [choice for chunk in chunks for choice in chunk["choices"]]
    deltas = [choice["delta"] for choice in choices]
    reasons = [choice["finish_reason"] for choice in choices if choice.get("finish_reason")]
    result = fold([event for delta in deltas for event in events_of(delta)])
    result = replace(result, finish_reason=reasons[-1] if reasons else "")
    errors = {*_stream_errors(choices), *_id_errors(deltas), *_result_errors(case, result)}
    return replace(result, protocol_errors=tuple(sorted(errors)))


def read_unstreamed(case: Case, text: str) -> Result:
    (choice,) = json.loads(text)["choices"]
    calls = enumerate(choice["message"].get("tool_calls") or ())
    message = choice["message"] | {"tool_calls": [call | {"index": n} for n, call in calls]}
    result = replace(fold(list(events_of(message))), finish_reason=choice["finish_reason"] or "")
    errors = {*_id_errors([message]), *_result_errors(case, result)}
    return replace(result, protocol_errors=tuple(sorted(errors)))


def agree(streamed: Result, unstreamed: Result) -> bool:
    """In all but whitespace in prose, and the half of a call that only a stream cannot recall."""

    def whole_calls(result: Result) -> tuple[Call, ...]:
        return tuple(call for call in result.calls if not _is_half(call))

    def words(result: Result) -> list[str]:
        return ["".join(text.split()) for text in (result.reasoning, result.content)]

    if whole_calls(streamed) != streamed.calls:
        return same_calls(whole_calls(streamed), whole_calls(unstreamed))
    return (
        same_calls(streamed.calls, unstreamed.calls)
        and (words(streamed), streamed.finish_reason)
        == (words(unstreamed), unstreamed.finish_reason)
        and set(unstreamed.protocol_errors) <= set(streamed.protocol_errors)
    )


def error_message(body: Json) -> str:
    inner = body.get("error", body)
    return str(inner.get("message", inner) if isinstance(inner, dict) else inner)


def _stream_errors(choices: list[JsonObject]) -> Iterator[str]:
    ends = [place for place, choice in enumerate(choices) if choice.get("finish_reason")]
    if len(ends) > 1:
        yield "finish-reason-sent-twice"
    elif ends and any(any(events_of(choice["delta"])) for choice in choices[ends[0] + 1 :]):
        yield "delta-after-finish-reason"


def _id_errors(deltas: list[JsonObject]) -> Iterator[str]:
    """Two calls with one id are the business of `fold`."""
    ids: dict[int, str | None] = {}
    for call in (call for delta in deltas for call in delta.get("tool_calls") or ()):
        first = ids.setdefault(call["index"], call.get("id"))
        if not first:
            yield "missing-id"
        elif call.get("id") and call["id"] != first:
            yield "changed-id"


def _result_errors(case: Case, result: Result) -> Iterator[str]:
    calls, choice = result.calls, case.tool_choice
    if result.finish_reason not in _right_reasons(case, result):
        yield "cut-off-not-reported" if case.finish == "length" else "wrong-finish-reason"
    elif any(map(_is_half, calls[:-1] if case.finish == "length" else calls)):
        yield "half-call"  # Only `length` tells a client to drop a call, and only the last one.
    if choice == "none" and calls:
        yield "call-under-none"
    if isinstance(choice, Named) and any(call.name != choice.name for call in calls):
        yield "other-than-named-tool"
    if not case.parallel_tool_calls and len(calls) > 1:
        yield "too-many-calls"


def _right_reasons(case: Case, result: Result) -> tuple[str, ...]:
    if case.finish == "length":
        return ("length",)
    if not result.calls:
        return ("stop",)
    # OpenAI's own server ends a call to a named tool with `stop`.
    return ("tool_calls", "stop") if isinstance(case.tool_choice, Named) else ("tool_calls",)


def _is_half(call: Call) -> bool:
    """Its arguments are the start of some JSON and no more."""
    try:
        with suppress(RecursionError):
            json.loads(call.arguments, parse_int=str)
    except json.JSONDecodeError as error:
        return error.pos >= len(call.arguments.rstrip()) or error.msg.startswith("Unterminated")
    return False
