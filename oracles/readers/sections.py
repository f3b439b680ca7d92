"""Reads the formats with one section of calls, each a header and a JSON object."""

import re

from callfuzz.oracles.readers.reading import Reader, Reading
from callfuzz.oracles.readers.scanner import Malformed

_KIMI_ID = re.compile(r"functions\.(.+):[0-9]+")


def _section(read_call: Reader) -> Reader:
    def invoke(reading: Reading) -> None:
        read_call(reading)
        reading.expect(reading.markers["invoke-closer"])
        reading.end_call()

    def read(reading: Reading) -> None:
        opener = reading.markers["block-opener"]
        reading.read_message(opener, lambda _: reading.read_invokes(invoke))

    return read


def _header(reading: Reading, closer: str) -> str:
    header = reading.until_tag("\n")
    if not header:
        reading.fail("expected a name")
    reading.expect(closer)
    return header


@_section
def read_kimi_k2(reading: Reading) -> None:
    call_id = _KIMI_ID.fullmatch(_header(reading, reading.markers["separator"]))
    if not call_id:
        raise Malformed(f"before character {reading.position}: expected functions.NAME:INDEX")
    reading.begin_call(call_id[1])
    reading.json_arguments()


@_section
def read_deepseek_v3(reading: Reading) -> None:
    reading.expect("function")
    reading.expect(reading.markers["separator"])
    reading.begin_call(_header(reading, "\n"))
    reading.expect("```json")
    reading.json_arguments()
    reading.expect("```")


@_section
def read_deepseek_v3_1(reading: Reading) -> None:
    reading.begin_call(_header(reading, reading.markers["separator"]))
    reading.json_arguments()


def read_mistral_args(reading: Reading) -> None:
    reading.read_message(reading.markers["invoke-opener"], _mistral_call)


def _mistral_call(reading: Reading) -> None:
    if not (name := reading.until_tag("\n")) or reading.at_end:
        reading.fail("expected a name")
    if reading.take("[CALL_ID]"):  # Only tokenizer 11 has it.
        reading.until_tag("\n")
    reading.expect(reading.markers["separator"])
    reading.begin_call(name)
    reading.json_arguments()
    reading.end_call()
