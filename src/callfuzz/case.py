"""A case: one request, and the model's output as it arrives. Plain JSON, both ways."""

import re
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Literal, Self, TypeAlias, cast

from callfuzz import exact_json, records
from callfuzz.errors import UsageError, choose, expect, located, optional, required, unknown
from callfuzz.exact_json import Json, JsonObject

MAX_OUTPUT_CHARACTERS = 1_000_000
SURROGATE = re.compile("[\ud800-\udfff]")
# How the output becomes token ids, for the targets that see them. `canonical` is the tokenizer's
# own choice, `bytes` gives ordinary text one token a byte, and `spelled-out` writes the text of a
# special token with ordinary tokens where it is part of an argument's value.
TOKENIZATIONS = ("canonical", "bytes", "spelled-out")


@dataclass(frozen=True)
class Named:
    name: str


ToolChoice: TypeAlias = Literal["auto", "none", "required"] | Named


@dataclass(frozen=True)
class Tool:
    name: str
    parameters: JsonObject | None = None
    # None is a request that does not say, which leaves it to the engine's default.
    strict: bool | None = True

    @cached_property
    def key(self) -> str:
        return exact_json.dumps(self.to_json(), compact=True)

    # Python's own equality ignores key order and takes 1 for true. Both matter to an engine.
    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tool) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def to_json(self) -> JsonObject:
        parameters = {} if self.parameters is None else {"parameters": self.parameters}
        strict = {} if self.strict else {"strict": self.strict}
        return {"name": self.name, **parameters, **strict}

    @classmethod
    def from_json(cls, data: Json) -> Self:
        data = expect(data, dict, "a tool")
        if isinstance(data.get("function"), dict):
            data = data["function"]
        return records.read(
            cls, data, strict=records.convert(bool | None, data.get("strict", True), "strict")
        )


@dataclass(frozen=True)
class Case:
    family: str
    tools: tuple[Tool, ...]
    chunks: tuple[str, ...] = ()
    tool_choice: ToolChoice = "auto"
    parallel_tool_calls: bool = True
    starts_in_reasoning: bool = False
    finish: Literal["stop", "length"] = "stop"
    tokenization: str = "canonical"

    # Cases are looked up all the time, and the generated hash would go through every chunk.
    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[type[Self], tuple[object, ...]]:
        """Leaves the hash behind, which differs from process to process."""
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    @cached_property
    def _hash(self) -> int:
        return hash((self.text, len(self.chunks), self.family, self.tools))

    @cached_property
    def text(self) -> str:
        return "".join(self.chunks)

    @cached_property
    def request(self) -> "Case":
        """The case without its output: all that a grammar is built from."""
        settings = self.tool_choice, self.parallel_tool_calls, self.starts_in_reasoning
        return Case(self.family, self.tools, (), *settings)

    @cached_property
    def whole(self) -> "Case":
        return self if len(self.chunks) == 1 else self.with_chunks((self.text,))

    def with_chunks(self, chunks: tuple[str, ...]) -> "Case":
        """Several times faster than `dataclasses.replace`."""
        settings = self.tool_choice, self.parallel_tool_calls, self.starts_in_reasoning
        return Case(self.family, self.tools, chunks, *settings, self.finish, self.tokenization)

    @property
    def forces_call(self) -> bool:
        return self.tool_choice not in ("auto", "none")

    def tool(self, name: str) -> Tool | None:
        for tool in self.tools:
            if tool.name == name:
                return tool
        return None

    def to_json(self, *, briefly: bool = False) -> JsonObject:
        """`briefly` leaves out the settings that have their default."""
        choice = self.tool_choice
        data = {
            "family": self.family,
            "tools": [tool.to_json() for tool in self.tools],
            "tool_choice": {"name": choice.name} if isinstance(choice, Named) else choice,
            "parallel_tool_calls": self.parallel_tool_calls,
            "starts_in_reasoning": self.starts_in_reasoning,
            "finish": self.finish,
            **({} if self.tokenization == "canonical" else {"tokenization": self.tokenization}),
            "chunks": list(self.chunks),
        }
        if not briefly:
            return data
        defaults = {f.name: f.default for f in fields(self) if f.name != "chunks"}
        return {key: value for key, value in data.items() if defaults.get(key) != value}

    @classmethod
    def from_json(cls, data: Json) -> Self:
        data = expect(data, dict, "a case")
        for key in data.keys() - cls.__dataclass_fields__.keys():
            raise unknown("key", key, cls.__dataclass_fields__)
        finish = choose("finish", optional(data, "finish", str, "stop"), ("stop", "length"))
        tokenization = optional(data, "tokenization", str, "canonical")
        required(data, "chunks", list)
        case = records.read(
            cls,
            data,
            family=required(data, "family", str).strip().lower().replace("-", "_"),
            tools=_tools(required(data, "tools", list)),
            tool_choice=_tool_choice(data.get("tool_choice")),
            finish=finish,
            tokenization=choose("tokenization", tokenization, TOKENIZATIONS),
        )
        _check(case)
        return case


def _tools(items: list[Json]) -> tuple[Tool, ...]:
    tools: dict[str, Tool] = {}
    for index, item in enumerate(items):
        with located(f"tools[{index}]"):
            tool = Tool.from_json(item)
            if tools.setdefault(tool.name, tool) is not tool:
                raise UsageError(f"an earlier tool is named {tool.name!r} too")
    return tuple(tools.values())


def _tool_choice(data: Json) -> ToolChoice:
    if isinstance(data, dict):
        with located("tool_choice"):
            return Named(required(optional(data, "function", dict, data), "name", str))
    name = "auto" if data is None else expect(data, str, '"tool_choice"')
    return cast(ToolChoice, choose("tool_choice", name, ("auto", "none", "required")))


def _check(case: Case) -> None:
    if isinstance(case.tool_choice, Named) and not case.tool(case.tool_choice.name):
        raise unknown("tool in tool_choice", case.tool_choice.name, [t.name for t in case.tools])
    if case.forces_call and not case.tools:
        raise UsageError('"tool_choice" demands a call, but "tools" is empty')
    if len(case.text) > MAX_OUTPUT_CHARACTERS:
        raise UsageError(f"the output is past the limit of {MAX_OUTPUT_CHARACTERS:,} characters")
    if any(SURROGATE.search(text) for text in (case.text, *(t.key for t in case.tools))):
        raise UsageError("holds a lone surrogate, which is not text that an engine can receive")
