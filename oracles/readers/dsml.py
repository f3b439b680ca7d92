"""Reads DSML. Whitespace between tags is framing, and the `string` flag gives each value's type."""

from callfuzz.oracles.readers.reading import Reading


def read(reading: Reading) -> None:
    reading.read_message(reading.markers["block-opener"], _block)


def _block(reading: Reading) -> None:
    reading.read_invokes(_invoke)


def _invoke(reading: Reading) -> None:
    markers = reading.markers
    reading.expect('"')
    reading.begin_call(reading.until('"'))
    reading.expect(">")
    reading.skip_whitespace()
    while not reading.take(markers["invoke-closer"]):
        reading.expect(markers["parameter-opener"] + '"')
        _parameter(reading)
        reading.skip_whitespace()
    reading.end_call()


def _parameter(reading: Reading) -> None:
    closer = reading.markers["parameter-closer"]
    key = reading.until('"')
    reading.expect(' string="')
    if reading.one_of(['true">', 'false">']) == 'true">':
        value = reading.until(closer)
    else:
        value = reading.json()
        reading.expect(closer)
    reading.add_argument(key, value)
