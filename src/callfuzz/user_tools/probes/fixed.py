"""The fixed pass: each sample in each argument that takes it.

One call carries a sample in all of its arguments at once, and is only taken apart if it derails.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from callfuzz import exact_json, schemas
from callfuzz.case import Tool
from callfuzz.cpu_limit import SECONDS, TooSlow, cpu_limit
from callfuzz.errors import UsageError
from callfuzz.exact_json import Json, JsonObject
from callfuzz.strategies.values import Unbuildable
from callfuzz.user_tools.probes import outline
from callfuzz.user_tools.probes.contents import Slot
from callfuzz.user_tools.probes.filling import Filler, has_cross_rules, rounds
from callfuzz.user_tools.probes.plain import Plain
from callfuzz.user_tools.probes.probe import Probe, in_order
from callfuzz.user_tools.probes.samples import PLAIN, Sample
from callfuzz.user_tools.reading.dialects import undescribed
from callfuzz.user_tools.reading.own_tool import OwnTool
from callfuzz.validation import check_schema, schema_errors

# Of CPU time, for one argument.
_SECONDS = SECONDS


@dataclass(frozen=True)
class Skip:
    # A path such as `edits.old`, or None for the whole tool.
    argument: str | None
    keyword: str
    reason: str


# A value, and whether it is an everyday one.
_Placed = tuple[Json, bool]


class FixedPass:
    """One tool's probes, and what could not be tried."""

    def __init__(self, own: OwnTool) -> None:
        self._tool, self._as_sent = own.meant, own.tool
        tool, self._outline = self._tool, outline.Outline(self._tool)
        self._plain = Plain(self._outline)
        self._filler = Filler(self._outline, self._plain)
        self._root = {"type": "object"} | (tool.parameters or {})
        self.skipped: dict[str | None, Skip] = {}
        # For each branch of the root: the schema of each argument, and the least call.
        self._shapes: list[tuple[JsonObject, Probe]] = []
        self._slot, self._logged = Slot(own.tool.name, own.holds), own.logged
        # By the argument, the identity of its schema, which outlives this, and the sample.
        self._placed: dict[tuple[str, int, Sample], list[_Placed]] = {}
        self._offers_more = undescribed(tool.parameters) != undescribed(own.tool.parameters)
        self._tried: set[str] = set()
        try:
            check_schema(own.tool)
            with cpu_limit(_SECONDS):
                branches = self._outline.branches(self._root)
            objects = [flat for flat in branches if "object" in outline.kinds(flat)]
            self._shapes = list(map(self._shape, objects))
            if not objects:
                self._skip(None, "type" if branches else "$ref", schema=self._root)
        except UsageError as error:
            self._skip(None, "schema", str(error).removeprefix(f"tool {tool.name!r}: "))
        except (TooSlow, RecursionError):
            self._skip(None, "$ref", "its `$ref` takes too long to follow")

    @property
    def arguments(self) -> list[str]:
        declared = self._root.get("properties")
        keys = [key for members, _ in self._shapes for key in members]
        return list(dict.fromkeys([*(declared if isinstance(declared, dict) else ()), *keys]))

    @property
    def least_call(self) -> JsonObject:
        return self._shapes[0][1].arguments if self._shapes else {}

    def drawable(self) -> Tool:
        """The tool, with each skipped argument ruled out."""
        schema = self._as_sent.parameters or {}
        declared = schema.get("properties", {})
        ruled_out = {key: False for key in declared if key in self.skipped}
        return Tool(
            self._tool.name, schema | {"properties": declared | ruled_out} if ruled_out else schema
        )

    def probes(self, samples: Sequence[Sample]) -> list[Probe]:
        """The least call comes first. Empty if there are arguments and none can be tried."""
        found: dict[str, Probe] = {}
        for members, least in self._shapes:
            placed = {key: self._place(key, schema, samples) for key, schema in members.items()}
            found.setdefault(exact_json.dumps(least.arguments), least)
            for index in range(len(samples)):
                for packed in rounds({key: values[index] for key, values in placed.items()}):
                    for probe in self._valid(least, packed, members):
                        self._tried.update(probe.varied)
                        found.setdefault(repr((probe.arguments, probe.varied)), probe)
        fullest = max(found.values(), key=lambda p: len(p.arguments), default=None)
        if fullest and len(fullest.arguments) > 1:
            backwards = dict(reversed(fullest.arguments.items()))
            found["backwards"] = replace(fullest, arguments=backwards)
        for key in self.arguments:
            if key not in self._tried and None not in self.skipped:
                self._skip(key, "properties", "no valid call with it was found")
        built = list(found.values()) if self._tried or not self.arguments else []
        return [*built[:1], *self._from_the_log(), *built[1:]]

    def _from_the_log(self) -> Iterator[Probe]:
        """They come early, because the user's own value makes the best example."""
        for arguments in map(exact_json.loads, self._logged if self._shapes else ()):
            if not schema_errors(self._tool, arguments):  # A changed schema may take less.
                valid = not schema_errors(self._as_sent, arguments)
                yield Probe(arguments, dict.fromkeys(arguments, True), self.least_call, valid)

    def _shape(self, flat: JsonObject) -> tuple[JsonObject, Probe]:
        is_free = isinstance(flat.get("additionalProperties"), dict)
        has_keys = flat.get("properties") or flat.get("required") or is_free
        members = outline.members(flat) if has_keys else {}
        base = {}
        for key, schema in members.items():
            with self._trying(key, schema):
                value = self._plain.value(schema)
                self._skip_inside(key, schema, set())
                if key in flat.get("required", ()):
                    base[key] = value
        return members, Probe(base, base=base, valid=not schema_errors(self._as_sent, base))

    @contextmanager
    def _trying(self, key: str, schema: Json) -> Iterator[None]:
        """Whatever stands in the way of one argument costs that argument alone."""
        try:
            with cpu_limit(_SECONDS):
                yield
        except Unbuildable as error:
            self._skip(key, str(error), schema=schema)
        except (TooSlow, RecursionError):
            keyword = "pattern" if '"pattern"' in exact_json.dumps(schema) else "$ref"
            self._skip(key, keyword, f"its `{keyword}` takes too long to follow")

    def _skip_inside(self, path: str, schema: Json, seen: set[int]) -> None:
        """Names each part of an argument that is left out although the rest is tried."""
        if not isinstance(schema, dict) or id(schema) in seen:
            return
        seen.add(id(schema))
        for branch in (*schema.get("anyOf", ()), *schema.get("oneOf", ())):
            if schemas.dangling(branch, self._root) and not self._outline.branches(branch):
                self._skip(f"{path}, in one branch", "$ref", schema=branch)
        for flat in self._outline.branches(schema):
            inner = {f"{path}.{key}": sub for key, sub in flat.get("properties", {}).items()}
            if isinstance(flat.get("items"), dict):
                inner[f"{path}[]"] = flat["items"]
            for name, sub in inner.items():
                try:
                    self._plain.value(sub)
                    self._skip_inside(name, sub, seen)
                except Unbuildable as error:
                    self._skip(name, str(error), schema=sub)

    def _place(self, key: str, schema: Json, samples: Sequence[Sample]) -> list[list[_Placed]]:
        """By sample. Families share most samples, so each is placed once."""
        with self._trying(key, schema):
            for sample in () if key in self.skipped else samples:
                if (key, id(schema), sample) not in self._placed:
                    self._placed[key, id(schema), sample] = self._place_one(key, schema, sample)
        if key in self.skipped:
            return [[] for _ in samples]
        return [self._placed[key, id(schema), sample] for sample in samples]

    def _place_one(self, key: str, schema: Json, sample: Sample) -> list[_Placed]:
        everyday = self._filler.placements(schema, sample, self._slot.member(key))
        if sample is PLAIN and not everyday:
            everyday = [self._plain.value(schema)]
        anywhere = self._filler.placements(schema, sample, None) if sample.goes_anywhere else []
        placed = set(map(repr, everyday))
        hostile = [value for value in anywhere if repr(value) not in placed]
        return [(value, True) for value in everyday] + [(value, False) for value in hostile]

    def _valid(
        self, least: Probe, placed: dict[str, _Placed], members: JsonObject
    ) -> Iterator[Probe]:
        packed = {key: value for key, (value, _) in placed.items()}
        varied = {key: is_everyday for key, (_, is_everyday) in placed.items()}
        whole = Probe(in_order(least.base | packed, members), varied, least.base, least.valid)
        may_be_invalid = has_cross_rules(self._root) or self._offers_more
        if not may_be_invalid or not schema_errors(self._as_sent, whole.arguments):
            yield whole
            return
        for probe in map(whole.alone, packed):
            if not least.valid or not schema_errors(self._tool, probe.arguments):
                yield replace(probe, valid=not schema_errors(self._as_sent, probe.arguments))

    def _skip(self, path: str | None, keyword: str, reason: str = "", schema: Json = None) -> None:
        if keyword == "$ref" and (references := schemas.dangling(schema, self._root)):
            reason = f"`$ref` {references[0]} is not in the schema, and is never fetched"
        reason = reason or f"no value was found for `{keyword}`"
        self.skipped.setdefault(path, Skip(path, keyword, reason))
