"""One record for each family: its markers, special tokens, writer and the name of its reader."""

from callfuzz.formats.built_in import UNCOVERED
from callfuzz.formats.family import Family, Reasoning
from callfuzz.formats.registry import ALIASES, FAMILIES, family_named, load_families

__all__ = [
    "ALIASES",
    "FAMILIES",
    "UNCOVERED",
    "Family",
    "Reasoning",
    "family_named",
    "load_families",
]
