"""Objects: which members may appear, and in what order. A layout says how they are written."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from callfuzz.formats.reference_grammar import strings
from callfuzz.formats.reference_grammar.automata import ANY_TEXT, Automaton, TooLarge, one_of
from callfuzz.formats.reference_grammar.ebnf import Grammar, Option, Rule
from callfuzz.formats.reference_grammar.patterns import search
from callfuzz.formats.reference_grammar.shapes import (
    Node,
    Shape,
    ToolSchema,
    counts,
    required,
    telling,
    types,
)
from callfuzz.patterns import matches
from callfuzz.validation import fits

REPEATS = "a key that is not declared can be repeated"
_UNCHECKED = ("dependentRequired", "dependentSchemas", "dependencies", "unevaluatedProperties")
_MOST_COUNTED = 2000
_MOST_KEY_SETS = 16


@dataclass(frozen=True)
class Layout:
    # The member with this key, or with any key of this set, whose value fits the nodes.
    member: Callable[[str | Automaton, Shape], Rule]
    separator: Option
    # What an object with no members holds.
    empty: Option


def members(grammar: Grammar, schema: ToolSchema, shape: Shape, layout: Layout) -> Rule:
    """Declared keys come in their order, and others anywhere among them."""
    schema.note_each(shape, _UNCHECKED, "wider", "it ties one property to another")
    needed = required(shape)
    keys = list(dict.fromkeys([*(k for n in shape for k in n.get("properties", ())), *needed]))
    declared = [layout.member(key, _value_of(schema, shape, key)) for key in keys]
    others = [[layout.member(*kind)] for kind in _undeclared(schema, shape, keys)]
    other = grammar.choice("undeclared", others)
    least, most = counts(shape, "Properties")
    if others:
        schema.note(shape[0], "additionalProperties", "wider", REPEATS)
        if least > 1:
            schema.note_each(shape, ["minProperties"], "wider", REPEATS)
    elif most is not None and most >= len(keys):
        most = None
    if max(least, most or 0) * (len(keys) + 1) > _MOST_COUNTED:
        schema.note_each(shape, ("minProperties", "maxProperties"), "wider", "it is too large")
        least, most = 0, None

    def rest(index: int, count: int) -> Rule:
        count = min(count, max(least, 1)) if most is None else count
        return grammar.rule("members", (start, index, count), partial(any_next, index, count))

    def declared_rest(index: int, count: int) -> Rule:
        return grammar.rule("declared", (start, index, count), partial(declared_next, index, count))

    def add(member: Rule, index: int, count: int) -> Iterator[Option]:
        if most is None or count < most:
            yield [*(layout.separator if count else ()), member, rest(index, count + 1)]

    def any_next(index: int, count: int) -> Iterator[Option]:
        yield from add(other, index, count)
        yield [declared_rest(index, count)]

    def declared_next(index: int, count: int) -> Iterator[Option]:
        if index < len(keys):
            yield from add(declared[index], index + 1, count)
            if keys[index] not in needed:
                yield [declared_rest(index + 1, count)]
        elif count >= least:
            yield [] if count else layout.empty

    identity = (*declared, other, frozenset(needed), least, most, *layout.separator)
    start = grammar.rule("object", identity, partial(any_next, 0, 0))
    return start


def _value_of(schema: ToolSchema, shape: Shape, key: str) -> Shape:
    nodes: list[Node] = []
    for node in shape:
        if not fits(schema.tool, node.get("propertyNames", True), key):
            return (Node((*node.path, "propertyNames", key), False),)
        own = [node.child("properties", key)] if key in node.get("properties", ()) else []
        patterns = (p for p in node.get("patternProperties", ()) if matches(p, key))
        own += [node.child("patternProperties", pattern) for pattern in patterns]
        nodes += own or [node.child("additionalProperties")]
    return telling(nodes)


def _undeclared(schema: ToolSchema, shape: Shape, keys: list[str]) -> list[tuple[Automaton, Shape]]:
    """Sets of keys, each with the nodes that its values must fit."""
    if any(
        n.get("additionalProperties") is False and not n.get("patternProperties") for n in shape
    ):
        return []
    try:
        kinds: list[tuple[Automaton, Shape]] = [(~one_of(keys), ())]
        for node in shape:
            kinds = _refined(kinds, list(_key_sets(schema, node)))
    except TooLarge:
        schema.note(shape[0], "additionalProperties", "narrower", "the keys cannot be told apart")
        return []
    return [(names, telling(nodes)) for names, nodes in kinds]


def _refined(
    kinds: list[tuple[Automaton, Shape]], parts: list[tuple[Automaton, Shape]]
) -> list[tuple[Automaton, Shape]]:
    if len(kinds) * len(parts) > _MOST_KEY_SETS:
        raise TooLarge
    pairs = ((names & part, nodes + more) for names, nodes in kinds for part, more in parts)
    return [(names, nodes) for names, nodes in pairs if names.accepting]


def _key_sets(schema: ToolSchema, node: Node) -> Iterator[tuple[Automaton, Shape]]:
    kinds: list[tuple[Automaton, Shape]] = [(names, ()) for names in _names(schema, node)]
    for pattern in node.get("patternProperties", ()):
        found = search(pattern)
        if isinstance(found, str):
            raise TooLarge
        if not found.dialects_agree:
            # A key that matches in one dialect only is given the wrong schema in the other.
            schema.note(node, "patternProperties", "wider", strings.DIALECTS)
            schema.note(node, "patternProperties", "narrower", strings.DIALECTS)
        matched = (node.child("patternProperties", pattern),)
        kinds = _refined(kinds, [(found.automaton, matched), (~found.automaton, ())])
    for names, nodes in kinds:
        nodes = nodes or (node.child("additionalProperties"),)
        if all(value.schema is not False for value in nodes):
            yield names, nodes


def _names(schema: ToolSchema, node: Node) -> Iterator[Automaton]:
    if not node.has("propertyNames"):
        yield ANY_TEXT
        return
    for shape in schema.shapes((node.child("propertyNames"),)):
        if (values := schema.constants(shape)) is not None:
            yield one_of([value for value in values if isinstance(value, str)])
        elif "string" in types(shape):
            schema.note_conditions(shape)
            yield strings.texts(schema, shape)
