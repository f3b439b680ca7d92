"""A trait: something about a case that can bring a fault about, and can be taken out of it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from callfuzz import exact_json, schemas
from callfuzz.case import Case
from callfuzz.exact_json import Json, JsonObject
from callfuzz.formats import family_named
from callfuzz.oracles import read
from callfuzz.turn import Turn


class View:
    """The parts of a case that traits look at, each gathered once."""

    def __init__(self, case: Case) -> None:
        self.case, self.family, self.verdict = case, family_named(case.family), read(case)
        # Text that could not be read to its end cannot be written anew either.
        self.turn = self.verdict.turn if self.verdict.is_whole else Turn()

    @cached_property
    def values(self) -> list[Json]:
        arguments = (value for call in self.turn.calls for value in call.arguments.values())
        return [node for argument in arguments for node in exact_json.nodes(argument)]

    @cached_property
    def described(self) -> list[tuple[Json, list[JsonObject]]]:
        """The arguments and everything in them, each with the schemas that may describe it."""
        found: list[tuple[Json, list[JsonObject]]] = []
        for call in self.turn.calls:
            root = tool.parameters if (tool := self.case.tool(call.name)) else None
            found += schemas.described(call.arguments, [root], root)
        return found

    @cached_property
    def objects(self) -> list[tuple[JsonObject, list[JsonObject]]]:
        """Those that have a key."""
        return [(v, options) for v, options in self.described if isinstance(v, dict) and v]

    @cached_property
    def keys(self) -> list[str]:
        objects = [call.arguments for call in self.turn.calls] + self.values
        seen = [key for value in objects if isinstance(value, dict) for key in value]
        declared = (key for schema in self.schemas for key in schema.get("properties", ()))
        missed = [key for key in declared if key not in seen and key in self.case.text]
        # It may be a declared key that made the text unreadable, or read as other arguments.
        is_misread = missed and (not self.verdict.is_whole or self.verdict.errors)
        return seen + missed if is_misread else seen

    @cached_property
    def strings(self) -> list[str]:
        return [value for value in self.values if isinstance(value, str)] + self.keys

    @cached_property
    def prose(self) -> list[str]:
        return list(filter(None, (self.turn.reasoning, self.turn.content, self.turn.epilogue)))

    @cached_property
    def texts(self) -> dict[str, list[str]]:
        """By part of the turn, each text in it."""
        outer = [call.arguments for call in self.turn.calls]
        values = [value for arguments in outer for value in arguments.values()]
        inner = [node for value in values for node in islice(exact_json.nodes(value), 1, None)]
        prose = {part: getattr(self.turn, part) for part in ("reasoning", "content", "epilogue")}
        return {
            "value": [value for value in values if isinstance(value, str)],
            "nested-value": [value for value in inner if isinstance(value, str)],
            "key": [key for arguments in outer for key in arguments] if outer else self.keys,
            "nested-key": [key for v in self.values if isinstance(v, dict) for key in v],
            "name": [call.name for call in self.turn.calls] or [t.name for t in self.case.tools],
            **{part: [text] for part, text in prose.items() if text},
        }

    @cached_property
    def schemas(self) -> list[JsonObject]:
        return [sub for tool in self.case.tools for sub in schemas.subschemas(tool.parameters)]


@dataclass(frozen=True)
class Trait:
    name: str
    present: Callable[[View], object]
    # None if it cannot be taken out of this case.
    remove: Callable[[View], Case | None]
    # What it matches is matched by later traits too, and they are not named beside it.
    covers: bool = False
