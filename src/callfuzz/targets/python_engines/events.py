"""The events of the protocol."""

from collections.abc import Iterator

from callfuzz.targets.python_engines.profile import Data


def prose(reasoning: str | None = None, content: str | None = None) -> Iterator[Data]:
    if reasoning:
        yield {"reasoning": reasoning}
    if content:
        yield {"content": content}


def call(index: int, name: str | None, arguments: str | None, call_id: str | None = None) -> Data:
    return {"call": {"index": index, "name": name, "arguments": arguments, "id": call_id}}
