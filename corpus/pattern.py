"""A fault's pattern: what a case needs to show the fault, what then goes wrong, and where."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, Self, TypeAlias

from callfuzz import records
from callfuzz.case import Case
from callfuzz.errors import UsageError, expect, located, optional, required
from callfuzz.exact_json import Json, JsonObject

# A family and a target.
Place: TypeAlias = tuple[str, str]
Part: TypeAlias = Literal[
    "value", "nested-value", "key", "nested-key", "name", "reasoning", "content", "epilogue"
]
Position: TypeAlias = Literal["anywhere", "edge", "start", "end", "whole"]
_MOST_PIECES = 200
# By name, tools that say no more than each argument's type or schema. Few examples need others.
_Signatures: TypeAlias = dict[str, dict[str, str | JsonObject]]
_ANY_TOOLS: _Signatures = {"f": {}}


@dataclass(frozen=True)
class Need:
    """Either one of some traits, or some text in one of some parts of the turn."""

    has: tuple[str, ...] = ()
    parts: tuple[Part, ...] = ()
    # Piece by piece, the alternatives: literal text, `{invoke-closer}` or a class like `{control}`.
    text: tuple[tuple[str, ...], ...] = ()
    at: Position = "anywhere"
    # Whitespace may stand between the text and the edge.
    padded: bool = False

    def to_json(self) -> JsonObject:
        if self.has:
            return {"has": list(self.has)}
        return {
            "in": list(self.parts),
            "text": list(map(list, self.text)),
            **({} if self.at == "anywhere" else {"at": self.at}),
            **({"padded": True} if self.padded else {}),
        }

    @classmethod
    def from_json(cls, data: Json) -> Self:
        data = expect(data, dict, "a need")
        need = records.read(
            cls, data, parts=records.convert(tuple[Part, ...], data.get("in", ()), "in")
        )
        if bool(need.has) == bool(need.parts and need.text and all(need.text)):
            raise UsageError('a need takes either "has", or "in" and "text"')
        if len(need.text) > _MOST_PIECES:
            raise UsageError(f'"text" is past the limit of {_MOST_PIECES} pieces')
        return need


@dataclass(frozen=True)
class Pattern:
    needs: tuple[Need, ...]
    # Each is `property/symptom`, then any cause that the result gives away. `*` stands for any.
    wrong: frozenset[str]
    places: frozenset[Place] = frozenset()
    # On each place one of these fails, once it is written in that place's family.
    examples: tuple[Case, ...] = field(default=(), repr=False)

    def to_json(self, saved: Sequence[Case] = ()) -> JsonObject:
        """An example that is one of its entry's `saved` cases is written as that case's index."""
        return {
            "needs": [need.to_json() for need in self.needs],
            "wrong": sorted(self.wrong),
            "on": by_targets(self.places),
            "examples": [_example_to_json(case, saved) for case in self.examples],
        }

    @classmethod
    def from_json(cls, data: Json, saved: Sequence[Case] = ()) -> Self:
        data = expect(data, dict, "a pattern")
        on = records.convert(dict[str, str], required(data, "on", dict), "on")
        places = (
            (f, t)
            for targets, families in on.items()
            for t in targets.split()
            for f in families.split()
        )
        with located("needs"):
            needs = tuple(map(Need.from_json, optional(data, "needs", list, [])))
        with located("examples"):
            examples = tuple(_example(item, saved) for item in required(data, "examples", list))
        wrong = records.convert(frozenset[str], required(data, "wrong", list), "wrong")
        return cls(needs, wrong, frozenset(places), examples)


def _example_to_json(case: Case, saved: Sequence[Case]) -> Json:
    if case in saved:
        return saved.index(case)
    data = case.to_json(briefly=True)
    with suppress(AttributeError, KeyError, TypeError):
        members = {tool.name: (tool.parameters or {})["properties"] for tool in case.tools}
        signatures = {n: {k: _briefly(s) for k, s in own.items()} for n, own in members.items()}
        if _tools(signatures) == data["tools"]:
            data["tools"] = signatures
    return {key: value for key, value in data.items() if (key, value) != ("tools", _ANY_TOOLS)}


def _briefly(schema: JsonObject) -> str | JsonObject:
    is_plain = schema.keys() == {"type"} and isinstance(schema["type"], str)
    return str(schema["type"]) if is_plain else schema


def _tools(signatures: _Signatures) -> list[Json]:
    typed = {
        name: {key: {"type": s} if isinstance(s, str) else s for key, s in own.items()}
        for name, own in signatures.items()
    }
    return [
        {"name": n, "parameters": {"type": "object", "properties": p}} for n, p in typed.items()
    ]


def _example(data: Json, saved: Sequence[Case]) -> Case:
    if type(data) is not int:
        if isinstance(tools := expect(data, dict, "an example").get("tools", _ANY_TOOLS), dict):
            data = data | {"tools": _tools(records.convert(_Signatures, tools, "tools"))}
        return Case.from_json(data)
    if not 0 <= data < len(saved):
        raise UsageError(f"{data} stands for cases[{data}], which the file does not have")
    return saved[data]


def by_targets(places: Collection[Place]) -> dict[str, str]:
    """By targets, the families that fail on just those. Both are lists of words."""
    groups: dict[str, list[str]] = {}
    for family in sorted({family for family, _ in places}):
        targets = " ".join(sorted(target for other, target in places if other == family))
        groups.setdefault(targets, []).append(family)
    return {targets: " ".join(families) for targets, families in groups.items()}
