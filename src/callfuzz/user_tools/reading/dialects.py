"""Turns the dialects in which APIs describe parameters into plain JSON Schema."""

from contextlib import suppress

from callfuzz import exact_json, schemas
from callfuzz.exact_json import Json, JsonObject

# Gemini leaves out the `$`, its Python SDK writes snake case, and its REST API quotes counts.
_COUNTS = ("minItems", "maxItems", "minLength", "maxLength", "minProperties", "maxProperties")
_KEYWORDS = {
    "defs": "$defs",
    "any_of": "anyOf",
    "additional_properties": "additionalProperties",
    **{f"{count[:3]}_{count[3:].lower()}": count for count in _COUNTS},
}
_STAY_OUTSIDE = ("title", "description", "default", "$defs", "definitions")


def plain_schema(schema: Json) -> Json:
    """Changes spellings only, so that an engine sees what it would be sent."""
    return schemas.rewrite(schema, _respell)


def undescribed(schema: Json) -> Json:
    """No engine reads a description, and it would go with each case and into each finding."""
    return schemas.rewrite(schema, lambda s: s | {"description": ""} if "description" in s else s)


def _respell(schema: JsonObject) -> JsonObject:
    respelled = {}
    for keyword, value in schema.items():
        # An SDK's dump lists each unset field as null.
        if value is None and keyword not in ("default", "const"):
            continue
        if keyword in _KEYWORDS:
            keyword = _KEYWORDS[keyword]
            value = plain_schema({keyword: value})[keyword]
        if keyword == "type":
            value = [*map(_lower, value)] if isinstance(value, list) else _lower(value)
        elif keyword in _COUNTS and isinstance(value, str) and value.isdecimal():
            value = int(value[:100])
        elif keyword in ("ref", "$ref") and str(value).startswith("#/defs/"):
            keyword, value = "$ref", value.replace("defs", "$defs", 1)
        respelled[keyword] = value
    if respelled.get("type") == "type_unspecified":
        del respelled["type"]
    if schema.get("format") == "enum" or respelled.get("type") != schema.get("type"):
        respelled = _with_typed_members(respelled)
    return _hoist_required(respelled)


def _with_typed_members(schema: JsonObject) -> JsonObject:
    """Gemini writes the members of every enum as strings."""
    if schema.get("type") in ("integer", "number", "boolean") and "enum" in schema:
        with suppress(TypeError, ValueError):
            members = [exact_json.loads(member) for member in schema["enum"]]
            return {k: v for k, v in schema.items() if k != "format"} | {"enum": members}
    return schema


def _lower(name: Json) -> Json:
    return name.lower() if isinstance(name, str) else name


def _hoist_required(schema: JsonObject) -> JsonObject:
    """Draft 3 marks a property as required inside the property."""
    properties, required = schema.get("properties"), schema.get("required", [])
    if not isinstance(properties, dict):
        return schema
    flags = {
        name: member.pop("required")
        for name, member in properties.items()
        if isinstance(member, dict) and isinstance(member.get("required"), bool)
    }
    if isinstance(required, list) and any(flags.values()):
        schema["required"] = required + [n for n, on in flags.items() if on and n not in required]
    return schema


def with_null_unions(schema: Json, *, by_default: bool = False) -> Json:
    """OpenAPI's `nullable`, which no validator knows, written as Pydantic writes it.

    With `by_default`, so is a default of null: some servers write `str | None` as just a string.
    """

    def unite(node: JsonObject) -> JsonObject:
        has_one_type = isinstance(node.get("type"), str) and node["type"] != "null"
        defaults_to_null = has_one_type and node.get("default", "") is None
        if node.get("nullable") is not True and not (by_default and defaults_to_null):
            return node
        outside = {key: node[key] for key in _STAY_OUTSIDE if key in node}
        inside = {k: v for k, v in node.items() if k not in outside and k != "nullable"}
        branches = inside["anyOf"] if inside.keys() == {"anyOf"} else [inside]
        return {"anyOf": [*branches, {"type": "null"}], **outside}

    return schemas.rewrite(schema, unite)
