"""All of a user's tools, from files, folders, standard input and MCP servers."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from callfuzz import exact_json, files
from callfuzz.errors import UsageError, did_you_mean, located
from callfuzz.user_tools.reading import mcp_server
from callfuzz.user_tools.reading.documents import JSON_SUFFIXES, YAML_SUFFIXES, Source, read_source
from callfuzz.user_tools.reading.own_tool import OwnTool
from callfuzz.user_tools.reading.shapes import PassedOver, tools_in
from callfuzz.visible import safe

MAX_TOOLS = 50_000
_MOST_NAMED = 10
# Some servers keep a JSON snapshot of each tool. Test runners use the suffix for other things.
_SNAPSHOT = ".snap"
_NO_TOOLS = (
    "holds no tools; expected an OpenAI request or tool list, Anthropic tools, an MCP tools/list "
    "result or Gemini function declarations"
)


@dataclass(frozen=True)
class Toolbox:
    tools: tuple[OwnTool, ...]
    # What was passed over, each in a sentence.
    notes: tuple[str, ...] = ()
    # Those that hold a tool, each with the name that a copy of it gets in a folder.
    sources: tuple[tuple[str, Source], ...] = ()

    @cached_property
    def by_name(self) -> dict[str, list[OwnTool]]:
        """The tools that a call of each name or label may mean."""
        found: dict[str, list[OwnTool]] = {}
        for own in self.tools:
            for name in {own.label, own.tool.name}:
                found.setdefault(name, []).append(own)
        return found

    def select(self, globs: Sequence[str]) -> "Toolbox":
        for glob in globs:
            if not any(own.is_named(glob) for own in self.tools):
                raise self.no_such_tool(glob)
        chosen = (own for own in self.tools if any(own.is_named(glob) for glob in globs))
        return replace(self, tools=tuple(chosen)) if globs else self

    def no_such_tool(self, name: str) -> UsageError:
        hint = did_you_mean(name, [own.label for own in self.tools])
        return UsageError(f"none of the {len(self.tools):,} tools is named {name!r}.{hint}")


def load_tools(paths: Sequence[Path], servers: Sequence[str] = ()) -> Toolbox:
    loader = _Loader()
    for path in dict.fromkeys(paths):
        if not (loader.take_folder(path) if path.is_dir() else loader.take_file(path)):
            passed_over = "".join(f"\n  {safe(note)}" for note in list(loader.notes)[:_MOST_NAMED])
            raise UsageError(f"{files.label(path)}: {_NO_TOOLS}{passed_over}")
    for number, command in enumerate(servers, 1):
        # Named by its number, because its command line may hold a secret.
        name = "--mcp" if len(servers) == 1 else f"--mcp {number}"
        with located(name):
            listed = mcp_server.list_tools(command)
        source = Source(name, [(name, listed)], exact_json.dumps(listed, indent=2) + "\n")
        if not loader.take(source, f"mcp-{number}.json"):
            raise UsageError(f"{name}: the server offers no tools")
    tools = tuple(_labelled(list(loader.tools.values())))
    return Toolbox(tools, tuple(loader.notes), tuple(loader.sources))


class _Loader:
    """Each method returns whether it found a tool."""

    def __init__(self) -> None:
        # By what an engine is sent, because a log repeats its tools with each request.
        self.tools: dict[str, OwnTool] = {}
        self.notes: dict[str, None] = {}
        self.sources: list[tuple[str, Source]] = []

    def take(self, source: Source, file_name: str) -> bool:
        any_tool = False
        for item in tools_in(source.documents, source.name):
            if isinstance(item, PassedOver):
                self.notes[item.note] = None
                continue
            any_tool = True
            if item.own.destructive or item.own.tool.key not in self.tools:
                self.tools[item.own.tool.key] = item.own
            if len(self.tools) > MAX_TOOLS:
                raise UsageError(f"{source.name}: more tools than the limit of {MAX_TOOLS:,}")
        self.sources += [(file_name, source)] * any_tool
        return any_tool

    def take_file(self, path: Path) -> bool:
        source = read_source(path)
        piped = "standard-input.yaml" if source.is_yaml else "standard-input.json"
        return self.take(source, piped if path == files.STANDARD_INPUT else path.name)

    def take_folder(self, folder: Path) -> bool:
        before, others = len(self.sources), []
        for file in sorted(folder.rglob("*")):
            inside, suffix = file.relative_to(folder), file.suffix.lower()
            if any(part.startswith(".") for part in inside.parts) or not file.is_file():
                continue
            if suffix not in (*JSON_SUFFIXES, *YAML_SUFFIXES, _SNAPSHOT):
                others.append(str(inside))
                continue
            try:
                source = read_source(file)
            except UsageError:
                if suffix != _SNAPSHOT:
                    raise
                others.append(str(inside))
                continue
            if not self.take(source, str(inside)):
                self.notes[f"{file} holds no tools"] = None
        if others:
            more = f" and {len(others) - _MOST_NAMED:,} more" if len(others) > _MOST_NAMED else ""
            named = ", ".join(others[:_MOST_NAMED]) + more
            self.notes[f"{named} in {folder}: not read, as only JSON and YAML files are"] = None
        return len(self.sources) > before


def _labelled(tools: list[OwnTool]) -> Iterator[OwnTool]:
    """Two servers or namespaces may each have a `search`, and one log two versions of it."""
    homes = defaultdict(set)
    for own in tools:
        homes[own.tool.name].add(own.namespace or own.source)
    seen: Counter[str] = Counter()
    for own in tools:
        name, home = own.tool.name, own.namespace or Path(own.source).stem.lstrip("-")
        label = f"{home}/{name}" if len(homes[name]) > 1 else name
        seen[label] += 1
        yield replace(own, label=label if seen[label] == 1 else f"{label}#{seen[label]}")
