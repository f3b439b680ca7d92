"""The modes in which a server may hold a model to a tool's schema, and who is asked in each."""

from collections.abc import Sequence
from dataclasses import replace

from callfuzz.errors import UsageError
from callfuzz.formats import FAMILIES
from callfuzz.targets.engines import Engines
from callfuzz.targets.registry import is_constrained
from callfuzz.user_tools.reading.own_tool import OwnTool

MODES = {
    "auto": "a strict tool's calls are written under its engine's grammar, and all others as the "
    "chat template spells them",
    "strict": "every call is written under its engine's grammar, where the engine has one",
    "off": "no grammar; every call is written as the chat template spells it",
}


def in_mode(own: OwnTool, mode: str) -> OwnTool:
    tool = replace(own.tool, strict=True) if mode == "strict" else own.tool
    return replace(own, tool=tool, mode=mode)


def targets_in(mode: str, families: Sequence[str], engines: Engines) -> dict[str, list[str]]:
    """By family."""
    found = {}
    for family in families or FAMILIES:
        names = engines.serving(family)
        if mode == "off":
            for name in filter(is_constrained, names):
                raise UsageError(f"{name} applies its grammar by itself; leave out --schema-mode")
            names = [name for name in names if not engines.targets[name].about.is_grammar]
        if names:
            found[family] = names
        elif families:
            hint = " with --schema-mode off" if engines.serving(family) else ""
            raise UsageError(
                f"{', '.join(engines.selected)} cannot be tested on {family}{hint}; "
                "`callfuzz targets` shows which target knows which family"
            )
    if not found:
        raise UsageError(f"{', '.join(engines.selected)} cannot be tested in the mode {mode}")
    return found
