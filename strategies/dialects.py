"""Schemas as older drafts and schema generators spell them.

A keyword means what its root's `$schema` says, so these do not mix with other features.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from callfuzz.exact_json import JsonObject
from callfuzz.strategies.choices import chance, pick
from callfuzz.strategies.names import draw_keys

if TYPE_CHECKING:
    from callfuzz.strategies.swarm import Swarm

_STRING, _INTEGER, _SAFE = {"type": "string"}, {"type": "integer"}, 2**53 - 1
_POINT = {"type": "object", "properties": {"x": _INTEGER, "y": _INTEGER}, "required": ["x", "y"]}


@dataclass(frozen=True)
class Dialect:
    root: JsonObject
    members: tuple[JsonObject, ...]


DIALECTS = {
    "draft-4": Dialect(
        {"$schema": "http://json-schema.org/draft-04/schema#", "definitions": {"Point": _POINT}},
        (
            _STRING,
            {"$ref": "#/definitions/Point"},
            {"type": "integer", "minimum": 0, "exclusiveMinimum": True},
            {"type": "integer", "maximum": 10, "exclusiveMaximum": False},
            {"type": "array", "items": [_STRING, _INTEGER], "additionalItems": False},
            {"type": ["integer", "null"]},
        ),
    ),
    # What zod-to-json-schema and Zod 4 write, and so most MCP servers in TypeScript.
    "zod": Dialect(
        {"additionalProperties": False, "$schema": "http://json-schema.org/draft-07/schema#"},
        (
            _STRING | {"default": "x"},
            {"type": "string", "const": "on"},
            {"type": "integer", "minimum": -_SAFE, "maximum": _SAFE},
            {"type": "number", "exclusiveMinimum": 0},
            {"anyOf": [{"anyOf": [{"not": {}}, _INTEGER]}, {"type": "null"}]},
            {"type": "array", "minItems": 2, "maxItems": 2, "items": [_STRING, _INTEGER]},
            {"type": "object", "propertyNames": _STRING, "additionalProperties": _INTEGER},
        ),
    ),
}


def draw_in_dialect(swarm: Swarm, dialect: Dialect) -> JsonObject:
    first, *others = keys = draw_keys(swarm, 1, 3)
    properties = {key: pick(swarm.draw, dialect.members) for key in keys}
    if others and first.isalnum() and chance(swarm.draw, 30):
        # A generator refers back to where it first wrote a schema.
        properties[others[-1]] = {"$ref": f"#/properties/{first}"}
    return {"type": "object", "properties": properties, "required": [first], **dialect.root}
