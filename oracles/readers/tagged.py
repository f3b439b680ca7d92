"""Reads the formats that put each argument in a tag, as a raw string or JSON, with no type."""

from callfuzz.oracles.readers.reading import Reading
from callfuzz.oracles.readers.untyped import UntypedCall


def read_qwen(reading: Reading) -> None:
    markers = reading.markers
    reading.read_message(markers["block-opener"], _qwen_call, then="\n" + markers["invoke-opener"])


def _qwen_call(reading: Reading) -> None:
    reading.expect("\n" + reading.markers["invoke-opener"])
    call = UntypedCall(reading, reading.until(">"))
    reading.skip_whitespace()
    while not reading.take(reading.markers["invoke-closer"]):
        reading.expect(reading.markers["parameter-opener"])
        call.read_argument(reading.until(">"), on_own_lines=True)
        reading.skip_whitespace()
    reading.skip_whitespace()
    reading.expect(reading.markers["block-closer"])
    call.end()


def read_glm(reading: Reading) -> None:
    reading.read_message(reading.markers["invoke-opener"], _glm_call)


def _glm_call(reading: Reading) -> None:
    name = reading.until_tag().strip()
    if not name or reading.at_end:
        reading.fail("expected a name, then a tag")
    call = UntypedCall(reading, name)
    while not reading.take(reading.markers["invoke-closer"]):
        reading.expect(reading.markers["key-opener"])
        key = reading.until(reading.markers["key-closer"])
        reading.skip_whitespace()
        reading.expect(reading.markers["parameter-opener"])
        call.read_argument(key)
        reading.skip_whitespace()
    call.end()


def read_minimax_m2(reading: Reading) -> None:
    reading.read_message(reading.markers["block-opener"], read_block)


def read_block(reading: Reading) -> None:
    reading.read_invokes(_invoke)


def _invoke(reading: Reading) -> None:
    markers = reading.markers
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
