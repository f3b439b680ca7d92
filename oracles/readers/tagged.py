"""Reads the formats that put each argument in a tag, as a raw string or JSON, with no type."""

import re

from callfuzz.oracles.readers.reading import Reading
from callfuzz.oracles.readers.untyped import UntypedCall

_UNTIL_TAG = re.compile("[^<]*")


def read_qwen(reading: Reading) -> None:
    reading.read_message("<tool_call>", _qwen_call, then="\n<function=")


def _qwen_call(reading: Reading) -> None:
    reading.expect("\n<function=")
    call = UntypedCall(reading, reading.until(">"))
    reading.skip_whitespace()
    while not reading.take("</function>"):
        reading.expect("<parameter=")
        call.read_argument(reading.until(">"), qwen=True)
        reading.skip_whitespace()
    reading.skip_whitespace()
    reading.expect("</tool_call>")
    call.end()


def read_glm(reading: Reading) -> None:
    reading.read_message("<tool_call>", _glm_call)


def _glm_call(reading: Reading) -> None:
    name = reading.span(_UNTIL_TAG).strip()
    if not name or reading.at_end:
        reading.fail("expected a name, then a tag")
    call = UntypedCall(reading, name)
    while not reading.take("</tool_call>"):
        reading.expect("<arg_key>")
        key = reading.until("</arg_key>")
        reading.skip_whitespace()
        reading.expect("<arg_value>")
        call.read_argument(key)
        reading.skip_whitespace()
    call.end()


def read_minimax_m2(reading: Reading) -> None:
    reading.read_message(reading.family.markers["block-opener"], read_block)


def read_block(reading: Reading) -> None:
    reading.read_invokes(_invoke)


def _invoke(reading: Reading) -> None:
    markers = reading.family.markers
    call = UntypedCall(reading, quoted_name(reading))
    reading.skip_whitespace()
    while not reading.take(markers["invoke-closer"]):
        reading.expect(markers["parameter-opener"])
        call.read_argument(quoted_name(reading))
        reading.skip_whitespace()
    call.end()


def quoted_name(reading: Reading) -> str:
    """The value of a tag's last attribute, and the end of the tag."""
    reading.expect('"')
    name = reading.until('"')
    reading.expect(">")
    return name
