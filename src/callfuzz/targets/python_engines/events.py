"""The events of the protocol."""

import json
from collections.abc import Iterable, Iterator

from callfuzz.targets.python_engines.profile import Data


def prose(reasoning: str | None = None, content: str | None = None) -> Iterator[Data]:
    if reasoning:
        yield {"reasoning": reasoning}
    if content:
        yield {"content": content}


def call(index: int, name: str | None, arguments: str | None, call_id: str | None = None) -> Data:
    return {"call": {"index": index, "name": name, "arguments": arguments, "id": call_id}}


def events_of(delta: Data) -> Iterator[Data]:
    """Those in a delta of a chat completion."""
    yield from prose(delta.get("reasoning_content") or delta.get("reasoning"), delta.get("content"))
    for part in delta.get("tool_calls") or ():
        function = part.get("function") or {}
        yield call(part["index"], function.get("name"), function.get("arguments"), part.get("id"))


def reply_of(parsed: Iterable[Data], case: Data) -> Data:
    events = list(parsed)
    deltas = [event["call"] for event in events if "call" in event]
    if deltas and case["finish"] == "length":
        # The finish reason tells a client that the last call may be cut short.
        last = [delta for delta in deltas if delta["index"] == deltas[-1]["index"]]
        try:
            json.loads("".join(delta["arguments"] or "" for delta in last))
        except (ValueError, RecursionError):
            for delta in last:
                delta["complete"] = False
    return {"events": events}
