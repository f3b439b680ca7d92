"""Reference readers, written from each format. They share markers with the writers, no logic."""

from functools import cache
from pkgutil import resolve_name

from callfuzz.formats.family import Family
from callfuzz.oracles.readers.reading import Reader


@cache
def reader_of(family: Family) -> Reader:
    named = family.reader
    reader: Reader = resolve_name(f"{__name__}.{named}") if isinstance(named, str) else named
    return reader
