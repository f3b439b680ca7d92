"""A schema as alternatives that are free of references and combinators.

Subschemas are never merged into a new one. A shape lists all that apply to one value, so each
keyword keeps its path, and a recursive schema has only finitely many shapes.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product
from typing import NamedTuple, TypeAlias

from callfuzz import schemas
from callfuzz.case import MAX_OUTPUT_CHARACTERS, Tool
from callfuzz.exact_json import Json
from callfuzz.formats.reference_grammar.automata import StateLimit
from callfuzz.formats.reference_grammar.unenforced import Direction, Path, Unenforced
from callfuzz.schema_keywords import ANY_TYPE, admitted_types
from callfuzz.validation import fits

_MOST_SHAPES = 256
_BUDGET = 20_000


@dataclass(frozen=True)
class Node:
    """A subschema. The place of one that is missing, such as an array's `items`, holds `True`."""

    path: Path
    schema: Json = field(compare=False)
    # How many steps at the end of the path lead through subschemas that are missing.
    missing: int = 0

    @property
    def written(self) -> Path:
        """The path of the nearest subschema that is really there."""
        return self.path[: len(self.path) - self.missing]

    def get(self, keyword: str, default: Json = None) -> Json:
        return self.schema.get(keyword, default) if isinstance(self.schema, dict) else default

    def has(self, keyword: str) -> bool:
        return isinstance(self.schema, dict) and keyword in self.schema

    def child(self, keyword: str, *steps: str | int) -> "Node":
        schema = self.get(keyword, True)
        for step in steps:
            schema = schema[step]
        return Node((*self.path, keyword, *steps), schema, self.missing + (not self.has(keyword)))

    def children(self, keyword: str) -> list["Node"]:
        return [self.child(keyword, index) for index in range(len(self.get(keyword, ())))]


# Subschemas that all apply to one value.
Shape: TypeAlias = tuple[Node, ...]


class _Choice(NamedTuple):
    """Subschemas of which a value must fit one, and the node and keyword that say so."""

    options: Shape
    source: tuple[Node, str] | None = None


def types(shape: Shape) -> list[str]:
    return [name for name in ANY_TYPE if all(name in admitted_types(n.schema) for n in shape)]


def telling(nodes: Sequence[Node]) -> Shape:
    """Without the nodes that say nothing, which would make equal shapes look different."""
    return tuple(node for node in nodes if node.schema is not True) or (nodes[0],)


def required(shape: Shape) -> list[str]:
    return list(dict.fromkeys(key for node in shape for key in node.get("required", ())))


def counts(shape: Shape, noun: str) -> tuple[int, int | None]:
    """The bounds on `Length`, `Items` or `Properties`. A maximum that no output reaches is none."""
    least = max(node.get(f"min{noun}", 0) for node in shape)
    most = min(node.get(f"max{noun}", MAX_OUTPUT_CHARACTERS) for node in shape)
    if least > MAX_OUTPUT_CHARACTERS:
        return 1, 0
    return int(least), int(most) if most < MAX_OUTPUT_CHARACTERS else None


class ToolSchema:
    """One tool's schema, and the notes on where the grammar departs from it."""

    def __init__(self, tool: Tool, unenforced: list[Unenforced], state_limit: StateLimit) -> None:
        self.state_limit = state_limit
        self.tool = tool
        self.root = Node((), tool.parameters if tool.strict and tool.parameters else True)
        self._unenforced = unenforced
        self._budget = _BUDGET

    def note(self, node: Node, keyword: str, direction: Direction, reason: str) -> None:
        self._unenforced.append(
            Unenforced(self.tool.name, node.written, keyword, direction, reason)
        )

    def note_each(
        self, shape: Shape, keywords: Iterable[str], direction: Direction, reason: str
    ) -> None:
        for keyword in keywords:
            for node in shape:
                if node.has(keyword):
                    self.note(node, keyword, direction, reason)

    def note_conditions(self, shape: Shape) -> None:
        self.note_each(shape, schemas.CONDITIONS, "wider", "a grammar has no negation")
        self.note_each(shape, ["$dynamicRef"], "wider", "it is not followed")

    def constants(self, shape: Shape) -> list[Json] | None:
        """If the shape lists its values, the valid ones. This enforces every other keyword."""
        for node in shape:
            for keyword in filter(node.has, ("const", "enum")):
                listed = [node.get("const")] if keyword == "const" else node.get("enum")
                # Checking each value of an enum against that enum would take quadratic time.
                rest = [n.schema for n in shape if n is not node]
                rest.append({k: v for k, v in node.schema.items() if k != keyword})
                return [value for value in listed if fits(self.tool, {"allOf": rest}, value)]
        return None

    def shapes(self, nodes: Shape) -> list[Shape]:
        """A value fits all of the nodes if it fits one of these shapes."""
        found = self._expand(nodes)
        for node in dict.fromkeys(node for shape in found for node in shape):
            if node.has("oneOf") and not self._exclusive(node):
                self.note(node, "oneOf", "wider", "a value may fit several branches")
        return found

    def _expand(self, nodes: Shape) -> list[Shape]:
        found: list[Shape] = []
        pending: list[tuple[Shape, tuple[_Choice, ...]]]
        pending = [((), tuple(_Choice((node,)) for node in nodes))]
        while pending:
            shape, choices = pending.pop()
            if not choices:
                found.append(shape)
                continue
            (options, source), rest = choices[0], choices[1:]
            self._budget -= len(options)
            crowded = len(options) > 1 and len(found) + len(pending) > _MOST_SHAPES
            if source and (crowded or self._budget < 0):
                self.note(*source, "wider", "there are too many combinations")
                pending.append((shape, rest))
                continue
            for node in reversed(options):
                if node in shape:
                    pending.append((shape, rest))
                elif node.schema is not False and types((*shape, node)):
                    pending.append(((*shape, node), (*self._choices(node), *rest)))
        return found

    def _choices(self, node: Node) -> Iterator[_Choice]:
        if node.has("$ref"):
            reference = node.get("$ref")
            target = schemas.follow(reference, self.root.schema)
            if target is None:
                self.note(node, "$ref", "wider", "it is not a pointer into this schema")
            else:
                yield _Choice((Node(tuple(schemas.steps(reference)), target),), (node, "$ref"))
        yield from (_Choice((child,), (node, "allOf")) for child in node.children("allOf"))
        for keyword in filter(node.has, ("anyOf", "oneOf")):
            yield _Choice(tuple(node.children(keyword)), (node, keyword))

    def _exclusive(self, node: Node) -> bool:
        """Whether it is plain that no value fits two branches of the node's `oneOf`."""
        shared = Node(node.path, {k: node.get(k) for k in filter(node.has, ("type", "required"))})
        branches = [
            [(shared, *shape) for shape in self._expand((child,))]
            for child in node.children("oneOf")
        ]
        for lefts, rights in combinations(branches, 2):
            for left, right in product(lefts, rights):
                self._budget -= 1
                if self._budget < 0 or not (self._apart(left, right) or self._tagged(left, right)):
                    return False
        return True

    def _apart(self, left: Shape, right: Shape) -> bool:
        if not types(left + right):
            return True
        for ours, theirs in ((left, right), (right, left)):
            if (values := self.constants(ours)) is not None:
                other = {"allOf": [node.schema for node in theirs]}
                return not any(fits(self.tool, other, value) for value in values)
        return False

    def _tagged(self, left: Shape, right: Shape) -> bool:
        """Whether both are objects that differ in a required property."""
        if types(left + right) != ["object"]:
            return False
        for key in required(left + right):
            ours, theirs = (
                tuple(n.child("properties", key) for n in side if key in n.get("properties", ()))
                for side in (left, right)
            )
            if ours and theirs and self._apart(ours, theirs):
                return True
        return False
