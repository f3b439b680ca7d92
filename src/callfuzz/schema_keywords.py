"""What one schema's own keywords say, whichever draft spells them."""

from callfuzz import schemas
from callfuzz.exact_json import Json, JsonObject

ANY_TYPE = ("string", "integer", "number", "boolean", "null", "array", "object")


def admitted_types(schema: Json) -> set[str]:
    """By `type` alone. An integer is a number too."""
    named = schema.get("type", ANY_TYPE) if isinstance(schema, dict) else ANY_TYPE
    types = {named} if isinstance(named, str) else set(named)
    return types | {"integer"} if "number" in types else types


def listed_values(schema: JsonObject) -> list[Json] | None:
    """None if it has neither `const` nor `enum`."""
    return [schema["const"]] if "const" in schema else schema.get("enum")


def item_schemas(schema: JsonObject) -> tuple[list[Json], Json]:
    """The schemas of an array's first items, and the one of the rest."""
    if isinstance(items := schema.get("items", True), list):
        return items, schema.get("additionalItems", True)
    return schema.get("prefixItems", []), items


def item_schema(schema: JsonObject, index: int) -> Json:
    leading, rest = item_schemas(schema)
    return leading[index] if index < len(leading) else rest


def composition(schema: JsonObject, root: Json) -> tuple[JsonObject, list[Json], list[list[Json]]]:
    """Its own keywords, the schemas that apply as well, and the unions of which one branch does.

    A reference that cannot be followed is None among the second.
    """
    own = {k: v for k, v in schema.items() if k != "$ref" and k not in schemas.COMBINATORS}
    referred = [schemas.follow(schema["$ref"], root)] if "$ref" in schema else []
    unions = [schema[keyword] for keyword in ("anyOf", "oneOf") if schema.get(keyword)]
    return own, [*schema.get("allOf", ()), *referred], unions
