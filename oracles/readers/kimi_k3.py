"""Reads Kimi K3. The `type` attribute gives each value's type.

Dynamo's grammars leave out some of the tags around the content, so each of them is optional.
"""

import re

from callfuzz.exact_json import is_number, type_of
from callfuzz.formats.kimi_k3 import MARKERS
from callfuzz.oracles.readers.reading import Reading

_ENDS_OF_CONTENT = [MARKERS[role] for role in ("content-closer", "block-opener", "message-closer")]
_CONTENT = re.compile(f"(?:(?!{'|'.join(map(re.escape, _ENDS_OF_CONTENT))}).)*+", re.DOTALL)
_DIGITS = re.compile("[0-9]+")
_TYPES = ("string", "number", "integer", "boolean", "null", "object", "array")


def read(reading: Reading) -> None:
    reading.read_reasoning()
    if reading.reasoning is None:
        reading.take(MARKERS["content-opener"])
    reading.prose.append(reading.span(_CONTENT))
    reading.take(MARKERS["content-closer"])
    if reading.take(MARKERS["block-opener"]):
        reading.read_invokes(_call)
        reading.prose.append("")
    reading.take(MARKERS["message-closer"])
    if not reading.at_end:
        reading.fail("expected the end of the message")


def _attribute(reading: Reading) -> str:
    reading.expect('"')
    return reading.until('"').replace("&quot;", '"').replace("&amp;", "&")


def _call(reading: Reading) -> None:
    reading.begin_call(_attribute(reading))
    reading.expect(' index="')
    if not reading.span(_DIGITS):
        reading.fail("expected an index")
    reading.expect('"<|sep|>')
    reading.skip_whitespace()
    if reading.take('<|open|>json type="object"<|sep|>'):
        reading.json_arguments()
        reading.expect("<|close|>json<|sep|>")
    while not reading.take(MARKERS["invoke-closer"]):
        reading.expect(MARKERS["parameter-opener"])
        _argument(reading)
        reading.skip_whitespace()
    reading.end_call()


def _argument(reading: Reading) -> None:
    key = _attribute(reading)
    reading.expect(' type="')
    declared = reading.one_of(_TYPES)
    reading.expect('"<|sep|>')
    if declared == "string":
        reading.add_argument(key, reading.until(MARKERS["parameter-closer"]))
        return
    value = reading.json()
    reading.expect(MARKERS["parameter-closer"])
    agrees = declared == type_of(value) or (declared == "number" and is_number(value))
    reading.add_argument(key, value, ambiguous="" if agrees else "mistyped-value")
