"""Tool sets and their JSON Schemas. Every schema can be satisfied."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from callfuzz.case import Tool
from callfuzz.exact_json import Json, JsonObject, Number
from callfuzz.strategies.choices import between, chance, pick, some
from callfuzz.strategies.dialects import DIALECTS, draw_in_dialect
from callfuzz.strategies.names import draw_keys, draw_tool_names
from callfuzz.strategies.sizes import MOST_TOOLS, draw_size
from callfuzz.strategies.text import draw_text

if TYPE_CHECKING:
    from callfuzz.strategies.swarm import Swarm

_MAX_DEPTH = 3
_SCALARS = ("string", "integer", "boolean", "number")
# Strings come most often, in real tools and in real faults.
_TYPES = ("string",) * 5 + ("integer", "integer", "number", "number", "boolean", "null")
_CONTAINERS = ("array", "array", "object", "object")
_PATTERNS = ("^[a-z]+$", "^[0-9]{3}$", "^.*$", "^[^0-9]*$", "^(on|off)$", "^[a-z ]*$", "^v")
_FORMATS = ("date", "date-time", "email", "uuid", "uri")


def draw_tools(swarm: Swarm) -> tuple[Tool, ...]:
    names = draw_tool_names(swarm, pick(swarm.draw, (1, 1, 1, 2, 3)))
    tools = [Tool(name, _Schemas(swarm).parameters(), not chance(swarm.draw, 15)) for name in names]
    if swarm.uses("many-tools", 100):
        plain = {"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]}
        count = draw_size(swarm.draw, 8, MOST_TOOLS) - len(tools)
        tools[:0] = (Tool(f"tool_{number}", plain, strict=False) for number in range(count))
    return tuple(tools)


class _Schemas:
    """Draws the schemas of one tool, which share its `$defs`."""

    def __init__(self, swarm: Swarm) -> None:
        self.swarm, self.draw = swarm, swarm.draw
        self.definitions: JsonObject = {}
        self.features = [(n, f.draw) for n, f in FEATURES.items() if f.draw and n in swarm.on]

    def parameters(self) -> JsonObject | None:
        if self.swarm.uses("no-parameters"):
            empty = {"type": "object", "properties": {}}
            return pick(self.draw, (empty, empty | {"additionalProperties": False}, None))
        for name, dialect in DIALECTS.items():
            if self.swarm.uses(name, 35):
                return draw_in_dialect(self.swarm, dialect)
        root = self.object(0)
        if self.swarm.uses("root-combinator"):
            root = self.combined(root)
        return root | {"$defs": self.definitions} if self.definitions else root

    def combined(self, root: JsonObject) -> JsonObject:
        one_key = [{"required": [key]} for key in root["properties"]][:2]
        options = (root | {"anyOf": one_key}, {"allOf": [root]}, {"anyOf": [root, self.object(1)]})
        return pick(self.draw, (*options, self.define(root)))

    def any(self, depth: int) -> JsonObject:
        if depth == 1 and "long-array" in self.swarm.on and chance(self.draw, 60):
            return self.of_type("array", depth)
        if self.features and depth <= _MAX_DEPTH and chance(self.draw, 55):
            feature, draw_schema = pick(self.draw, self.features)
            self.swarm.used.add(feature)
            return draw_schema(self, depth)
        types = _TYPES + _CONTAINERS if depth < _MAX_DEPTH else _TYPES
        return self.of_type(pick(self.draw, types), depth)

    def of_type(self, kind: str, depth: int) -> JsonObject:
        if kind == "object":
            return self.object(depth)
        return {"type": kind, **({"items": self.any(depth + 1)} if kind == "array" else {})}

    def object(self, depth: int) -> JsonObject:
        many = depth == 0 and self.swarm.uses("many-keys", 80)
        keys = draw_keys(self.swarm, 4, 7) if many else draw_keys(self.swarm, 1, 2 if depth else 3)
        schema: JsonObject = {
            "type": "object",
            "properties": {key: self.any(depth + 1) for key in keys},
            "required": [key for key in keys if not chance(self.draw, 30)],
        }
        if self.swarm.uses("extra-properties"):
            extra = {"type": pick(self.draw, _SCALARS)}
            by_pattern = {"patternProperties": {"^extra": extra}}
            return schema | pick(self.draw, ({"additionalProperties": extra}, by_pattern))
        return schema | {"additionalProperties": False} if chance(self.draw, 60) else schema

    def define(self, schema: JsonObject) -> JsonObject:
        name = pick(self.draw, ("Item", "Item", "Item", "a/b", "a b")) + str(len(self.definitions))
        self.definitions[name] = schema
        return {"$ref": "#/$defs/" + name.replace("/", "~1").replace(" ", "%20")}

    def constant(self) -> Json:
        others = (between(self.draw, 0, 9), Number("1.5"), True, None, [1, 2], {"k": "v"})
        return pick(self.draw, others) if chance(self.draw, 20) else draw_text(self.swarm)

    def enum(self, _depth: int) -> JsonObject:
        values = {repr(v): v for v in (self.constant() for _ in range(between(self.draw, 1, 3)))}
        typed = all(isinstance(v, str) for v in values.values()) and not chance(self.draw, 25)
        return {**({"type": "string"} if typed else {}), "enum": list(values.values())}

    def nullable(self, depth: int) -> JsonObject:
        inner = self.any(depth + 1)
        if isinstance(inner.get("type"), str) and "enum" not in inner and chance(self.draw, 40):
            return inner | {"type": list(dict.fromkeys([inner["type"], "null"]))}
        null = pick(self.draw, (*[{"type": "null"}] * 4, {"const": None}, {"enum": [None]}))
        if inner.get("type") in (*_SCALARS, *_CONTAINERS) and chance(self.draw, 25):
            return pick(self.draw, ({"oneOf": [inner, null]}, inner | {"nullable": True}))
        return {"anyOf": [inner, null]}

    def union(self, depth: int) -> JsonObject:
        number = pick(self.draw, ("integer", "number"))
        kinds = some(self.draw, (number, "boolean", "array", "object"), 1, 2)
        if not chance(self.draw, 25) or len(kinds) == 1:
            kinds.insert(between(self.draw, 0, 1), "string")
        keyword = pick(self.draw, ("type", "anyOf", "oneOf"))
        if keyword == "type":
            return {"type": kinds}
        return {keyword: [self.indirect(self.of_type(kind, depth + 1)) for kind in kinds]}

    def indirect(self, schema: JsonObject) -> JsonObject:
        """The same meaning, perhaps behind a reference or an `allOf`."""
        if self.swarm.uses("ref"):
            schema = self.define(schema)
        return {"allOf": [schema]} if self.swarm.uses("all-of") else schema

    def limits(self, low: str, high: str, least: int, most: int) -> JsonObject:
        return pick(self.draw, ({high: most}, {low: least}, {low: least, high: most}))

    def length(self, _depth: int) -> JsonObject:
        least, most = between(self.draw, 1, 3), pick(self.draw, (80, 4, 12, 200))
        return {"type": "string", **self.limits("minLength", "maxLength", least, most)}

    def pattern(self, _depth: int) -> JsonObject:
        bound = {"maxLength": pick(self.draw, (5, 40))} if chance(self.draw, 25) else {}
        return {"type": "string", "pattern": pick(self.draw, _PATTERNS), **bound}

    def range(self, _depth: int) -> JsonObject:
        least = pick(self.draw, (0, 1, -5))
        low, high = pick(
            self.draw, (("minimum", "maximum"), ("exclusiveMinimum", "exclusiveMaximum"))
        )
        limits = self.limits(low, high, least, least + pick(self.draw, (10, 100, 65535)))
        kind = pick(self.draw, ("integer", "number"))
        if chance(self.draw, 20):
            limits["multipleOf"] = 5 if kind == "integer" else Number("0.5")
        return {"type": kind, **limits}

    def item_count(self, depth: int) -> JsonObject:
        if chance(self.draw, 20):
            return {"type": "array", "items": {"type": "integer"}, "uniqueItems": True}
        limits = self.limits("minItems", "maxItems", between(self.draw, 1, 2), 3)
        return self.of_type("array", depth) | limits

    def recursion(self, _depth: int) -> JsonObject:
        children = {"type": "array", "items": {"$ref": "#/$defs/Node"}}
        fields = {"label": {"type": "string"}, "children": children}
        self.definitions["Node"] = {"type": "object", "properties": fields, "required": ["label"]}
        return {"$ref": "#/$defs/Node"}

    def all_of(self, depth: int) -> JsonObject:
        narrowed = [{"type": "integer"}, {"minimum": 0}]
        if chance(self.draw, 25):
            kind = pick(self.draw, _CONTAINERS)
            return {"allOf": [{"type": kind}, self.indirect(self.of_type(kind, depth + 1))]}
        return {"allOf": narrowed if chance(self.draw, 40) else [self.any(depth + 1)]}

    def condition(self, _depth: int) -> JsonObject:
        """Narrows the values of a type, or decides which type a value has."""
        if chance(self.draw, 30):
            when = {"if": {"minimum": 10}, "then": {"multipleOf": 2}}
            return {"type": "integer", **pick(self.draw, ({"not": {"const": 0}}, when))}
        kind, other = some(self.draw, ("string", "integer", "boolean", "null"), 2, 2)
        branches = {"then": {"type": kind}, "else": {"type": other}}
        match pick(self.draw, ("not", "not-of-two", "if-type", "if-value")):
            case "not":
                return {"not": self.type_test(kind)}
            case "not-of-two":
                return {"type": [kind, other], "not": self.type_test(other)}
            case "if-type":
                return {"if": self.type_test(kind), **branches}
        return {"if": {"type": kind, "minLength": 0}, **branches}

    def type_test(self, kind: str) -> JsonObject:
        """A schema that every value of this type passes, and no other scalar."""
        plain, array = {"type": kind}, {"type": "array"}
        match pick(self.draw, ("plain", "plain", "list", "ref", "anyOf", "oneOf", "allOf", "not")):
            case "list":
                return {"type": [kind, "array"]}
            case "ref":
                return self.define(plain)
            case "anyOf" | "oneOf" as keyword:
                return {keyword: [plain, array]}
            case "allOf":
                return {"allOf": [plain, {"type": [kind, "array"]}]}
            case "not":
                return {"not": {"not": plain}}
        return plain

    def siblings(self, _depth: int) -> JsonObject:
        either = {"anyOf": [{"type": "integer"}, {"type": "null"}], "maximum": 10}
        short = {"type": "string", "enum": ["on", "toggle"], "maxLength": 3}
        if chance(self.draw, 35):
            return self.define({"type": "string"}) | {"maxLength": 8}
        return pick(self.draw, (either, short))

    def tuple(self, depth: int) -> JsonObject:
        items = [self.any(depth + 1), self.any(depth + 1)]
        return {"type": "array", "prefixItems": items, "items": False, "minItems": 2}

    def annotations(self, depth: int) -> JsonObject:
        return self.any(depth + 1) | {"title": "Field", "description": "A field.", "default": None}


@dataclass(frozen=True)
class SchemaFeature:
    # Draws a value's schema, given its depth. None for what shapes the object around values.
    draw: Callable[[_Schemas, int], JsonObject] | None = None
    # A parser must guess the value's type, and a string that looks like another type tells.
    typed_by_guess: bool = False


FEATURES = {
    "enum": SchemaFeature(_Schemas.enum),
    "const": SchemaFeature(lambda schemas, _: {"const": schemas.constant()}),
    "nullable": SchemaFeature(_Schemas.nullable, typed_by_guess=True),
    "union": SchemaFeature(_Schemas.union, typed_by_guess=True),
    "length": SchemaFeature(_Schemas.length),
    "range": SchemaFeature(_Schemas.range),
    "item-count": SchemaFeature(_Schemas.item_count),
    "pattern": SchemaFeature(_Schemas.pattern),
    "format": SchemaFeature(lambda s, _: {"type": "string", "format": pick(s.draw, _FORMATS)}),
    "ref": SchemaFeature(lambda schemas, depth: schemas.define(schemas.any(depth + 1))),
    "recursion": SchemaFeature(_Schemas.recursion),
    "all-of": SchemaFeature(_Schemas.all_of),
    "root-combinator": SchemaFeature(),
    "condition": SchemaFeature(_Schemas.condition),
    "siblings": SchemaFeature(_Schemas.siblings),
    "tuple": SchemaFeature(_Schemas.tuple),
    "extra-properties": SchemaFeature(),
    "untyped": SchemaFeature(
        lambda s, _: pick(s.draw, ({}, {"type": "object"}, {"type": "array"}))
    ),
    "annotations": SchemaFeature(_Schemas.annotations),
    "many-keys": SchemaFeature(),
    "no-parameters": SchemaFeature(),
    **dict.fromkeys(DIALECTS, SchemaFeature()),
}
