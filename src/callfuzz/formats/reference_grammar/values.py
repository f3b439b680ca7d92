"""The JSON values that a tool's schema admits."""

from collections.abc import Iterator
from functools import partial

from callfuzz.formats.reference_grammar import json_text, strings
from callfuzz.formats.reference_grammar.automata import ANY_TEXT, Automaton
from callfuzz.formats.reference_grammar.ebnf import Grammar, Option, Rule
from callfuzz.formats.reference_grammar.numbers import numbers
from callfuzz.formats.reference_grammar.objects import REPEATS, Layout, members
from callfuzz.formats.reference_grammar.shapes import (
    Node,
    Shape,
    ToolSchema,
    counts,
    telling,
    types,
)


class Values:
    def __init__(self, grammar: Grammar, schema: ToolSchema) -> None:
        self._grammar = grammar
        self._schema = schema
        self._comma = json_text.separator(grammar, ",")
        self._colon = json_text.separator(grammar, ":")

    def fitting(self, nodes: Shape) -> Rule:
        if all(node.schema is True for node in nodes):
            self._schema.note(nodes[0], "additionalProperties", "wider", REPEATS)
            return self._anything()
        return self._grammar.rule("value", (self._schema, nodes), partial(self._options, nodes))

    def _options(self, nodes: Shape) -> Iterator[Option]:
        for shape in self._schema.shapes(nodes):
            if (listed := self._schema.constants(shape)) is not None:
                yield from (json_text.constant(self._grammar, value) for value in listed)
                continue
            if "string" in types(shape):
                yield from strings.json_string(self._grammar, self._schema, shape)
            yield from self.other_than_strings(shape)

    def other_than_strings(self, shape: Shape) -> Iterator[Option]:
        """For a shape that does not list its values."""
        self._schema.note_conditions(shape)
        allowed = types(shape)
        if "integer" in allowed:
            automaton = numbers(self._schema, shape, whole="number" not in allowed)
            yield [self._grammar.automaton("number", automaton)]
        if "boolean" in allowed:
            yield from (["true"], ["false"])
        if "null" in allowed:
            yield ["null"]
        if "array" in allowed:
            yield from self._arrays(shape)
        if "object" in allowed:
            layout = Layout(self._member, [self._comma], [])
            yield ["{", members(self._grammar, self._schema, shape, layout), "}"]

    def _member(self, key: str | Automaton, nodes: Shape) -> Rule:
        if isinstance(key, str):
            name = json_text.constant(self._grammar, key)
        else:
            name = json_text.string(self._grammar, key)
        return self._grammar.choice("member", [[*name, self._colon, self.fitting(nodes)]])

    def _arrays(self, shape: Shape) -> Iterator[Option]:
        least, most = counts(shape, "Items")
        if most is not None and least > most:
            return
        unchecked = ("contains", "minContains", "maxContains", "unevaluatedItems")
        self._schema.note_each(shape, unchecked, "wider", "it ties one item to another")
        for node in shape:
            if node.get("uniqueItems") and (most is None or most > 1):
                self._schema.note(node, "uniqueItems", "wider", "a grammar cannot compare items")
        layouts = [_item_nodes(node) for node in shape]

        def item(index: int) -> Rule:
            nodes = [first[index] if index < len(first) else rest for first, rest in layouts]
            return self.fitting(telling(nodes))

        # The first item has no comma, so it is spelled out even where no tuple demands it.
        spelled = max(1, *(len(first) for first, _ in layouts))
        tail: Option = []
        if most is None or most > spelled:
            more = self._grammar.choice("item", [[self._comma, item(spelled)]])
            tail = [more.times(max(0, least - spelled), None if most is None else most - spelled)]
        for index in reversed(range(spelled if most is None else min(spelled, most))):
            longer = [*([self._comma] if index else []), item(index), *tail]
            tail = [self._grammar.choice("items", [longer, []] if index >= least else [longer])]
        yield ["[", *tail, "]"]

    def _anything(self) -> Rule:
        def listed(item: Option) -> Rule:
            more = self._grammar.choice("item", [[self._comma, *item]])
            return self._grammar.choice("items", [[*item, more.times(0, None)], []])

        def options() -> Iterator[Option]:
            string = json_text.string(self._grammar, ANY_TEXT)
            number = self._grammar.automaton("number", numbers(self._schema, (), whole=False))
            yield from (string, [number], ["true"], ["false"], ["null"])
            yield ["[", listed([self._anything()]), "]"]
            yield ["{", listed([*string, self._colon, self._anything()]), "}"]

        return self._grammar.rule("any", (), options)


def _item_nodes(node: Node) -> tuple[list[Node], Node]:
    """The nodes for the first items and for the rest, in the spelling of any draft."""
    if isinstance(node.get("items"), list):
        return node.children("items"), node.child("additionalItems")
    return node.children("prefixItems"), node.child("items")
