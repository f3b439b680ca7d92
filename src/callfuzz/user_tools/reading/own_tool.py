"""One of a user's tools, with all that they have said about it."""

from dataclasses import dataclass
from functools import cached_property

from callfuzz.case import Tool
from callfuzz.user_tools.reading.dialects import with_null_unions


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

    @cached_property
    def meant(self) -> Tool:
        """The tool that values are built for and held to."""
        schema = (self.described or self.tool).parameters
        return Tool(self.tool.name, with_null_unions(schema, by_default=True))
