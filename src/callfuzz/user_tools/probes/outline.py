"""A tool's schema, seen as flat branches: each without references or combinators."""

from functools import reduce
from itertools import islice, product

from callfuzz import schemas
from callfuzz.case import Tool
from callfuzz.exact_json import Json, JsonObject, type_of
from callfuzz.schema_keywords import ANY_TYPE, composition
from callfuzz.strategies.values import TYPE_HINTS, merge
from callfuzz.validation import fits

MOST_BRANCHES = 32
MOST_MEMBERS = 6
_FREE_KEY = "note"
# With no other keyword, any value of the right type is valid.
_UNCONSTRAINING = {"type", "title", "description", "default", "examples"}


class Outline:
    def __init__(self, tool: Tool) -> None:
        self.tool = tool
        # By identity. Each schema is kept, so that its identity is not given to another.
        self._branches: dict[int, tuple[Json, list[JsonObject]]] = {}

    def branches(self, schema: Json) -> list[JsonObject]:
        """One for each choice that the schema's unions allow."""
        if not isinstance(schema, dict):
            return [{}] if schema else []
        if id(schema) not in self._branches:
            self._branches[id(schema)] = schema, []  # What a cycle of bare references finds.
            own, also, unions = composition(schema, self.tool.parameters)
            parts = list(map(self.branches, also))
            parts += [[flat for one in union for flat in self.branches(one)] for union in unions]
            # What an argument says of itself comes before what a shared definition does.
            said = {"description": own["description"]} if "description" in own else {}
            choices = islice(product(*parts), MOST_BRANCHES)
            self._branches[id(schema)] = schema, [reduce(merge, c, own) | said for c in choices]
        return self._branches[id(schema)][1]

    def fits(self, schema: Json, value: Json) -> bool:
        is_bare = isinstance(schema, dict) and schema.keys() <= _UNCONSTRAINING
        return (is_bare and schema.get("type") == type_of(value)) or fits(self.tool, schema, value)


def kinds(flat: JsonObject) -> list[str]:
    """The types that it allows, with null last."""
    hinted = [kind for keyword, kind in TYPE_HINTS.items() if keyword in flat][:1]
    named = flat.get("type") or hinted or ANY_TYPE
    return [named] if isinstance(named, str) else sorted(named, key=lambda kind: kind == "null")


def members(flat: JsonObject) -> JsonObject:
    """The schema of each key to try: the declared ones, or a free one if there are none."""
    keys = [*flat.get("properties", {}), *flat.get("required", ())]
    return {key: schemas.member(flat, key) for key in keys or [_FREE_KEY]}


def offered(flat: JsonObject) -> list[Json]:
    shown = flat["examples"][:MOST_MEMBERS] if isinstance(flat.get("examples"), list) else []
    return [value for value in (flat.get("default"), *shown) if value is not None]
