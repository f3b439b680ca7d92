"""Passes that change the turn and write it anew."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import chain
from string import ascii_lowercase

from callfuzz import exact_json, schemas
from callfuzz.case import Case, Tool
from callfuzz.exact_json import Json, JsonObject, Number
from callfuzz.formats import family_named
from callfuzz.formats.family import Family
from callfuzz.oracles import read
from callfuzz.triage.passes import MANY, Proposals, few_spans, spans
from callfuzz.triage.rewriting import (
    cut_alike,
    with_schemas,
    with_strings,
    with_tool_names,
    with_turn,
)
from callfuzz.triage.traits import traits_of, view_of, without
from callfuzz.turn import Invocation, Turn

TOOL_NAMES = "fghijk"
_FEW_CHUNKS = 5
_OF_REQUEST = ("reasoning", "forced-call", "parallel-off", "non-strict", "tokenized")


def isolate(case: Case) -> Proposals:
    """Jumps to one plain tool with one argument, which is all that most faults need."""
    view = view_of(case)
    values = [v for call in view.turn.calls for v in call.arguments.values()]
    leaves = [v for v in view.values if not isinstance(v, dict | list)]
    odd_keys = [key for key in view.keys if not key.isidentifier()]
    for value in {exact_json.dumps(v): v for v in ("x", *leaves, *odd_keys, *values)}.values():
        yield _alone(case, {"a": value})


def _alone(case: Case, arguments: JsonObject) -> Case | None:
    tools = (Tool("f", schemas.infer(arguments)),)
    choice = "required" if case.forces_call else case.tool_choice
    turn = replace(read(case).turn, calls=(Invocation("f", arguments),))
    return with_turn(case, turn, tools=tools, tool_choice=choice)


def remove_traits(case: Case) -> Proposals:
    # The last traits are the least telling, and taking them out speeds up every later step.
    return (without(case, name) for name in reversed(traits_of(case)))


def simplify_with_cuts(case: Case) -> Proposals:
    """A change in several places moves the cuts between them, which the failure may need."""
    if 1 < len(case.chunks) <= _FEW_CHUNKS:
        for simpler in filter(None, chain(isolate(case), remove_traits(case), rename_tools(case))):
            cut = cut_alike(case, family_named(case.family), simpler.text)
            yield simpler.with_chunks(cut.chunks)


def simplify_request(case: Case) -> Proposals:
    present = traits_of(case)
    return (without(case, name) for name in _OF_REQUEST if name in present)


def drop_calls(case: Case) -> Proposals:
    turn = view_of(case).turn
    for start, end in spans(len(turn.calls)):
        yield with_turn(case, replace(turn, calls=turn.calls[:start] + turn.calls[end:]))
    if len(turn.calls) > 1:
        for call in turn.calls:
            yield with_turn(case, replace(turn, calls=(call, call)))


def drop_arguments(case: Case) -> Proposals:
    """Takes a key out of the calls and the schemas at once, at any depth."""
    view = view_of(case)
    for key in dict.fromkeys(view.keys):

        def prune(value: Json, key: str = key) -> Json:
            return (
                {k: v for k, v in value.items() if k != key} if isinstance(value, dict) else value
            )

        def undeclare(schema: JsonObject, key: str = key) -> JsonObject:
            changed = {"properties": prune(schema["properties"])} if "properties" in schema else {}
            if "required" in schema:
                changed["required"] = [name for name in schema["required"] if name != key]
            return schema | changed

        calls = [
            replace(c, arguments=exact_json.transform(c.arguments, prune)) for c in view.turn.calls
        ]
        tools = [
            replace(t, parameters=schemas.rewrite(t.parameters, undeclare)) for t in case.tools
        ]
        yield with_turn(case, replace(view.turn, calls=tuple(calls)), tools=tuple(tools))


def unwrap(case: Case) -> Proposals:
    """Lifts a nested value to the top, together with each schema that may be its own."""
    turn = view_of(case).turn
    if len(turn.calls) != 1 or not (tool := case.tool(turn.calls[0].name)):
        return
    inner = list(schemas.subschemas(tool.parameters))[1:]
    definitions = {k: v for k, v in (tool.parameters or {}).items() if k == "$defs"}
    for value in view_of(case).values[:12]:
        for schema in inner[:12]:
            parameters = {"type": "object", "properties": {"a": schema}, **definitions}
            lifted = replace(turn, calls=(Invocation(tool.name, {"a": value}),))
            yield with_turn(case, lifted, tools=(replace(tool, parameters=parameters),))
            if isinstance(value, dict) and schema.get("type") == "object":
                lifted = replace(turn, calls=(Invocation(tool.name, value),))
                yield with_turn(
                    case, lifted, tools=(replace(tool, parameters=schema | definitions),)
                )


def retype(case: Case) -> Proposals:
    """Changes a value's type together with its schema's, to keep the type out of the cause."""
    view = view_of(case)
    for kind in dict.fromkeys(map(exact_json.type_of, view.values)):
        for instead in ("x", 1):
            yield retyped(case, kind, instead)


def retyped(case: Case, kind: str, instead: Json) -> Case | None:
    def value(old: Json) -> Json:
        return instead if exact_json.type_of(old) == kind else old

    def schema(old: JsonObject) -> JsonObject:
        new = exact_json.type_of(instead)
        if old.get("type") == kind:
            return {"type": new}
        if isinstance(old.get("type"), list):
            return old | {"type": list(dict.fromkeys(new if t == kind else t for t in old["type"]))}
        if "enum" in old:
            return old | {"enum": [value(member) for member in old["enum"]]}
        return old | {"const": value(old["const"])} if "const" in old else old

    def members(old: JsonObject) -> JsonObject:
        """Changes the schemas of an object's members, and never the object's own."""
        changed: JsonObject = {
            keyword: {
                name: schemas.rewrite(member, schema) for name, member in old[keyword].items()
            }
            for keyword in ("properties", "patternProperties")
            if keyword in old
        }
        if "additionalProperties" in old:
            changed["additionalProperties"] = schemas.rewrite(old["additionalProperties"], schema)
        return old | changed

    change = members if kind == "object" else schema
    tools = with_schemas(case, lambda tool: schemas.rewrite(tool.parameters, change)).tools
    turn = read(case).turn
    calls = tuple(
        replace(c, arguments={k: exact_json.transform(v, value) for k, v in c.arguments.items()})
        for c in turn.calls
    )
    return with_turn(case, replace(turn, calls=calls), tools=tools)


def simplify_values(case: Case) -> Proposals:
    family, turn = family_named(case.family), view_of(case).turn
    for index, call in enumerate(turn.calls):
        for arguments in _within(call.arguments, family):
            calls = (
                *turn.calls[:index],
                replace(call, arguments=arguments),
                *turn.calls[index + 1 :],
            )
            yield with_turn(case, replace(turn, calls=calls))


def simplify_strings(case: Case) -> Proposals:
    """Changes a string wherever it stands, so that an enum or a declared key follows it."""
    view = view_of(case)
    unused = next((c for c in ascii_lowercase if c not in view.keys), "key")
    for key in dict.fromkeys(view.keys):
        for new in (unused, *(() if key.isalnum() else _shorter(key, view.family))):
            if new not in view.keys:
                yield with_strings(case, keys=lambda k, old=key, new=new: new if k == old else k)  # type: ignore[misc]
    if any("enum" in schema or "const" in schema for schema in view.schemas):
        for text in dict.fromkeys(v for v in view.values if isinstance(v, str)):
            for new in _shorter(text, view.family):
                yield with_strings(case, lambda v, old=text, new=new: new if v == old else v)  # type: ignore[misc]


def rename_tools(case: Case) -> Proposals:
    family, names = family_named(case.family), [tool.name for tool in case.tools]
    unused = next((name for name in TOOL_NAMES if name not in names), "tool")
    for old in names:
        for new in (unused, *(() if old.isidentifier() else _shorter(old, family))):
            if new[:1].isalpha() and new[-1:].isalnum():
                yield with_tool_names(case, lambda n, old=old, new=new: new if n == old else n)  # type: ignore[misc]


def simplify_prose(case: Case) -> Proposals:
    family, turn = family_named(case.family), view_of(case).turn
    for part in ("reasoning", "content", "epilogue"):
        if text := getattr(turn, part):
            for shorter in _shorter(text, family):
                changed: dict[str, Json] = {part: shorter}
                yield with_turn(case, Turn(**(vars(turn) | changed)))


def _within(container: Json, family: Family) -> Iterator[Json]:
    """The container with one member dropped or made simpler."""
    places = list(container) if isinstance(container, dict) else range(len(container))
    if isinstance(container, list) and len(container) > 8:
        yield from (container[:start] + container[end:] for start, end in few_spans(len(container)))
        yield from ([plain] * len(container) for plain in (1, "x"))
        places = places[:8]
    for place in places:
        smaller = container.copy()
        del smaller[place]
        yield smaller
    for place in places:
        for simpler in _simpler(container[place], family):
            changed = container.copy()
            changed[place] = simpler
            yield changed


def _simpler(value: Json, family: Family) -> Iterator[Json]:
    if isinstance(value, str):
        yield from _shorter(value, family)
        return
    yield from ("x", 1)
    if isinstance(value, dict | list):
        children = list(value.values()) if isinstance(value, dict) else value[:8]
        yield from children
        yield from ([child] for child in children)
        yield from _within(value, family)
    elif isinstance(value, int) and not isinstance(value, bool):
        yield from (0, abs(value), value // 2**32, value // 10)
    elif isinstance(value, Decimal):
        yield Number("1.5")
        spelling = repr(value)
        for start, end in spans(len(spelling)):
            try:
                yield exact_json.loads(spelling[:start] + spelling[end:])
            except ValueError:
                continue


def _shorter(text: str, family: Family) -> Iterator[str]:
    """A marker goes whole or gives way to a character of it, so that it keeps one name."""
    yield from ("x", "")
    markers = [marker[0] for marker in family.markup.finditer(text)]
    yield from markers
    yield from [" "] * any(map(str.isspace, text))
    yield from sorted({character for character in text if not character.isalnum()})
    if (core := text.strip())[:1] in ("[", "{"):  # No single step keeps JSON whole.
        yield from (text.replace(core, simplest) for simplest in ("1", "[]", "{}"))
    yield from ["x" * len(text)] * (len(text) > MANY)
    atoms = re.findall(f"{family.markup.pattern}|.", text, re.DOTALL)
    for start, end in few_spans(len(atoms)):
        yield "".join(atoms[:start] + atoms[end:])
    yield from ("x" * len(text), f"x{text}x")  # The second moves whitespace off the edges.
    for index, atom in enumerate(atoms[: 40 if len(text) <= MANY else 0]):
        for instead in ("x", atom[:2], atom[:1], atom[-1:]) if atom in markers else ("x",):
            yield "".join([*atoms[:index], instead, *atoms[index + 1 :]])
