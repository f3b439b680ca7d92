"""A turn: what a model means to say, before a family's format is put on it."""

from dataclasses import dataclass

from callfuzz.exact_json import JsonObject


@dataclass(frozen=True)
class Invocation:
    """A call whose arguments are values. A parser returns a `Call`, whose arguments are text."""

    name: str
    arguments: JsonObject


@dataclass(frozen=True)
class Turn:
    calls: tuple[Invocation, ...] = ()
    content: str = ""
    # None is a turn without a reasoning section; "" is an empty section.
    reasoning: str | None = None
    # Prose after the last call.
    epilogue: str = ""
