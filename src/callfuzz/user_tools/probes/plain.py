"""Plain values: small, valid, and with nothing for a parser or a grammar to trip on."""

from contextlib import suppress
from functools import lru_cache

from hypothesis import strategies as st

from callfuzz import exact_json, patterns
from callfuzz.case import Tool
from callfuzz.exact_json import Json, JsonObject, Number
from callfuzz.formats import FAMILIES
from callfuzz.schema_keywords import item_schema, item_schemas, listed_values
from callfuzz.schemas import FORMAT_EXAMPLES
from callfuzz.strategies.choices import Draw
from callfuzz.strategies.drawing import examples
from callfuzz.strategies.swarm import Swarm
from callfuzz.strategies.values import Unbuildable, draw_value
from callfuzz.user_tools.probes import outline
from callfuzz.user_tools.reading.dialects import undescribed
from callfuzz.validation import fits

_DEEPEST = 24
_MOST_ITEMS = 1000
_SCALARS: dict[str, tuple[Json, ...]] = {
    "string": ("report", "us-east-1", "PROJ-123", "A1", "2024-02-29", "10", "1f6c0a", "a"),
    "integer": (3, 1, 100),
    "number": (Number("2.5"), Number("0.5"), 1),
    "boolean": (True,),
    "null": (None,),
}


class Plain:
    """Each method raises `Unbuildable` if it finds no value."""

    def __init__(self, schema: outline.Outline) -> None:
        self._outline = schema
        self._found: dict[tuple[int, str], tuple[Json, Json]] = {}
        self._path: list[int] = []

    def value(self, schema: Json) -> Json:
        if (key := (id(schema), "")) not in self._found:
            if len(self._path) > _DEEPEST or id(schema) in self._path:
                raise Unbuildable("$ref")
            self._path.append(id(schema))
            try:
                self._found[key] = schema, self._of_any_branch(schema)
            finally:
                self._path.pop()
        return self._found[key][1]

    def of_kind(self, flat: JsonObject, kind: str) -> Json:
        if (key := (id(flat), kind)) not in self._found:
            self._found[key] = flat, self._of_kind(flat, kind)
        return self._found[key][1]

    def required(self, flat: JsonObject) -> JsonObject:
        needed = flat.get("required", ())
        return {key: self.value(sub) for key, sub in outline.members(flat).items() if key in needed}

    def array(self, flat: JsonObject, item: Json, at: int = 0) -> list[Json]:
        """The shortest that holds the item."""
        count = max(int(flat.get("minItems", 0)), len(item_schemas(flat)[0]), 1)
        if count > _MOST_ITEMS:
            raise Unbuildable("minItems")
        return [item if i == at else self.value(item_schema(flat, i)) for i in range(count)]

    def _of_any_branch(self, schema: Json) -> Json:
        problem: Unbuildable | None = Unbuildable("$ref" if isinstance(schema, dict) else "false")
        branches = self._outline.branches(schema)
        # Null is a sample of its own, and only the last resort here.
        for flat in sorted(branches, key=lambda flat: flat.get("type") == "null"):
            for kind in outline.kinds(flat):
                try:
                    if self._outline.fits(schema, value := self.of_kind(flat, kind)):
                        return value
                    problem = None
                except Unbuildable as error:
                    problem = error
        if problem:
            raise problem
        return self._drawn(schema)

    def _of_kind(self, flat: JsonObject, kind: str) -> Json:
        is_listed = listed_values(flat) is not None
        pattern = flat.get("pattern") if kind == "string" and not is_listed else None
        for value in self._options(flat, kind):
            is_whole = not pattern or patterns.matches(pattern, value, whole=True)
            if is_whole and self._outline.fits(flat, value):
                return value
        drawn = self._drawn(flat if is_listed else flat | {"type": kind})
        part = patterns.first_match(pattern, drawn) if pattern else None
        return part if part is not None and self._outline.fits(flat, part) else drawn

    def _options(self, flat: JsonObject, kind: str) -> list[Json]:
        if (listed := listed_values(flat)) is not None:
            return listed
        if kind == "object":
            return [self.required(flat)]
        if kind == "array":
            with suppress(Unbuildable):
                filled = self.array(flat, self.value(item_schema(flat, 0)))
                # Where no item is described, a grammar may allow none.
                return [[], filled] if item_schema(flat, 0) is True else [filled, []]
            return [[]]
        if kind != "string":
            return list(_SCALARS[kind])
        given = [FORMAT_EXAMPLES.get(flat.get("format", ""))]
        given += outline.offered(flat) if "pattern" in flat else []
        return [text for text in (*given, *_SCALARS[kind]) if isinstance(text, str)]

    def _drawn(self, schema: Json) -> Json:
        # Only a reference needs the rest of the tool, and without it many tools share an answer.
        alone = Tool("", {"allOf": [undescribed(schema)]})
        return _plainest(self._outline.tool if "$ref" in alone.key else alone, alone)


@lru_cache(maxsize=1024)
def _plainest(tool: Tool, holder: Tool) -> Json:
    """Of some values drawn for the one schema in `holder`, that with the least punctuation."""
    (schema,) = (holder.parameters or {})["allOf"]

    @st.composite
    def attempts(draw: st.DrawFn) -> list[Json] | Unbuildable:
        try:
            return [draw_value(Swarm(Draw(draw), FAMILIES["hermes"], plain=True), tool, schema)]
        except Unbuildable as error:
            return error

    drawn = list(examples(attempts(), "plain", attempts=12))
    valid = [d[0] for d in drawn if isinstance(d, list) and fits(tool, schema, d[0])]
    if not valid:
        # Hypothesis gives up by itself on a pattern that it cannot meet, and on a huge value.
        keyword = "pattern" if '"pattern"' in holder.key else "minItems"
        raise next((d for d in drawn if isinstance(d, Unbuildable)), Unbuildable(keyword))
    return min(valid, key=_oddness)


def _oddness(value: Json) -> tuple[bool, int, int]:
    text = exact_json.dumps(value)
    return value == "", sum(not character.isalnum() for character in text), len(text)
