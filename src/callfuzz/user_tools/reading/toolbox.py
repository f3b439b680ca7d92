"""All of a user's tools, from files, folders, standard input and MCP servers."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from fnmatch import fnmatchcase
from pathlib import Path

from callfuzz import files
from callfuzz.errors import UsageError, located
from callfuzz.exact_json import Json
from callfuzz.user_tools.reading import mcp_server
from callfuzz.user_tools.reading.documents import JSON_SUFFIXES, YAML_SUFFIXES, read_documents
from callfuzz.user_tools.reading.shapes import BuiltIn, OwnTool, tools_in

MAX_TOOLS = 50_000
_NO_TOOLS = (
    "holds no tools; expected an OpenAI request or tool list, Anthropic tools, an MCP tools/list "
    "result or Gemini function declarations"
)


@dataclass(frozen=True)
class Toolbox:
    tools: tuple[OwnTool, ...]
    # What was passed over, each in a sentence.
    notes: tuple[str, ...] = ()

    def select(self, globs: Sequence[str]) -> "Toolbox":
        for glob in globs:
            if not any(_matches(own, glob) for own in self.tools):
                raise self.no_such_tool(glob)
        chosen = (own for own in self.tools if any(_matches(own, glob) for glob in globs))
        return replace(self, tools=tuple(chosen)) if globs else self

    def no_such_tool(self, name: str) -> UsageError:
        nearest = get_close_matches(name, [own.label for own in self.tools], n=1)
        hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
        return UsageError(f"none of the {len(self.tools):,} tools is named {name!r}.{hint}")


def _matches(own: OwnTool, glob: str) -> bool:
    return any(name == glob or fnmatchcase(name, glob) for name in (own.label, own.tool.name))


def load_tools(paths: Sequence[Path], servers: Sequence[str] = ()) -> Toolbox:
    # A log repeats its tools with each request.
    found: dict[str, OwnTool] = {}
    notes: dict[str, None] = {}

    def take(source: str, documents: list[tuple[str, Json]]) -> bool:
        """Whether the source has a tool."""
        any_tool = False
        for place, document in documents:
            with located(place):
                for item in tools_in(document, source):
                    if isinstance(item, BuiltIn):
                        notes[f"{item.name} is a provider's own tool, and has no schema"] = None
                        continue
                    any_tool = True
                    if item.destructive or item.tool.key not in found:
                        found[item.tool.key] = item
                    if len(found) > MAX_TOOLS:
                        raise UsageError(f"more tools than the limit of {MAX_TOOLS:,}")
        return any_tool

    for path in dict.fromkeys(paths):
        took = {file: take(files.label(file), read_documents(file)) for file in _files(path)}
        if not any(took.values()):
            raise UsageError(f"{files.label(path)}: {_NO_TOOLS}")
        notes |= {f"{file} holds no tools": None for file in took if not took[file]}
    for number, command in enumerate(servers, 1):
        # Named by its number, because its command line may hold a secret.
        source = "--mcp" if len(servers) == 1 else f"--mcp {number}"
        with located(source):
            listed = mcp_server.list_tools(command)
        if not take(source, [(source, listed)]):
            raise UsageError(f"{source}: the server offers no tools")
    return Toolbox(tuple(_labelled(list(found.values()))), tuple(notes))


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return sorted(
        file
        for file in path.rglob("*")
        if file.suffix.lower() in (*JSON_SUFFIXES, *YAML_SUFFIXES)
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
        and file.is_file()
    )


def _labelled(tools: list[OwnTool]) -> Iterator[OwnTool]:
    """Two servers may each have a `search`, and one log may have two versions of it."""
    sources = defaultdict(set)
    for own in tools:
        sources[own.tool.name].add(own.source)
    seen: Counter[str] = Counter()
    for own in tools:
        name = own.tool.name
        label = f"{Path(own.source).stem.lstrip('-')}/{name}" if len(sources[name]) > 1 else name
        seen[label] += 1
        yield replace(own, label=label if seen[label] == 1 else f"{label}#{seen[label]}")
