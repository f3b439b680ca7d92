"""Each family's markers, special tokens and writer."""

from callfuzz.errors import choose
from callfuzz.formats import dsml
from callfuzz.formats.family import Family

FAMILIES: dict[str, Family] = {family.name: family for family in (dsml.V41, dsml.V4, dsml.V3_2)}

# Other names under which the engines register a covered family.
ALIASES: dict[str, str] = {"deepseekv4": "deepseek_v4"}

# Families that an engine registers and callfuzz does not cover, with the reason.
UNCOVERED: dict[str, str] = {}


def family_named(name: str) -> Family:
    if name not in FAMILIES:
        name = ALIASES.get(name.lower()) or choose("family", name, FAMILIES)
    return FAMILIES[name]
