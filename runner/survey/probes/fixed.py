"""The fixed pass: each sample in each argument that takes it.

One call carries a sample in all of its arguments at once, and is only taken apart if it derails.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from callfuzz import exact_json, schemas
from callfuzz.case import Tool
from callfuzz.errors import UsageError
from callfuzz.exact_json import Json, JsonObject
from callfuzz.runner.survey.probes.filling import Filler, rounds
from callfuzz.runner.survey.probes.patience import TooSlow, cpu_limit
from callfuzz.runner.survey.probes.probe import Probe, in_order
from callfuzz.runner.survey.probes.samples import PLAIN, Sample
from callfuzz.strategies.values import Unbuildable
from callfuzz.validation import check_schema, schema_errors

# Of CPU time, for one argument.
_SECONDS = 5.0


@dataclass(frozen=True)
class Skip:
    # A path such as `edits.old`, or None for the whole tool.
    argument: str | None
    keyword: str
    reason: str


class FixedPass:
    """One tool's probes, and what could not be tried."""

    def __init__(self, tool: Tool) -> None:
        self._tool, self._filler = tool, Filler(tool)
        self._root = {"type": "object"} | (tool.parameters or {})
        self.skipped: dict[str | None, Skip] = {}
        # For each branch of the root: the schema of each argument, and the least call.
        self._shapes: list[tuple[JsonObject, Probe]] = []
        self._placed: dict[tuple[int, int], list[Json]] = {}
        self._tried: set[str] = set()
        try:
            with cpu_limit(4 * _SECONDS):
                check_schema(tool)
                self._shapes = list(map(self._shape, self._filler.branches(self._root)))
        except UsageError as error:
            self._skip(None, "schema", str(error).removeprefix(f"tool {tool.name!r}: "))
        except (TooSlow, RecursionError):
            self._skip(None, "schema", "its schema takes too long to follow")
        if not self._shapes:
            self._skip(None, "$ref")

    @property
    def arguments(self) -> list[str]:
        declared = self._root.get("properties")
        keys = [key for members, _ in self._shapes for key in members]
        return list(dict.fromkeys([*(declared if isinstance(declared, dict) else ()), *keys]))

    @property
    def least_call(self) -> JsonObject:
        return self._shapes[0][1].arguments if self._shapes else {}

    def probes(self, samples: Sequence[Sample]) -> list[Probe]:
        """The least call comes first. Empty if there are arguments and none can be tried."""
        found: dict[str, Probe] = {}
        for members, least in self._shapes:
            placed = {key: self._place(key, schema, samples) for key, schema in members.items()}
            found.setdefault(exact_json.dumps(least.arguments), least)
            for index, sample in enumerate(samples):
                for packed in rounds({key: values[index] for key, values in placed.items()}):
                    for probe in self._valid(least, packed, members, sample):
                        self._tried.update(probe.varied)
                        found.setdefault(repr((probe.arguments, list(probe.varied))), probe)
        fullest = max(found.values(), key=lambda p: len(p.arguments), default=None)
        if fullest and len(fullest.arguments) > 1:
            backwards = dict(reversed(fullest.arguments.items()))
            found["backwards"] = replace(fullest, arguments=backwards)
        for key in self.arguments:
            if key not in self._tried and None not in self.skipped:
                self._skip(key, "properties", "no valid call with it was found")
        return list(found.values()) if self._tried or not self.arguments else []

    def _shape(self, flat: JsonObject) -> tuple[JsonObject, Probe]:
        is_free = isinstance(flat.get("additionalProperties"), dict)
        has_keys = flat.get("properties") or flat.get("required") or is_free
        members = self._filler.members(flat) if has_keys else {}
        base = {}
        for key, schema in members.items():
            try:
                value = self._filler.plain(schema)
            except Unbuildable as error:
                self._skip(key, str(error), reference=_dangling(schema, self._root))
                continue
            self._skip_inside(key, schema, [])
            if key in flat.get("required", ()):
                base[key] = value
        return members, Probe(base, base=base, valid=not schema_errors(self._tool, base))

    def _skip_inside(self, path: str, schema: Json, seen: list[int]) -> None:
        """Names each part of an argument that is left out although the rest is tried."""
        if not isinstance(schema, dict) or id(schema) in seen:
            return
        seen.append(id(schema))
        if reference := _dangling(schema, self._root, deep=False):
            self._skip(f"{path} (a branch)", "$ref", reference=reference)
        for flat in self._filler.branches(schema):
            inner = {f"{path}.{key}": sub for key, sub in flat.get("properties", {}).items()}
            if isinstance(flat.get("items"), dict):
                inner[f"{path}[]"] = flat["items"]
            for name, sub in inner.items():
                try:
                    self._filler.plain(sub)
                    self._skip_inside(name, sub, seen)
                except Unbuildable as error:
                    self._skip(name, str(error), reference=_dangling(sub, self._root))

    def _place(self, key: str, schema: Json, samples: Sequence[Sample]) -> list[list[Json]]:
        """By sample. Families share most samples, so each is placed once."""
        try:
            with cpu_limit(_SECONDS):
                for sample in () if key in self.skipped else samples:
                    if (slot := (id(schema), id(sample))) not in self._placed:
                        self._placed[slot] = self._filler.placements(schema, sample)
                if key not in self.skipped and not self._placed[id(schema), id(PLAIN)]:
                    self._placed[id(schema), id(PLAIN)] = [self._filler.plain(schema)]
        except (TooSlow, RecursionError):
            keyword = "pattern" if '"pattern"' in exact_json.dumps(schema) else "$ref"
            self._skip(key, keyword, f"its `{keyword}` takes too long to follow")
        if key in self.skipped:
            return [[] for _ in samples]
        return [self._placed[id(schema), id(sample)] for sample in samples]

    def _valid(
        self, least: Probe, packed: JsonObject, members: JsonObject, sample: Sample
    ) -> Iterator[Probe]:
        varied = {key: sample.is_everyday_for(key) for key in packed}
        whole = Probe(in_order(least.base | packed, members), varied, least.base, least.valid)
        if not self._has_cross_rules() or not schema_errors(self._tool, whole.arguments):
            yield whole
            return
        for probe in map(whole.alone, packed):
            errors = schema_errors(self._tool, probe.arguments)
            if not errors or not least.valid:
                yield replace(probe, valid=not errors)

    def _has_cross_rules(self) -> bool:
        """Whether arguments that are each valid can make an invalid call."""
        simple = {"type", "properties", "required", "additionalProperties", "$defs", "definitions"}
        return bool(self._root.keys() - simple - {"title", "description", "$schema"})

    def _skip(self, path: str | None, keyword: str, reason: str = "", reference: str = "") -> None:
        if reference:
            keyword, reason = "$ref", f"`$ref` {reference} is not in the schema, and is not fetched"
        reason = reason or f"no value was found for `{keyword}`"
        self.skipped.setdefault(path, Skip(path, keyword, reason))


def _dangling(schema: Json, root: Json, *, deep: bool = True) -> str:
    """The first reference in the schema that leads nowhere."""
    if deep:
        inside = list(schemas.subschemas(schema))
    else:
        inside = [branch for key in schemas.COMBINATORS for branch in schema.get(key, ())]
    references = (sub["$ref"] for sub in inside if isinstance(sub, dict) and "$ref" in sub)
    return next((str(ref) for ref in references if schemas.follow(ref, root) is None), "")
