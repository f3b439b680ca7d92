"""Reads Harmony. A call names its recipient before or after its channel."""

import re

from callfuzz.formats.harmony import BODY, CHANNEL, CONSTRAIN, END, STOP
from callfuzz.oracles.readers.messages import add_text, ends_turn
from callfuzz.oracles.readers.reading import Reading
from callfuzz.oracles.readers.scanner import Truncated

_TEXT = re.compile(f"(?:(?!{re.escape(END)}|{re.escape(STOP)}).)*+", re.DOTALL)


def read(reading: Reading) -> None:
    reading.prose.append("")
    if reading.case.starts_in_reasoning:
        _reasoning(reading)
    else:
        _message(reading)
    while not ends_turn(reading, STOP):
        reading.expect(reading.markers["message-opener"])
        _message(reading)


def _message(reading: Reading) -> None:
    if reading.take(reading.markers["reasoning-opener"]):
        _reasoning(reading)
        return
    name = _recipient(reading)
    reading.expect(CHANNEL)
    channel = reading.one_of(("commentary", "final", "analysis"))
    if name := name or _recipient(reading):
        if channel != "commentary":  # Only some parsers take this for a call.
            reading.unclear_structure = "other-channel"
        _call(reading, name)
        return
    reading.expect(BODY)
    add_text(reading, reading.span(_TEXT), is_reasoning=channel == "analysis")
    reading.take(END)


def _reasoning(reading: Reading) -> None:
    closer = reading.markers["reasoning-closer"]
    add_text(reading, reading.before(closer), is_reasoning=True)
    if not reading.take(closer):
        raise Truncated("the text ends inside reasoning")


def _recipient(reading: Reading) -> str:
    if not reading.take(reading.markers["invoke-opener"]):
        return ""
    if not (name := reading.until_tag(r"\s")) or reading.at_end:
        reading.fail("expected a name")
    return name


def _call(reading: Reading, name: str) -> None:
    reading.begin_call(name)
    reading.skip_whitespace()
    if reading.take(CONSTRAIN):
        reading.skip_whitespace()
        reading.expect("json")
    else:
        reading.take("json")
    reading.expect(reading.markers["separator"])
    reading.json_arguments()
    reading.expect(reading.markers["invoke-closer"])
    reading.end_call()
    reading.prose.append("")
