"""Reads Gemma 4. A key ends at its colon, and whitespace around keys and values is framing."""

import re

from callfuzz.exact_json import Json, JsonObject
from callfuzz.oracles.readers.reading import Reading
from callfuzz.oracles.readers.scanner import JSON_WHITESPACE

_NAME = re.compile("[^{<]*")


def read(reading: Reading) -> None:
    reading.read_message(reading.markers["invoke-opener"], _call)


def _call(reading: Reading) -> None:
    reading.expect("call:")
    name = reading.span(_NAME)
    if not name:
        reading.fail("expected a name")
    reading.expect("{")
    reading.begin_call(name)
    for _ in reading.items("}"):
        reading.add_argument(_key(reading), _value(reading, depth=1))
    reading.skip_whitespace()
    reading.expect(reading.markers["invoke-closer"])
    reading.end_call()


def _key(reading: Reading) -> str:
    if reading.sees("}"):
        reading.fail("expected a key")
    return reading.until(":").rstrip(JSON_WHITESPACE)


def _value(reading: Reading, depth: int) -> Json:
    reading.skip_whitespace()
    if reading.take(quote := reading.markers["string-quote"]):
        return reading.until(quote)
    if reading.take("["):
        reading.check_depth(depth)
        return [_value(reading, depth + 1) for _ in reading.items("]")]
    if reading.take("{"):
        reading.check_depth(depth)
        members: JsonObject = {}
        for _ in reading.items("}"):
            key = _key(reading)
            reading.saw_unclear_json |= key in members
            members[key] = _value(reading, depth + 1)
        return members
    return reading.scalar({"true": True, "false": False, "null": None, "None": None})
