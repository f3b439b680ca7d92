"""Reads the formats in which reasoning, content and each call are messages of their own."""

import re

from callfuzz.formats import inkling, muse
from callfuzz.formats.family import any_of
from callfuzz.oracles.readers.envelopes import read_envelope
from callfuzz.oracles.readers.reading import Reading
from callfuzz.oracles.readers.scanner import Malformed, Truncated
from callfuzz.oracles.readers.tagged import read_block

_HEADER = re.compile("[^<]*")
_MUSE_TEXT = re.compile(f"(?:(?!{any_of([muse.END, muse.STOP]).pattern}).)*+", re.DOTALL)


def read_inkling(reading: Reading) -> None:
    reading.prose.append("")
    while True:
        try:
            header = _next_inkling_call(reading)
        except (Truncated, Malformed) as error:
            if isinstance(error, Truncated) and reading.case.finish == "length":
                raise
            # The grammar leaves all text outside the calls free, so that any of this may come.
            reading.unclear_structure = "text-outside-messages"
            return
        if header is None:
            return
        read_envelope(reading, "args")
        reading.skip_whitespace()
        reading.expect(reading.markers["invoke-closer"])
        reading.end_call()
        _close_calls(reading, header or reading.calls[-1].name, len(reading.calls) - 1)


def _next_inkling_call(reading: Reading) -> str | None:
    """Reads up to the next envelope, and gives the name before it. None at the end of the turn."""
    invoke, thinking = reading.markers["invoke-opener"], reading.markers["reasoning-opener"]
    if reading.position == 0 and reading.case.starts_in_reasoning:
        _inkling_text(reading, is_reasoning=True)
    while reading.position == 0 or not ends_turn(reading, inkling.STOP):
        if reading.position:
            reading.expect(reading.markers["message-opener"])
        header = reading.until_tag()
        kinds = [invoke] if header else [invoke, thinking, reading.markers["content-opener"]]
        if (kind := reading.one_of(kinds)) == invoke:
            return header
        _inkling_text(reading, is_reasoning=kind == thinking)
    return None


def _inkling_text(reading: Reading, *, is_reasoning: bool) -> None:
    closer = reading.markers["reasoning-closer" if is_reasoning else "invoke-closer"]
    add_text(reading, reading.before(closer), is_reasoning=is_reasoning)
    reading.expect(closer)


def read_muse(reading: Reading) -> None:
    reading.prose.append("")
    _muse_message(
        reading, muse.THINKER if reading.case.starts_in_reasoning else _recipient(reading)
    )
    while not ends_turn(reading, muse.STOP):
        reading.expect(muse.END)
        if reading.at_end:
            return
        reading.expect(reading.markers["message-opener"])
        _muse_message(reading, _recipient(reading))


def _recipient(reading: Reading) -> str:
    recipient = reading.span(_HEADER) if reading.take(" to=") else "user"
    reading.expect(muse.BODY)
    return recipient


def _muse_message(reading: Reading, recipient: str) -> None:
    if recipient == muse.THINKER or recipient in muse.READERS:
        add_text(reading, reading.span(_MUSE_TEXT), is_reasoning=recipient == muse.THINKER)
        if recipient == muse.THINKER and reading.at_end:
            raise Truncated("the text ends inside reasoning")
        return
    first = len(reading.calls)
    reading.expect(reading.markers["block-opener"])
    read_block(reading)
    _close_calls(reading, recipient, first)


def ends_turn(reading: Reading, stop: str) -> bool:
    """A server removes the token that stops the model, and a recording may keep it."""
    if reading.take(stop) and not reading.at_end:
        reading.fail("expected the end of the turn")
    return reading.at_end


def add_text(reading: Reading, text: str, *, is_reasoning: bool) -> None:
    # Nothing says what goes between two messages of one kind.
    if reading.reasoning if is_reasoning else reading.prose[-1]:
        reading.unclear_structure = "repeated-message"
    if is_reasoning:
        reading.reasoning = (reading.reasoning or "") + text
    else:
        reading.prose[-1] += text


def _close_calls(reading: Reading, header: str, first: int) -> None:
    if any(call.name != header for call in reading.calls[first:]):
        reading.unclear_structure = "two-names"
    reading.prose.append("")
