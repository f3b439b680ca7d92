"""Strings: raw in a parameter, and quoted inside JSON."""

from contextlib import suppress

from callfuzz.formats.dsml import TOKEN, V41
from callfuzz.formats.reference_grammar import characters, json_text
from callfuzz.formats.reference_grammar.automata import (
    ANY_TEXT,
    Automaton,
    TooLarge,
    avoiding,
    with_length,
)
from callfuzz.formats.reference_grammar.ebnf import Grammar, OneOf, Option
from callfuzz.formats.reference_grammar.patterns import search
from callfuzz.formats.reference_grammar.shapes import Shape, ToolSchema, counts

CLOSER = V41.markers["parameter-closer"]
DIALECTS = "it must match in both ECMAScript's dialect and Python's"
_BAR = TOKEN[0]
_NO_BAR = f"the string cannot hold {_BAR}, because tracking the closer too takes too many rules"
_MOST_TRACKED = 65


def raw_string(grammar: Grammar, schema: ToolSchema, shape: Shape) -> list[Option]:
    """The closer overlaps itself nowhere, so a value may end in any proper prefix of it."""
    least, most = counts(shape, "Length")
    if most is not None and least > most:
        return []
    matching = _matching(schema, shape)
    if matching == ANY_TEXT and least >= _trackable(schema):
        schema.note_each(shape, ["minLength"], "narrower", _NO_BAR)
        other = grammar.choice("raw", [[OneOf(characters.other_than(characters.of(_BAR)))]])
        return [[other.times(least, most)]]
    content = _bounded(schema, shape, matching, least, None)
    # XGrammar's own limit costs no rules, but gives way where the string cannot end.
    limit = most if most is not None and content.can_end_at(most) else None
    if limit != most:
        content = _bounded(schema, shape, content, 0, most)
    text = grammar.automaton("raw", _without_closer(schema, shape, content))
    return [[text if limit is None else grammar.at_most(limit, text)]]


def _trackable(schema: ToolSchema) -> int:
    """The most states for a string that tracks the closer, which multiplies them by its length."""
    return min(_MOST_TRACKED, schema.state_limit.room // len(CLOSER))


def _without_closer(schema: ToolSchema, shape: Shape, content: Automaton) -> Automaton:
    plain = content.without(_BAR)
    if plain == content:
        return content
    with suppress(TooLarge):
        if len(content.rows) <= _trackable(schema):
            return schema.state_limit.take(content & avoiding(CLOSER))
    schema.note_each(shape, ("pattern", "minLength", "maxLength"), "narrower", _NO_BAR)
    return plain


def json_string(grammar: Grammar, schema: ToolSchema, shape: Shape) -> list[Option]:
    least, most = counts(shape, "Length")
    if most is not None and least > most:
        return []
    matching = _matching(schema, shape)
    if matching == ANY_TEXT:
        return [['"', json_text.character(grammar, characters.EVERYTHING).times(least, most), '"']]
    return [json_text.string(grammar, _bounded(schema, shape, matching, least, most))]


def texts(schema: ToolSchema, shape: Shape) -> Automaton:
    return _bounded(schema, shape, _matching(schema, shape), *counts(shape, "Length"))


def _matching(schema: ToolSchema, shape: Shape) -> Automaton:
    schema.note_each(shape, ["format"], "wider", "a format is taken as an annotation")
    result = ANY_TEXT
    for node in shape:
        if not node.has("pattern"):
            continue
        found = search(node.get("pattern"))
        if isinstance(found, str):
            schema.note(node, "pattern", "wider", found)
            continue
        try:
            result = schema.state_limit.take(result & found.automaton)
        except TooLarge:
            schema.note(node, "pattern", "wider", "it takes too many rules")
        if not found.dialects_agree:
            schema.note(node, "pattern", "narrower", DIALECTS)
    return result


def _bounded(
    schema: ToolSchema, shape: Shape, content: Automaton, least: int, most: int | None
) -> Automaton:
    for keyword, bounds in (("minLength", (least, None)), ("maxLength", (0, most))):
        try:
            if bounds != (0, None):
                content = schema.state_limit.take(with_length(content, *bounds))
        except TooLarge:
            schema.note_each(shape, [keyword], "wider", "counting it here takes too many rules")
    return content
