"""Reads Kimi K3. The `type` attribute gives each value's type.

Dynamo's grammars leave out some of the tags around the content, so each of them is optional.
"""

import re

from callfuzz.exact_json import is_number, type_of
from callfuzz.oracles.readers.reading import Reading
from callfuzz.oracles.readers.scanner import Truncated

_TAG_START = re.compile(r"<\|(?:open|close)\|>")
_DIGITS = re.compile("[0-9]+")
_TYPES = ("string", "number", "integer", "boolean", "null", "object", "array")


def read(reading: Reading) -> None:
    if reading.case.starts_in_reasoning:
        closer = reading.markers["reasoning-closer"].removesuffix(reading.markers["content-opener"])
        reading.reasoning = reading.before(closer)
        reading.expect(closer)
    reading.take(reading.markers["content-opener"])
    content = reading.before(reading.markers["block-opener"])
    if not reading.take(reading.markers["block-opener"]):
        _last_content(reading, content)
        return
    reading.prose.append(content.removesuffix(reading.family.content_closer))
    reading.read_invokes(_call)
    reading.prose.append("")
    reading.take(reading.family.message_closer)
    if not reading.at_end:
        reading.fail("expected the end of the message")


def _last_content(reading: Reading, text: str) -> None:
    """Tags that are no ending, nor the start of one, stay in the content as markup."""
    tag = _TAG_START.search(text)
    content, tail = (text[: tag.start()], text[tag.start() :]) if tag else (text, "")
    closer, block = reading.family.content_closer, reading.markers["block-opener"]
    endings = (closer + reading.family.message_closer, closer, reading.family.message_closer)
    possible = [*endings, closer + block, block]
    possible += [] if content else [reading.markers["content-opener"]]
    if not any(tags.startswith(tail) for tags in possible):
        content, tail = text, ""
    reading.prose.append(content)
    if tail and tail not in endings:
        raise Truncated("the text ends inside a tag")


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
    if reading.take(reading.family.json_body[0]):
        reading.json_arguments()
        reading.expect(reading.family.json_body[1])
    while not reading.take(reading.markers["invoke-closer"]):
        reading.expect(reading.markers["parameter-opener"])
        _argument(reading)
        reading.skip_whitespace()
    reading.end_call()


def _argument(reading: Reading) -> None:
    key = _attribute(reading)
    reading.expect(' type="')
    declared = reading.one_of(_TYPES)
    reading.expect('"<|sep|>')
    if declared == "string":
        reading.add_argument(key, reading.until(reading.markers["parameter-closer"]))
        return
    value = reading.json()
    reading.expect(reading.markers["parameter-closer"])
    agrees = declared == type_of(value) or (declared == "number" and is_number(value))
    reading.add_argument(key, value, ambiguous="" if agrees else "mistyped-value")
