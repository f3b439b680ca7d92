"""The changes that may be made to a tool's schema.

Every value of the new schema is valid under the old, so the tool itself stays as it is. A change
that narrows takes away only a second way to say the same thing.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from callfuzz import exact_json, schemas
from callfuzz.exact_json import Json, JsonObject, type_of
from callfuzz.schema_keywords import listed_values
from callfuzz.user_tools.fixing.merging import constraints, inlined, with_branches
from callfuzz.user_tools.probes.contents import Slot

FLATTEN_ROOT = "flatten-root"
_OF_ANY_TYPE = {"$ref", "const", "not", "if", "nullable", *schemas.COMBINATORS}
_ANY_TEXT = r"[\s\S]*"
_PIECE = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]|.", re.DOTALL)
_NULL_MEANS_SOMETHING = re.compile(r"(?i)\b(null|none)\b[^.]{0,30}\b(clear|remove|unset|delete)")


@dataclass(frozen=True)
class Argument:
    root: JsonObject
    slot: Slot
    is_required: bool


@dataclass(frozen=True)
class Rewrite:
    summary: str
    # Returns the argument's schema, which is the same if this does not apply.
    apply: Callable[[JsonObject, Argument], JsonObject]
    narrows: bool = False
    # It changes no value's validity, so it may also change the definitions that the argument uses.
    reaches_definitions: bool = False


def _without_null(schema: JsonObject, argument: Argument) -> JsonObject:
    """Leaving the argument out must say the same, so it is optional and has no other default."""
    if argument.is_required or schema.get("default") is not None:
        return schema
    if "default" not in schema and _NULL_MEANS_SOMETHING.search(argument.slot.description):
        return schema
    less = _less_type(schema, "null")
    return {key: value for key, value in less.items() if key not in ("default", "nullable")}


def _less_type(schema: JsonObject, kind: str) -> JsonObject:
    """Never without all of its types, and never with a value that it did not have."""
    if isinstance(named := schema.get("type"), list) and (left := [t for t in named if t != kind]):
        schema = schema | {"type": left if len(left) > 1 else left[0]}
    if members := [member for member in schema.get("enum", ()) if type_of(member) != kind]:
        schema = schema | {"enum": members}
    for keyword in ("anyOf", "oneOf"):
        branches = schema.get(keyword, ())
        kept = [branch for branch in branches if _type_named(branch) != kind]
        # Under `oneOf`, a value that two branches took would become valid.
        if kept and (keyword == "anyOf" or all(map(_type_named, kept))):
            if keyword == "anyOf":
                kept = [_less_type(b, kind) if isinstance(b, dict) else b for b in kept]
            return with_branches(schema, keyword, kept)
    return schema


def _type_named(schema: Json) -> str:
    """Empty unless it names exactly one."""
    named = schema.get("type") if isinstance(schema, dict) else None
    return named if isinstance(named, str) else ""


def _branches(schema: JsonObject) -> list[Json]:
    if isinstance(schema.get("type"), list):
        return [schema | {"type": kind} for kind in schema["type"]]
    return list(schema.get("anyOf") or schema.get("oneOf") or ())


def _as_union(schema: JsonObject, _: Argument) -> JsonObject:
    kinds, keywords = schema.get("type"), constraints(schema) - {"type"}
    if not isinstance(kinds, list) or keywords & _OF_ANY_TYPE:
        return schema
    rest = {key: value for key, value in schema.items() if key in keywords}
    branches = [{"type": kind} | ({} if kind == "null" else rest) for kind in kinds]
    if "enum" in schema:
        members = [member for member in schema["enum"] if member is not None]
        branches = [b | {"enum": members} if "enum" in b else b for b in branches]
        branches = [b for b in branches if b.get("enum", None in schema["enum"])]
    said = {key: value for key, value in schema.items() if key not in (*keywords, "type")}
    return {"anyOf": branches} | said if branches else schema


def _with_type(schema: JsonObject, _: Argument) -> JsonObject:
    members = listed_values(schema)
    kinds = set(map(type_of, members) if members else map(_type_named, _branches(schema)))
    kinds -= {"integer"} if "number" in kinds else set()
    return {"type": kinds.pop()} | schema if len(kinds) == 1 and "" not in kinds else schema


def _as_list(schema: JsonObject, _: Argument) -> JsonObject:
    """One string says no more than a list of that one."""
    branches = _branches(schema)
    takes_one = any(
        _type_named(branch) == "array"
        and _type_named(items := branch.get("items")) == "string"
        and any(_type_named(b) == "string" and _is_alike(b, items) for b in branches)
        and branch.get("minItems", 0) <= 1
        for branch in branches
    )
    if not takes_one:
        return schema
    less = _less_type(schema, "string")
    is_lone = less != schema and isinstance(less.get("default"), str)
    return less | {"default": [less["default"]]} if is_lone else less


def _is_alike(string: JsonObject, items: JsonObject) -> bool:
    # Under a list of types, the array's keywords stand beside the string's.
    keys = (constraints(string) | constraints(items)) - {"items", "minItems", "maxItems"}
    return all(exact_json.same(string.get(key), items.get(key)) for key in keys)


def _as_json(schema: JsonObject, argument: Argument) -> JsonObject:
    kinds = set(map(_type_named, _branches(schema)))
    is_json = argument.slot.kind == "json" and kinds & {"object", "array"}
    return _less_type(schema, "string") if is_json and not schema.get("default") else schema


def _as_text(schema: JsonObject, argument: Argument) -> JsonObject:
    """An id that may be any string is the same id when its digits are written as one."""
    takes_any = any(
        _type_named(branch) == "string" and constraints(branch) == {"type"}
        for branch in _branches(schema)
    )
    if not takes_any or not argument.slot.is_an_id or schema.get("default"):
        return schema
    return _less_type(_less_type(schema, "integer"), "number")


def _anchored(schema: JsonObject) -> JsonObject:
    if not isinstance(pattern := schema.get("pattern"), str):
        return schema
    pieces, depth = _PIECE.findall(pattern), 0
    for piece in pieces:
        depth += (piece == "(") - (piece == ")")
        if piece == "|" and not depth:  # Each alternative may have anchors of its own.
            return schema
    start = "" if pieces[:1] == ["^"] else f"^{_ANY_TEXT}"
    end = "" if pieces[-1:] == ["$"] else f"{_ANY_TEXT}$"
    return schema | {"pattern": start + pattern + end}


def opened(schema: JsonObject) -> JsonObject:
    """Says what a list or an object without a word on its contents means anyway."""
    if schema.get("type") == "array" and "items" not in schema:
        return schema | {"items": {}}
    if schema.get("type") == "object" and not schema.get("properties"):
        return schema | {"additionalProperties": schema.get("additionalProperties", True)}
    return schema


def _everywhere(
    change: Callable[[JsonObject], JsonObject],
) -> Callable[[JsonObject, Argument], JsonObject]:
    return lambda schema, _: dict(schemas.rewrite(schema, change))


# In the order in which they are combined.
REWRITES = {
    "inline": Rewrite("a `$ref` or wrapper is written out", lambda s, a: dict(inlined(s, a.root))),
    "drop-null": Rewrite("null is taken out of an optional argument", _without_null, narrows=True),
    "list-only": Rewrite("a string or a list of strings becomes the list", _as_list, narrows=True),
    "json-only": Rewrite("JSON or its text becomes JSON", _as_json, narrows=True),
    "text-only": Rewrite("an id is a string, and no longer a number", _as_text, narrows=True),
    "split-types": Rewrite("a list of types becomes an `anyOf`", _as_union),
    "add-type": Rewrite("an enum or a union gets its `type`", _with_type),
    "anchor-pattern": Rewrite(
        "a `pattern` spans the whole string", _everywhere(_anchored), reaches_definitions=True
    ),
    "describe-contents": Rewrite(
        "a list or object allows any contents", _everywhere(opened), reaches_definitions=True
    ),
}
SUMMARIES = {name: rewrite.summary for name, rewrite in REWRITES.items()} | {
    FLATTEN_ROOT: "the root's `$ref` or `allOf` becomes one object"
}
