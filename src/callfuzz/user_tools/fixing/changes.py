"""Makes changes to a tool's schema, where they disturb no other part of it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from callfuzz import exact_json, schemas
from callfuzz.exact_json import Json, JsonObject
from callfuzz.user_tools.fixing.merging import flattened
from callfuzz.user_tools.fixing.rewrites import REWRITES, Argument, Rewrite
from callfuzz.user_tools.probes.contents import Slot

# With these, what a part of a schema means depends on where it stands.
_BOUND_TO_A_PLACE = {"$anchor", "$dynamicRef", "$recursiveRef"}
_BOUND_TO_A_PLACE |= {"unevaluatedItems", "unevaluatedProperties"}
_MAY_DEMAND = {
    "required",
    "dependentRequired",
    "dependencies",
    "then",
    "else",
    *schemas.COMBINATORS,
}
_DEFINITIONS = ("$defs", "definitions")
_DEFINITION = re.compile(r"#/(\$defs|definitions)/")


@dataclass(frozen=True)
class Change:
    rewrite: str
    # None for the schema's root.
    argument: str | None = None


def changed(schema: JsonObject, changes: Iterable[Change], slot: Slot) -> JsonObject:
    """The schema itself stays as it is. A change that does not apply is passed over."""
    inside = list(schemas.subschemas(schema))
    if any(
        sub.keys() & _BOUND_TO_A_PLACE or ("$id" in sub and sub is not schema) for sub in inside
    ):
        return schema
    new = schema
    for change in changes:
        if change.argument is None:
            is_free = all(map(_DEFINITION.match, _references(new)))
            new = (is_free and flattened(new)) or new
        else:
            new = _with_argument_changed(new, change.argument, REWRITES[change.rewrite], slot)
    return _less_orphans(new, schema)


def _with_argument_changed(root: JsonObject, key: str, rewrite: Rewrite, slot: Slot) -> JsonObject:
    properties = root.get("properties", {})
    if not isinstance(schema := properties.get(key), dict) or _is_referred_to(root, schema):
        return root
    # Another keyword of the root may demand the argument.
    rest = exact_json.nodes({k: v for k, v in root.items() if k in _MAY_DEMAND})
    is_required = key in list(rest) or "$ref" in root or "minProperties" in root
    argument = Argument(root, slot.member(key).under(schema), is_required)
    new = root | {"properties": properties | {key: rewrite.apply(schema, argument)}}
    for keyword in (k for k in _DEFINITIONS if rewrite.reaches_definitions and k in root):
        used = _reached(schema, root[keyword], keyword)
        new[keyword] = root[keyword] | {n: rewrite.apply(sub, argument) for n, sub in used.items()}
    return new


def _reached(schema: JsonObject, definitions: JsonObject, keyword: str) -> JsonObject:
    found: JsonObject = {}
    while fresh := _used([schema, found], keyword).intersection(definitions) - found.keys():
        found |= {name: definitions[name] for name in fresh}
    return {name: sub for name, sub in found.items() if isinstance(sub, dict)}


def _references(schema: Json) -> list[str]:
    nodes = (node for node in exact_json.nodes(schema) if isinstance(node, dict))
    return [node["$ref"] for node in nodes if isinstance(node.get("$ref"), str)]


def _is_referred_to(root: JsonObject, schema: JsonObject) -> bool:
    """A change to it would then change another part, or leave a reference dangling."""
    inside = {id(root), *(id(node) for node in exact_json.nodes(schema) if isinstance(node, dict))}
    elsewhere = (ref for ref in _references(root) if not _DEFINITION.match(ref))
    return any(id(schemas.follow(ref, root)) in inside for ref in elsewhere)


def _less_orphans(new: JsonObject, old: JsonObject) -> JsonObject:
    """Without the definitions that only an inlined reference had used."""
    for keyword in [keyword for keyword in _DEFINITIONS if new.get(keyword)]:
        while orphans := _used(old, keyword).intersection(new[keyword]) - _used(new, keyword):
            new = new | {keyword: {k: v for k, v in new[keyword].items() if k not in orphans}}
        new = {key: value for key, value in new.items() if key != keyword or value}
    return new


def _used(schema: Json, keyword: str) -> set[str]:
    paths = map(schemas.steps, _references(schema))
    return {path[1] for path in paths if len(path) > 1 and path[0] == keyword}
