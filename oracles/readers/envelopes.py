"""Reads the formats in which a call is a JSON envelope, whose members may come in any order."""

from callfuzz.oracles.readers.reading import Reading
from callfuzz.oracles.readers.scanner import Malformed
from callfuzz.turn import Invocation

_LLAMA_START = '{"name": '


def read_wrapped(reading: Reading) -> None:
    """Each envelope has tags of its own."""
    reading.read_message(reading.markers["invoke-opener"], _wrapped)


def _wrapped(reading: Reading) -> None:
    read_envelope(reading, "arguments")
    reading.skip_whitespace()
    reading.expect(reading.markers["invoke-closer"])
    reading.end_call()


def read_listed(reading: Reading) -> None:
    """One JSON array holds all envelopes."""
    opener = reading.markers["block-opener"]
    # An opener that is a plain word also turns up in prose.
    reading.read_message(opener, _listed, then="[" if opener.isalpha() else "")


def _listed(reading: Reading) -> None:
    reading.skip_whitespace()
    reading.expect("[")
    for _ in reading.items("]"):
        read_envelope(reading, "arguments")
        reading.end_call()
    if closer := reading.markers.get("block-closer"):
        reading.skip_whitespace()
        reading.expect(closer)


def read_llama(reading: Reading) -> None:
    """A message is prose or one envelope. Nothing marks an envelope amid prose as a call."""
    tagged = reading.take(reading.markers["block-opener"])
    # Where the request forces a call, JSON is one however it is spaced.
    is_forced = reading.case.forces_call and reading.text.lstrip().startswith("{")
    if not (tagged or is_forced or reading.sees(_LLAMA_START)):
        reading.prose.append(reading.text)
        return
    reading.prose.append("")
    read_envelope(reading, "parameters")
    reading.end_call()
    reading.end_bare_calls()


def read_envelope(reading: Reading, arguments_key: str) -> None:
    """Leaves the call open, for the format may have a closer still to come."""
    reading.skip_whitespace()
    reading.expect("{")
    seen: set[str] = set()
    for _ in reading.items("}"):
        key = reading.json_string()
        if key in seen:
            raise Malformed(f"before character {reading.position}: a call repeats a member")
        seen.add(key)
        reading.expect(":")
        reading.skip_whitespace()
        if key == "name":
            earlier = reading.open_call.arguments if reading.open_call else {}
            reading.open_call = Invocation(reading.json_string(), earlier)
        elif key == arguments_key:
            reading.open_call = reading.open_call or Invocation("", {})
            reading.json_arguments()
        else:
            reading.json()
    if missing := {"name", arguments_key} - seen:
        raise Malformed(f'before character {reading.position}: a call has no "{min(missing)}"')
