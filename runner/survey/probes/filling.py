"""Puts a sample in every place of a schema that takes it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice, product

from hypothesis import strategies as st

from callfuzz import exact_json, schemas
from callfuzz.case import Tool
from callfuzz.exact_json import Json, JsonObject, Number, type_of
from callfuzz.formats import FAMILIES
from callfuzz.runner.survey.probes import patterns
from callfuzz.runner.survey.probes.probe import in_order
from callfuzz.runner.survey.probes.samples import DECLARED, OPEN_ENDED, PLAIN, Sample
from callfuzz.strategies.drawing import examples
from callfuzz.strategies.swarm import Swarm
from callfuzz.strategies.values import FORMAT_EXAMPLES, TYPE_HINTS, Unbuildable, draw_value, merge
from callfuzz.validation import fits

_MOST_BRANCHES = 32
_MOST_MEMBERS = 6
_DEEPEST = 12
_FREE_KEY = "note"
_ANYTHING = ("string", "integer", "number", "boolean", "null", "array", "object")
_PLAIN: dict[str, tuple[Json, ...]] = {
    "string": ("report", "us-east-1", "PROJ-123", "A1", "2024-02-29", "10", "1f6c0a", "a"),
    "integer": (3, 1, 100),
    "number": (Number("2.5"), Number("0.5"), 1),
    "boolean": (True,),
    "null": (None,),
}
# With no other keyword, any value of the right type is valid.
_UNCONSTRAINING = {"type", "title", "description", "default", "examples"}


class Filler:
    def __init__(self, tool: Tool) -> None:
        self._tool = tool
        self._branches: dict[int, tuple[Json, list[JsonObject]]] = {}
        self._plain: dict[int, tuple[Json, Json]] = {}
        # The schemas being filled, by identity. Each may recur once.
        self._path: list[int] = []

    def branches(self, schema: Json) -> list[JsonObject]:
        """One schema without references or combinators for each choice that its unions allow."""
        if not isinstance(schema, dict):
            return [{}] if schema else []
        if id(schema) not in self._branches:
            # Meanwhile a cycle of bare references finds nothing. The schema is kept for its id.
            self._branches[id(schema)] = schema, []
            parts = [self.branches(part) for part in schema.get("allOf", ())]
            if "$ref" in schema:
                target = schemas.follow(schema["$ref"], self._tool.parameters)
                parts.append([] if target is None else self.branches(target))
            for union in filter(None, (schema.get("anyOf"), schema.get("oneOf"))):
                parts.append([flat for branch in union for flat in self.branches(branch)])
            own = {k: v for k, v in schema.items() if k not in ("$ref", *schemas.COMBINATORS)}
            merged = [_merged(own, choice) for choice in islice(product(*parts), _MOST_BRANCHES)]
            self._branches[id(schema)] = schema, merged
        return self._branches[id(schema)][1]

    def plain(self, schema: Json) -> Json:
        """A small valid value that no parser should trip on. Raises if none is found."""
        if id(schema) not in self._plain:
            self._plain[id(schema)] = schema, self._find_plain(schema)
        return self._plain[id(schema)][1]

    def placements(self, schema: Json, sample: Sample) -> list[Json]:
        """Valid values that between them hold the sample wherever the schema takes it."""
        if len(self._path) > _DEEPEST:
            return []
        found = []
        for flat in self.branches(schema):
            identity = id(flat.get("properties") or flat.get("items") or flat)
            if self._path.count(identity) < 2:
                self._path.append(identity)
                try:
                    found += self._place(flat, sample)
                finally:
                    self._path.pop()
        distinct = {exact_json.dumps(value): value for value in found}
        return [value for value in distinct.values() if self._fits(schema, value)][:_MOST_BRANCHES]

    def members(self, flat: JsonObject) -> JsonObject:
        """The schema of each key to try: the declared ones, or a free one if there are none."""
        keys = [*flat.get("properties", {}), *flat.get("required", ())]
        return {key: schemas.member(flat, key) for key in keys or [_FREE_KEY]}

    def required(self, flat: JsonObject) -> JsonObject:
        needed = flat.get("required", ())
        return {key: self.plain(sub) for key, sub in self.members(flat).items() if key in needed}

    def _fits(self, schema: Json, value: Json) -> bool:
        is_bare = isinstance(schema, dict) and schema.keys() <= _UNCONSTRAINING
        return (is_bare and schema.get("type") == type_of(value)) or fits(self._tool, schema, value)

    def _find_plain(self, schema: Json) -> Json:
        if len(self._path) > 2 * _DEEPEST or id(schema) in self._path:
            raise Unbuildable("$ref")
        problem = Unbuildable("$ref" if isinstance(schema, dict) else "false")
        self._path.append(id(schema))
        try:
            # Null is a sample of its own, and only the last resort here.
            for flat in sorted(self.branches(schema), key=lambda flat: flat.get("type") == "null"):
                for kind in _kinds(flat):
                    try:
                        if self._fits(schema, value := self._plain_of(flat, kind)):
                            return value
                        problem = Unbuildable("")
                    except Unbuildable as error:
                        problem = error
        finally:
            self._path.pop()
        if str(problem):
            raise problem
        return self._drawn(schema)

    def _plain_of(self, flat: JsonObject, kind: str) -> Json:
        if "const" in flat or "enum" in flat:
            options = _listed(flat)
        elif kind == "object":
            options = [self.required(flat)]
        elif kind == "array":
            options = [[]]
            with suppress(Unbuildable):
                options.insert(0, self._array(flat, self.plain(_item(flat, 0))))
        else:
            formatted = [FORMAT_EXAMPLES[flat["format"]]] if _has_format(flat) else []
            offered = [v for v in _offered(flat) if "pattern" in flat and isinstance(v, str)]
            options = [*formatted, *offered, *_PLAIN[kind]] if kind == "string" else [*_PLAIN[kind]]
        pattern = flat.get("pattern") if kind == "string" and not _listed(flat) else None
        # A plain value is to pass the grammars too.
        for value in options:
            if self._fits(flat, value) and (not pattern or patterns.matches_whole(pattern, value)):
                return value
        drawn = self._drawn(flat | {"type": kind})
        part = patterns.matched_part(pattern, drawn) if pattern else drawn
        return part if self._fits(flat, part) else drawn

    def _drawn(self, schema: Json) -> Json:
        # Only a reference needs the rest of the tool, and without it many tools share an answer.
        alone = Tool("", {"allOf": [schema]})
        return _plainest(self._tool if "$ref" in alone.key else alone, alone)

    def _place(self, flat: JsonObject, sample: Sample) -> Iterator[Json]:
        is_listed = "const" in flat or "enum" in flat
        if sample is DECLARED:
            yield from _offered(flat)
            yield from sorted(_listed(flat), key=_is_plain_word)[:_MOST_MEMBERS]
        elif sample is PLAIN:
            for kind in [kind for kind in _kinds(flat) if kind != "null"][: 1 if is_listed else 7]:
                with suppress(Unbuildable):
                    yield self._plain_of(flat, kind)
        elif not is_listed:
            with suppress(Unbuildable):
                yield from self._leaves(flat, sample)
        if is_listed or not flat.keys() & {"type", *TYPE_HINTS}:
            return
        with suppress(Unbuildable):
            if "object" in _kinds(flat):
                yield from self._objects(flat, sample)
        with suppress(Unbuildable):
            if "array" in _kinds(flat):
                for index in range(max(len(_leading(flat)), 1)):
                    for item in self.placements(_item(flat, index), sample):
                        yield self._array(flat, item, index)

    def _leaves(self, flat: JsonObject, sample: Sample) -> Iterator[Json]:
        kind, kinds = "string" if sample is OPEN_ENDED else type_of(sample.value), _kinds(flat)
        if kind not in kinds and not (kind == "integer" and "number" in kinds):
            return
        if kind == "string" and "format" in flat:
            return
        if kind == "string" and (pattern := flat.get("pattern")):
            plain = self.plain(flat)
            in_part = isinstance(plain, str) and patterns.is_meant_in_part(pattern, plain)
            if sample is OPEN_ENDED:
                yield from (f"{plain}report", f"report{plain}") if in_part else ()
            elif in_part or patterns.matches_whole(pattern, sample.value):
                yield sample.value
        elif sample is not OPEN_ENDED:
            yield sample.value

    def _objects(self, flat: JsonObject, sample: Sample) -> Iterator[JsonObject]:
        base, members = self.required(flat), self.members(flat)
        placed = {key: self.placements(sub, sample) for key, sub in members.items()}
        for packed in rounds(placed):
            value = in_order(base | packed, members)
            if self._fits(flat, value):
                yield value
            else:  # Some of the keys exclude each other.
                yield from (in_order(base | {key: packed[key]}, members) for key in packed)

    def _array(self, flat: JsonObject, item: Json, at: int = 0) -> list[Json]:
        if (least := int(flat.get("minItems", 0))) > 1000:
            raise Unbuildable("minItems")
        count = max(least, len(_leading(flat)), 1)
        return [item if index == at else self.plain(_item(flat, index)) for index in range(count)]


def rounds(placed: dict[str, list[Json]]) -> Iterator[JsonObject]:
    """The first value of each key together, then the second of each, and so on."""
    for index in range(max(map(len, placed.values()), default=0)):
        yield {key: values[index] for key, values in placed.items() if index < len(values)}


def _merged(own: JsonObject, parts: tuple[JsonObject, ...]) -> JsonObject:
    for part in parts:
        own = merge(own, part)
    return own


def _kinds(flat: JsonObject) -> list[str]:
    hinted = [kind for keyword, kind in TYPE_HINTS.items() if keyword in flat][:1]
    kinds = flat.get("type") or hinted or _ANYTHING
    return [kinds] if isinstance(kinds, str) else sorted(kinds, key=lambda kind: kind == "null")


def _leading(flat: JsonObject) -> list[Json]:
    items = flat.get("items")
    return items if isinstance(items, list) else list(flat.get("prefixItems", ()))


def _item(flat: JsonObject, index: int) -> Json:
    if index < len(leading := _leading(flat)):
        return leading[index]
    return flat.get("additionalItems" if isinstance(flat.get("items"), list) else "items", True)


def _listed(flat: JsonObject) -> list[Json]:
    return [flat["const"]] if "const" in flat else list(flat.get("enum", ()))


def _offered(flat: JsonObject) -> list[Json]:
    shown = flat["examples"][:_MOST_MEMBERS] if isinstance(flat.get("examples"), list) else []
    return [value for value in (flat.get("default"), *shown) if value is not None]


def _is_plain_word(value: Json) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"(?i)(?!(none|null)$)[a-z][\w-]*", value))


def _has_format(flat: JsonObject) -> bool:
    return flat.get("format") in FORMAT_EXAMPLES


@lru_cache(maxsize=1024)
def _plainest(tool: Tool, holder: Tool) -> Json:
    """Of some values drawn for the one schema in `holder`, that with the least punctuation."""
    (schema,) = (holder.parameters or {})["allOf"]

    @st.composite
    def attempts(draw: st.DrawFn) -> list[Json] | Unbuildable:
        try:
            return [draw_value(Swarm(draw, FAMILIES["hermes"], plain=True), tool, schema)]
        except Unbuildable as error:
            return error

    drawn = list(examples(attempts(), "plain", attempts=12))
    valid = [d[0] for d in drawn if isinstance(d, list) and fits(tool, schema, d[0])]
    if not valid:
        raise next((d for d in drawn if isinstance(d, Unbuildable)), Unbuildable("pattern"))

    def oddness(value: Json) -> tuple[bool, int, int]:
        text = exact_json.dumps(value)
        return value == "", sum(not character.isalnum() for character in text), len(text)

    return min(valid, key=oddness)
