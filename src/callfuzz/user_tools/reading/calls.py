"""A user's own calls, from the command line or from a log."""

from collections.abc import Iterator
from pathlib import Path

from callfuzz import exact_json, files
from callfuzz.case import MAX_OUTPUT_CHARACTERS, SURROGATE
from callfuzz.errors import UsageError, expect, located, required
from callfuzz.exact_json import Json
from callfuzz.turn import Invocation
from callfuzz.user_tools.reading.documents import read_source
from callfuzz.user_tools.reading.shapes import folded

_ARGUMENT_KEYS = ("arguments", "input", "args")
# Where requests, responses and messages keep their calls.
_HOLDERS = (
    *("toolcalls", "function", "functioncall", "params", "message", "messages", "choices"),
    *("content", "contents", "output", "input", "candidates", "parts", "calls"),
    *("request", "response", "body"),
)


def read_calls(path: Path) -> list[tuple[str, Invocation]]:
    """Each call with its place. Lines without one, such as a user's message, are passed over."""
    calls = []
    for place, document in read_source(path).documents:
        with located(place):
            calls += [(place, call) for call in _calls_in(document)]
    if not calls:
        raise UsageError(
            f'{files.label(path)}: holds no calls; expected lines like {{"name": "f", '
            '"arguments": {"a": 1}}, or logged messages that have them'
        )
    return calls


def invocation(name: str, arguments: Json) -> Invocation:
    """The arguments may be an object or its JSON text."""
    if isinstance(arguments, str):
        arguments = files.parse_json(arguments) if arguments.strip() else {}
    text = exact_json.dumps(expect(arguments, dict, "the arguments"))
    if len(text) > MAX_OUTPUT_CHARACTERS:
        raise UsageError(f"larger than the limit of {MAX_OUTPUT_CHARACTERS:,} characters")
    if SURROGATE.search(text):
        raise UsageError("holds a lone surrogate, which is not text that a model can write")
    return Invocation(name, arguments)


def _calls_in(document: Json) -> Iterator[Invocation]:
    if isinstance(document, list):
        for item in document:
            yield from _calls_in(item)
    if not isinstance(document, dict):
        return
    data = folded(document)
    if data.get("method", "tools/call") != "tools/call" and "jsonrpc" in data:
        return
    if "tool" in data and "name" not in data:
        data["name"] = data.pop("tool")
    given = [data[key] for key in _ARGUMENT_KEYS if key in data]
    if "name" in data and (given or data.keys() <= {"name", "id", "type", "meta"}):
        name = required(data, "name", str)
        with located(f"the call of {name[:80]!r}"):
            yield invocation(name, given[0] if given else {})
        return
    for key in _HOLDERS:
        yield from _calls_in(data.get(key))
