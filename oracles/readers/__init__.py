"""Reference readers, written from each format. They share markers with the writers, no logic."""

from functools import cache
from pkgutil import resolve_name

from callfuzz.case import Case
from callfuzz.formats.family import Family
from callfuzz.oracles.readers.reading import Reader, Reading
from callfuzz.oracles.readers.scanner import Malformed, Truncated


def read_text(text: str, request: Case, family: Family) -> Reading:
    """As far as the family's reader gets."""
    reading = Reading(text, request, family)
    try:
        _reader(family.reader)(reading)
    except (Truncated, Malformed) as error:
        reading.error = error.with_traceback(None)
    return reading


@cache
def _reader(named: str | Reader) -> Reader:
    reader: Reader = resolve_name(f"{__name__}.{named}") if isinstance(named, str) else named
    return reader
