"""Puts a sample in every place of a schema that takes it."""

import re
from collections.abc import Iterator
from contextlib import suppress

from callfuzz import exact_json
from callfuzz.exact_json import Json, JsonObject, type_of
from callfuzz.strategies.values import TYPE_HINTS, Unbuildable
from callfuzz.user_tools.probes import outline, patterns
from callfuzz.user_tools.probes.plain import Plain
from callfuzz.user_tools.probes.probe import in_order
from callfuzz.user_tools.probes.samples import DECLARED, OPEN_ENDED, PLAIN, Sample

_DEEPEST = 12
_PLAIN_WORD = re.compile(r"(?i)(?!(none|null|true|false)$)[a-z][\w-]*")


class Filler:
    def __init__(self, schema: outline.Outline, plain: Plain) -> None:
        self._outline, self._plain = schema, plain
        # What is being filled, by identity. Each may recur once.
        self._path: list[int] = []

    def placements(self, schema: Json, sample: Sample) -> list[Json]:
        """Valid values that between them hold the sample wherever the schema takes it."""
        found: list[Json] = []
        for flat in self._outline.branches(schema) if len(self._path) <= _DEEPEST else ():
            identity = id(flat.get("properties") or flat.get("items") or flat)
            if self._path.count(identity) < 2:
                self._path.append(identity)
                try:
                    found += self._place(flat, sample)
                finally:
                    self._path.pop()
        distinct = {exact_json.dumps(value): value for value in found}.values()
        valid = [value for value in distinct if self._outline.fits(schema, value)]
        return valid[: outline.MOST_BRANCHES]

    def _place(self, flat: JsonObject, sample: Sample) -> Iterator[Json]:
        kinds, is_listed = outline.kinds(flat), outline.is_listed(flat)
        if sample is DECLARED:
            yield from outline.offered(flat)
            yield from sorted(outline.listed(flat), key=_is_plain_word)[: outline.MOST_MEMBERS]
        elif sample is PLAIN:
            for kind in [kind for kind in kinds if kind != "null"]:
                with suppress(Unbuildable):
                    yield self._plain.of_kind(flat, kind)
        elif not is_listed:
            with suppress(Unbuildable):
                yield from self._leaves(flat, sample)
        if is_listed or not flat.keys() & {"type", *TYPE_HINTS}:
            return
        with suppress(Unbuildable):
            yield from self._objects(flat, sample) if "object" in kinds else ()
        with suppress(Unbuildable):
            yield from self._arrays(flat, sample) if "array" in kinds else ()

    def _leaves(self, flat: JsonObject, sample: Sample) -> Iterator[Json]:
        kind = "string" if sample is OPEN_ENDED else type_of(sample.value)
        if not {kind, "number" if kind == "integer" else kind}.intersection(outline.kinds(flat)):
            return
        if kind == "string" and "format" in flat:
            return
        if kind == "string" and (pattern := flat.get("pattern")):
            plain = self._plain.of_kind(flat, kind)
            in_part = patterns.is_meant_in_part(pattern, plain)
            if sample is OPEN_ENDED:
                yield from (f"{plain}report", f"report{plain}") if in_part else ()
            elif in_part or patterns.matches_whole(pattern, sample.value):
                yield sample.value
        elif sample is not OPEN_ENDED:
            yield sample.value

    def _objects(self, flat: JsonObject, sample: Sample) -> Iterator[JsonObject]:
        base, members = self._plain.required(flat), outline.members(flat)
        for packed in rounds({key: self.placements(sub, sample) for key, sub in members.items()}):
            value = in_order(base | packed, members)
            if not has_cross_rules(flat) or self._outline.fits(flat, value):
                yield value
            else:
                yield from (in_order(base | {key: packed[key]}, members) for key in packed)

    def _arrays(self, flat: JsonObject, sample: Sample) -> Iterator[list[Json]]:
        for index in range(max(len(outline.leading_items(flat)), 1)):
            for item in self.placements(outline.item_at(flat, index), sample):
                yield self._plain.array(flat, item, index)


def rounds(placed: dict[str, list[Json]]) -> Iterator[JsonObject]:
    """The first value of each key together, then the second of each, and so on."""
    for index in range(max(map(len, placed.values()), default=0)):
        yield {key: values[index] for key, values in placed.items() if index < len(values)}


def has_cross_rules(schema: JsonObject) -> bool:
    """Whether members that are each valid can make an invalid object."""
    simple = {"type", "properties", "required", "additionalProperties", "$defs", "definitions"}
    return bool(schema.keys() - simple - {"title", "description", "default", "$schema"})


def _is_plain_word(value: Json) -> bool:
    return isinstance(value, str) and bool(_PLAIN_WORD.fullmatch(value))
