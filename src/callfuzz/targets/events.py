"""Folds a parser's events into a result, as a client of a streaming API would."""

from dataclasses import dataclass

from callfuzz.errors import UsageError, expect, optional, required
from callfuzz.exact_json import Json, JsonObject
from callfuzz.result import Call, Delivery, Result


@dataclass
class _OpenCall:
    name: str
    id: str
    arguments: str = ""
    complete: bool = False


def fold(events: list[Json], delivery: Delivery | None = None) -> Result:
    prose = {"reasoning": "", "content": ""}
    calls: dict[int, _OpenCall] = {}
    errors: set[str] = set()
    for event in events:
        for kind in expect(event, dict, "each event"):
            if kind in prose:
                prose[kind] += required(event, kind, str)
            elif kind == "call":
                _add_delta(required(event, kind, dict), calls, errors)
            else:
                raise UsageError(f'an event is "reasoning", "content" or "call", not {kind!r}')
    ids = [call.id for call in calls.values() if call.id]
    if len(set(ids)) < len(ids):
        errors.add("repeated-id")
    if list(calls) != list(range(len(calls))):
        errors.add("index-out-of-sequence")
    # A call that its parser never called complete is provisional. A client may have received its
    # deltas all the same, which only a server's target can judge.
    finished = tuple(Call(call.name, call.arguments) for call in calls.values() if call.complete)
    reasoning, content = prose.values()
    return Result(reasoning, content, finished, tuple(sorted(errors)), delivery=delivery)


def _add_delta(delta: JsonObject, calls: dict[int, _OpenCall], errors: set[str]) -> None:
    index, name = required(delta, "index", int), optional(delta, "name", str, "")
    if index not in calls:
        calls[index] = _OpenCall(name, optional(delta, "id", str, ""))
    elif name and calls[index].name:
        errors.add("name-sent-twice")
    call = calls[index]
    if name and not call.name and call.arguments:
        errors.add("arguments-before-name")
    call.name = call.name or name
    call.arguments += optional(delta, "arguments", str, "")
    call.complete |= optional(delta, "complete", bool, True)
