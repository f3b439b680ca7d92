"""The same case with one trait in the place of another, or one text in another part of the turn."""

from collections.abc import Iterator
from dataclasses import replace

from callfuzz import exact_json, schemas
from callfuzz.case import Case, Named, Tool
from callfuzz.corpus.pattern import Part
from callfuzz.exact_json import Json, JsonObject, Number
from callfuzz.formats import family_named
from callfuzz.oracles import read
from callfuzz.triage.matching.needs import PROSE
from callfuzz.triage.passes.turns import retyped
from callfuzz.triage.rewriting import with_schemas, with_turn
from callfuzz.turn import Invocation

_VALUES: tuple[Json, ...] = (
    *(None, True, -1, 2**64 + 1, [], {}, ["x"]),
    *map(Number, ("1.5", "0.12345678901234567891", "1e3", "5e400")),
)
# One value of each type. One that a string under trial spells would leave that string in doubt.
_LIKE_NO_SAMPLE: tuple[Json, ...] = (None, True, Number("0.5"), [None], {"k": None})
_TYPES = ("null", "boolean", "number", "array", "object", "string")


def with_other_traits(case: Case) -> Iterator[Case | None]:
    calls = read(case).turn.calls
    if calls:
        yield replace(case, tool_choice="required")
        yield replace(case, tool_choice=Named(calls[0].name))
        yield replace(case, tool_choice="auto", parallel_tool_calls=False)
    leaves = (node for call in calls for node in exact_json.nodes(call.arguments))
    for kind in dict.fromkeys(map(exact_json.type_of, leaves)):
        yield from (
            retyped(case, kind, value) for value in _VALUES if kind not in ("object", "string")
        )
    if len(calls) == 1 and len(calls[0].arguments) == 1:
        ((key, value),) = calls[0].arguments.items()
        for parameters in _descriptions(key, value):
            yield replace(case, tools=(Tool(calls[0].name, parameters),))


def _descriptions(key: str, value: Json) -> Iterator[JsonObject | None]:
    """The ways in which a schema can give one argument its type, or leave that open."""
    plain, root = schemas.infer(value), schemas.infer({key: value})
    other = {"type": "string" if value is None else "null"}
    for member in (
        *({"allOf": [plain]}, {"allOf": [plain, plain]}, {"enum": [value]}, {}),
        *({"anyOf": [plain, other]}, {"oneOf": [plain, other]}),
        plain | {"type": [plain["type"], other["type"]]},
    ):
        yield root | {"properties": {key: member}}
    yield root | {"properties": {key: {"$ref": "#/$defs/T"}}, "$defs": {"T": plain}}
    bare: JsonObject = root | {"properties": {}}
    yield from (bare, bare | {"additionalProperties": plain}, None)
    yield from ({"allOf": [root]}, {"$ref": "#/$defs/T", "$defs": {"T": root}})


def under_every_type(case: Case) -> Case:
    """Each union and enum gets all types, since those decide what a string is mistaken for."""

    def widened(schema: JsonObject) -> JsonObject:
        if isinstance(schema.get("enum"), list) and "type" not in schema:
            return schema | {"enum": [*schema["enum"], *_LIKE_NO_SAMPLE]}
        if isinstance(schema.get("type"), list) and "string" in schema["type"]:
            return schema | {"type": [*_TYPES]}
        listed = (key for key in ("anyOf", "oneOf") if {"type": "string"} in schema.get(key, ()))
        return schema | {key: [{"type": name} for name in _TYPES] for key in listed}

    return with_schemas(case, lambda tool: schemas.rewrite(tool.parameters, widened))


def in_part(blank: Case, part: Part, text: str) -> Case | None:
    """`blank` holds nothing odd. In an argument, the text gets a plain tool of its own."""
    turn, family = read(blank).turn, family_named(blank.family)
    if part in PROSE:
        opens = part == "reasoning" and family.reasoning and family.reasoning.opened_by != "model"
        moved = replace(turn, **{str(part): text})  # type: ignore[arg-type]
        return with_turn(blank, moved, starts_in_reasoning=bool(opens) or blank.starts_in_reasoning)
    arguments: JsonObject = {text: "x"} if part.endswith("key") else {"a": text}
    arguments = {"b": arguments} if part.startswith("nested") else arguments
    choice = "required" if blank.forces_call else blank.tool_choice
    calls = (Invocation("f", arguments),) * max(len(turn.calls), 1)
    tools = (Tool("f", schemas.infer(arguments)),)
    return with_turn(blank, replace(turn, calls=calls), tools=tools, tool_choice=choice)
