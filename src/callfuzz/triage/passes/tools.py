"""Passes that change the tools and leave the text alone."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from callfuzz import schemas
from callfuzz.case import Case, Named
from callfuzz.exact_json import Json, JsonObject
from callfuzz.oracles import read
from callfuzz.triage.passes import Proposals, spans
from callfuzz.triage.rewriting import sent_to, with_schemas


def drop_tools(case: Case) -> Proposals:
    called = tuple(tool for tool in case.tools if tool.name in case.text) or case.tools[:1]
    less = (case.tools[:start] + case.tools[end:] for start, end in spans(len(case.tools)))
    choice = case.tool_choice
    for tools in (called, *less):
        if tools and (not isinstance(choice, Named) or choice.name in [t.name for t in tools]):
            yield replace(case, tools=tools)


def simplify_schemas(case: Case) -> Proposals:
    calls = read(case).calls_seen
    yield with_schemas(case, lambda tool: schemas.infer(sent_to(tool, calls)))
    for index, tool in enumerate(case.tools):
        oddities = _oddities(tool.parameters)
        for schema in _simpler(tool.parameters or {}):
            if _is_sound(schema) and _oddities(schema) <= oddities:
                changed = replace(tool, parameters=schema)
                yield replace(case, tools=(*case.tools[:index], changed, *case.tools[index + 1 :]))


def _oddities(root: Json) -> int:
    """Counts what nobody would write, so that shrinking does not slide to a fault about that."""
    typing = {"type", "enum", "const", "$ref", *schemas.COMBINATORS}
    return sum(
        not schema.keys() & typing
        or schema.get("patternProperties") == {}
        or (schema.get("type") == "object" and "properties" not in schema)
        or not set(schema.get("required", ())) <= set(schema.get("properties", ()))
        for schema in schemas.subschemas(root)
    )


def _is_sound(root: JsonObject) -> bool:
    """Whether it still describes an object, and no reference in it dangles or only loops."""
    for schema, limit in product(schemas.subschemas(root), ("minimum", "maximum")):
        if isinstance(schema.get(f"exclusive{limit.title()}"), bool) and limit not in schema:
            return False  # Draft 4's flag needs its limit.
    references = [s["$ref"] for s in schemas.subschemas(root) if "$ref" in s]
    targets = [schemas.follow(reference, root) for reference in references]
    for target in targets:
        for _ in range(len(references) + 1):
            if isinstance(target, dict) and "$ref" in target:
                target = schemas.follow(target["$ref"], root)
        if target is None or (isinstance(target, dict) and "$ref" in target):
            return False
    branches: list[Json] = [
        b for key in schemas.COMBINATORS for b in root.get(key, ()) if isinstance(b, dict)
    ]
    if "$ref" in root:
        branches.append(schemas.follow(root["$ref"], root))
    if any(isinstance(b, dict) and b.get("type", "object") != "object" for b in branches):
        return False
    composed = root.keys() & {"$ref", *schemas.COMBINATORS}
    return bool(root.get("type", "object" if composed else None) == "object")


def _simpler(schema: JsonObject) -> Iterator[JsonObject]:
    """The schema with one thing taken out, or one part put in place of a whole."""
    for keyword, value in schema.items():
        rest = {k: v for k, v in schema.items() if k != keyword}
        yield rest
        if keyword in schemas.COMBINATORS:
            yield from (rest | branch for branch in value if isinstance(branch, dict))
        if keyword == "oneOf":
            yield rest | {"anyOf": value}
        if keyword == "enum" and len(value) > 1:
            yield from (schema | {"enum": [member]} for member in value)
        if keyword == "type" and isinstance(value, list):
            yield from (schema | {"type": kind} for kind in value)
    for keyword, value in schema.items():
        yield from (schema | {keyword: part} for part in _simpler_part(keyword, value))


def _simpler_part(keyword: str, value: Json) -> Iterator[Json]:
    if keyword in ("properties", "patternProperties", "$defs", "definitions"):
        yield from ({k: v for k, v in value.items() if k != name} for name in value)
        for name, member in value.items():
            yield from (value | {name: simpler} for simpler in _simpler_member(member))
    elif isinstance(value, list) and keyword not in ("const", "default"):
        if len(value) > 1:
            yield from (value[:i] + value[i + 1 :] for i in range(len(value)))
        if keyword in (*schemas.COMBINATORS, "prefixItems"):
            for index, member in enumerate(value):
                # Another type in one branch of `allOf` would contradict the others.
                swappable = keyword != "allOf" or len(value) == 1
                for simpler in _simpler_member(member) if swappable else ():
                    yield [*value[:index], simpler, *value[index + 1 :]]
    elif keyword in ("items", "additionalProperties", "not", "if", "then", "else"):
        yield from _simpler_member(value)


def _simpler_member(schema: Json) -> Iterator[Json]:
    if isinstance(schema, dict):
        yield from ({"type": "string"}, {"type": "integer"})
        inner = list(schemas.subschemas(schema))[1:]
        yield from inner[:8]
        yield from _simpler(schema)
