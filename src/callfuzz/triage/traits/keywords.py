"""Traits of the tools' schemas."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain

from callfuzz import patterns, schemas
from callfuzz.case import Case, Tool
from callfuzz.exact_json import Json, JsonObject
from callfuzz.triage.rewriting import sent_to, typed_as_sent, with_schemas
from callfuzz.triage.traits.trait import Trait, View

_ANNOTATIONS = {"title", "description", "default", "examples", "$defs", "definitions", "$schema"}
_COMPOSING = {"$ref", *schemas.COMBINATORS}
_MOST_INLINED = 3


def inline_references(parameters: Json) -> Json:
    """A recursive reference is cut off after a few levels."""

    def expand(schema: Json, depth: int) -> Json:
        def inline(node: JsonObject) -> Json:
            if "$ref" not in node:
                return node
            target = schemas.follow(node["$ref"], parameters) if depth < _MOST_INLINED else None
            body = expand(target, depth + 1) if isinstance(target, dict) else {"type": "object"}
            return body | {key: value for key, value in node.items() if key != "$ref"}

        bare = {k: v for k, v in schema.items() if k not in ("$defs", "definitions")}
        return schemas.rewrite(bare, inline)

    return expand(parameters, 0)


def _narrowing(name: str, *keywords: str) -> Trait:
    """Keywords that only narrow a schema, so that taking them out keeps it valid."""

    def drop(schema: JsonObject) -> JsonObject:
        return {key: value for key, value in schema.items() if key not in keywords}

    return Trait(
        name,
        lambda view: any(keyword in schema for schema in view.schemas for keyword in keywords),
        lambda view: with_schemas(view.case, lambda tool: schemas.rewrite(tool.parameters, drop)),
    )


def _shape(name: str, test: Callable[[JsonObject], object]) -> Trait:
    """A way to give a type. Taking it out leaves the plain type of the value that was sent."""

    def has(schema: Json) -> bool:
        return any(map(test, schemas.subschemas(schema)))

    def remove(view: View) -> Case:
        calls = view.verdict.calls_seen

        def plain(tool: Tool) -> Json:
            if not has(tool.parameters):
                return tool.parameters
            sent = sent_to(tool, calls)
            schema = typed_as_sent(tool, sent, has)
            return schemas.infer(sent) if has(schema) else schema

        return with_schemas(view.case, plain)

    return Trait(name, lambda view: any(map(test, view.schemas)), remove)


def _has_siblings(schema: JsonObject) -> bool:
    constraints = schema.keys() - _ANNOTATIONS
    if constraints & _COMPOSING:
        return len(constraints) > 1
    return bool(constraints & {"enum", "const"} and constraints - {"enum", "const", "type"})


def _is_union(schema: JsonObject) -> bool:
    listed = isinstance(schema.get("type"), list)
    return listed or bool(schema.keys() & {"anyOf", "oneOf", "nullable"})


def _has_typed_extras(schema: JsonObject) -> bool:
    return "patternProperties" in schema or isinstance(schema.get("additionalProperties"), dict)


def _is_untyped(schema: JsonObject) -> bool:
    """Whether it leaves the type of an item or a member open."""
    if "array" in schema.get("type", ()) and not schema.keys() & {"items", "prefixItems"}:
        return True
    return _has_typeless_part(schema)


def _has_typeless_part(schema: JsonObject) -> bool:
    named = (schema.get(keyword, {}).values() for keyword in ("properties", "$defs"))
    return any(map(_names_no_type, chain(*named, [schema.get("items")])))


def _names_no_type(schema: Json) -> bool:
    if not isinstance(schema, dict) or schema.keys() & {"type", "enum", "const", "$ref"}:
        return False
    either = [*schema.get("anyOf", ()), *schema.get("oneOf", ())]
    is_open = not either or any(map(_names_no_type, either))
    return is_open and all(map(_names_no_type, schema.get("allOf", ())))


def _has_a_pattern(schema: JsonObject) -> bool:
    return "pattern" in schema or "patternProperties" in schema


def _matches_in_part(view: View) -> bool:
    """Whether a pattern matches a string or key of the turn, but not the whole of it."""
    if not any(map(_has_a_pattern, view.schemas)):
        return False
    tried = []
    for value, options in view.described:
        if isinstance(value, str):
            tried += [(option["pattern"], value) for option in options if "pattern" in option]
        elif isinstance(value, dict):
            tried += [
                (p, k) for o in options for p in o.get("patternProperties", ()) for k in value
            ]
    return any(patterns.first_match(pattern, text) not in (None, text) for pattern, text in tried)


def _is_composed(tool: Tool) -> bool:
    return bool(_COMPOSING.intersection(tool.parameters or ()))


def _flatten_roots(view: View) -> Case:
    def flat(tool: Tool) -> Json:
        sent = sent_to(tool, view.verdict.turn.calls)
        return schemas.infer(sent) if _is_composed(tool) else tool.parameters

    return with_schemas(view.case, flat)


def _give_parameters(view: View) -> Case:
    empty = {"type": "object", "properties": {}}
    tools = (replace(tool, parameters=tool.parameters or empty) for tool in view.case.tools)
    return replace(view.case, tools=tuple(tools))


SIBLINGS = _shape("sibling-keywords", _has_siblings)
ROOT_COMBINATOR = Trait(
    "root-combinator", lambda view: any(map(_is_composed, view.case.tools)), _flatten_roots
)
INTERSECTION = _shape("intersection", lambda s: len(s.get("allOf", ())) > 1)
CONDITION = _narrowing("condition", "not", "if", "then", "else")
SCHEMA_TRAITS = (
    SIBLINGS,
    ROOT_COMBINATOR,
    INTERSECTION,
    CONDITION,
    replace(_shape("partial-match", _has_a_pattern), present=_matches_in_part),
    _shape("extra-properties", _has_typed_extras),
    _narrowing("pattern", "pattern"),
    _narrowing("length", "minLength", "maxLength"),
    _narrowing("format", "format"),
    _narrowing("multiple-of", "multipleOf"),
    _narrowing("range", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    _narrowing("unique-items", "uniqueItems"),
    _narrowing("item-count", "minItems", "maxItems"),
    _shape("enum", lambda schema: "enum" in schema or "const" in schema),
    _shape("tuple", lambda s: "prefixItems" in s or isinstance(s.get("items"), list)),
    _shape("all-of", lambda schema: "allOf" in schema),
    _shape("one-of", lambda schema: "oneOf" in schema),
    _shape("union", _is_union),
    _shape("no-type", _has_typeless_part),
    _shape("untyped", _is_untyped),
    Trait(
        "ref",
        lambda view: any("$ref" in schema for schema in view.schemas),
        lambda view: with_schemas(view.case, lambda tool: inline_references(tool.parameters)),
    ),
    Trait("no-schema", lambda v: any(not t.parameters for t in v.case.tools), _give_parameters),
)
