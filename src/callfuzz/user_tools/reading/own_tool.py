"""One of a user's tools, with all that they have said about it."""

from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

from callfuzz.case import Tool
from callfuzz.exact_json import JsonObject
from callfuzz.user_tools.reading.dialects import undescribed, with_null_unions


@dataclass(frozen=True)
class OwnTool:
    # As an engine is sent it.
    tool: Tool
    # Its name, with more if another tool has that name too.
    label: str
    source: str
    destructive: bool = False
    # The same with its descriptions, which say what values an argument holds.
    described: Tool | None = None
    namespace: str = ""
    # The user's corrections: an argument's path, and the kind of value that it holds.
    holds: tuple[tuple[str, str], ...] = ()
    # The arguments of its calls in the user's log, as JSON text.
    logged: tuple[str, ...] = ()
    # The `--schema-mode` in which it is served.
    mode: str = "auto"

    @property
    def schema(self) -> JsonObject:
        """As the user wrote it, in plain JSON Schema."""
        return (self.described or self.tool).parameters or {}

    @property
    def as_declared(self) -> Tool:
        """With `strict` as the user wrote it, whatever the mode."""
        return replace(self.tool, strict=(self.described or self.tool).strict)

    def is_named(self, glob: str) -> bool:
        return any(name == glob or fnmatchcase(name, glob) for name in (self.label, self.tool.name))

    def with_changed(self, **fields: Any) -> "OwnTool":
        """Takes fields of `Tool`."""
        described = replace(self.described or self.tool, **fields)
        sent = replace(self.tool, **fields | {"parameters": undescribed(described.parameters)})
        return replace(self, tool=sent, described=described)

    @cached_property
    def meant(self) -> Tool:
        """The tool that values are built for and held to."""
        schema = (self.described or self.tool).parameters
        return Tool(self.tool.name, with_null_unions(schema, by_default=True))
