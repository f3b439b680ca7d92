"""Puts a sample in every place of a schema that takes it."""

import re
from collections.abc import Iterator
from contextlib import suppress

from callfuzz import exact_json, patterns
from callfuzz.exact_json import Json, JsonObject, type_of
from callfuzz.schema_keywords import item_schema, item_schemas, listed_values
from callfuzz.strategies.values import TYPE_HINTS, Unbuildable
from callfuzz.user_tools.probes import outline
from callfuzz.user_tools.probes.contents import Slot, has_room_for_samples
from callfuzz.user_tools.probes.plain import Plain
from callfuzz.user_tools.probes.probe import in_order
from callfuzz.user_tools.probes.samples import (
    DECLARED,
    OPEN_ENDED,
    PLAIN,
    TYPICAL,
    Sample,
    typical_of,
)

_DEEPEST = 12
_PLAIN_WORD = re.compile(r"(?i)(?!(none|null|true|false)$)[a-z][\w-]*")


class Filler:
    def __init__(self, schema: outline.Outline, plain: Plain) -> None:
        self._outline, self._plain = schema, plain
        # What is being filled, by identity. Each may recur once.
        self._path: list[int] = []

    def placements(self, schema: Json, sample: Sample, slot: Slot | None) -> list[Json]:
        """Valid values that between them hold the sample wherever the schema takes it.

        With a slot, it only goes where it is an everyday value.
        """
        found: list[Json] = []
        for flat in self._outline.branches(schema) if len(self._path) <= _DEEPEST else ():
            identity = id(flat.get("properties") or flat.get("items") or flat)
            if self._path.count(identity) < 2:
                self._path.append(identity)
                try:
                    found += self._place(flat, sample, slot and slot.under(flat))
                finally:
                    self._path.pop()
        distinct = {exact_json.dumps(value): value for value in found}.values()
        valid = [value for value in distinct if self._outline.fits(schema, value)]
        return valid[: outline.MOST_BRANCHES]

    def _place(self, flat: JsonObject, sample: Sample, slot: Slot | None) -> Iterator[Json]:
        kinds, listed = outline.kinds(flat), listed_values(flat)
        is_typed = bool(flat.keys() & {"type", *TYPE_HINTS})
        if slot and not is_typed and listed is None:
            kinds = [kind for kind in kinds if _is_meant(kind, flat, slot)]
        if sample is DECLARED:
            yield from outline.offered(flat)
            yield from sorted(listed or (), key=_is_plain_word)[: outline.MOST_MEMBERS]
        elif sample is PLAIN:
            for kind in [kind for kind in kinds if kind != "null"]:
                with suppress(Unbuildable):
                    yield self._plain.of_kind(flat, kind)
        elif listed is None and (not slot or sample.is_everyday_in(slot.kind)):
            with suppress(Unbuildable):
                yield from self._leaves(flat, kinds, sample, slot)
        if listed is not None or not is_typed:
            return
        with suppress(Unbuildable):
            yield from self._objects(flat, sample, slot) if "object" in kinds else ()
        with suppress(Unbuildable):
            yield from self._arrays(flat, sample, slot) if "array" in kinds else ()

    def _leaves(
        self, flat: JsonObject, kinds: list[str], sample: Sample, slot: Slot | None
    ) -> Iterator[Json]:
        value = sample.value
        if sample is TYPICAL and not (value := slot and (slot.example() or typical_of(slot.kind))):
            return
        if sample is TYPICAL and slot and slot.kind == "json" and "string" not in kinds:
            with suppress(ValueError):
                value = exact_json.loads(str(value))
        kind = "string" if sample is OPEN_ENDED else type_of(value)
        if not {kind, "number" if kind == "integer" else kind}.intersection(kinds):
            return
        if kind == "string" and not has_room_for_samples(flat):
            return
        if kind == "string" and (pattern := flat.get("pattern")):
            plain = self._plain.of_kind(flat, kind)
            in_part = _is_meant_in_part(pattern, plain)
            if sample is OPEN_ENDED:
                yield from (f"{plain}report", f"report{plain}") if in_part else ()
            elif in_part or patterns.matches(pattern, value, whole=True):
                yield value
        elif sample is not OPEN_ENDED:
            yield value

    def _objects(self, flat: JsonObject, sample: Sample, slot: Slot | None) -> Iterator[JsonObject]:
        base, members = self._plain.required(flat), outline.members(flat)
        # A key that we made up says nothing of its value.
        is_free = not (flat.get("properties") or flat.get("required"))
        placed = {
            key: self.placements(schema, sample, slot and slot.member("*" if is_free else key))
            for key, schema in members.items()
        }
        for packed in rounds(placed):
            value = in_order(base | packed, members)
            if not has_cross_rules(flat) or self._outline.fits(flat, value):
                yield value
            else:
                yield from (in_order(base | {key: packed[key]}, members) for key in packed)

    def _arrays(self, flat: JsonObject, sample: Sample, slot: Slot | None) -> Iterator[list[Json]]:
        for index in range(max(len(item_schemas(flat)[0]), 1)):
            for item in self.placements(item_schema(flat, index), sample, slot):
                yield self._plain.array(flat, item, index)


def _is_meant(kind: str, flat: JsonObject, slot: Slot) -> bool:
    """Whether an argument without a `type` holds values of this one."""
    if kind == "null":
        return slot.kind == "anything" or flat.get("default", "") is None
    return kind == "string" or slot.kind in ("", "anything", "json")


def _is_meant_in_part(pattern: str, plain: str) -> bool:
    r"""True of `^=`, `\.py$` and `\S`. Whoever writes `[0-9]+` has only left out the anchors."""
    starts, ends = pattern.startswith("^"), pattern.endswith("$")
    return starts != ends or (not starts and len(plain) <= 1)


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
