"""A V4.1 message: reasoning, content, and one block of calls."""

from collections.abc import Iterator
from functools import partial

from callfuzz.case import Case, Named
from callfuzz.exact_json import Json, JsonObject
from callfuzz.formats.dsml import V41
from callfuzz.formats.reference_grammar import json_text
from callfuzz.formats.reference_grammar.automata import Automaton, StateLimit, avoiding
from callfuzz.formats.reference_grammar.ebnf import Grammar, Option, Rule, Symbol
from callfuzz.formats.reference_grammar.objects import Layout, members
from callfuzz.formats.reference_grammar.shapes import Shape, ToolSchema, types
from callfuzz.formats.reference_grammar.strings import CLOSER, raw_string
from callfuzz.formats.reference_grammar.unenforced import Unenforced
from callfuzz.formats.reference_grammar.values import Values
from callfuzz.validation import check_schema

_MARKERS = V41.all_markers
_RAW, _JSON = 'true">', 'false">'


def message(request: Case, grammar: Grammar, unenforced: list[Unenforced]) -> Option:
    # Every marker holds a special token, so text without them holds no marker.
    prose = grammar.automaton("prose", avoiding(*V41.special_tokens))
    reasoning: Option = [prose, _MARKERS["reasoning-closer"]] if request.starts_in_reasoning else []
    choice = request.tool_choice
    if choice == "none":
        return [*reasoning, prose]
    tools = [t for t in request.tools if not isinstance(choice, Named) or t.name == choice.name]
    state_limit = StateLimit()
    invokes = (_Invoke(grammar, ToolSchema(tool, unenforced, state_limit)) for tool in tools)
    call = grammar.choice("call", (invoke.call() for invoke in invokes))
    several = request.parallel_tool_calls and not isinstance(choice, Named)
    calls = call.times(1, None if several else 1)
    block: Option = [_MARKERS["block-opener"] + "\n", calls, _MARKERS["block-closer"]]
    if request.forces_call:
        return [*reasoning, V41.separator, *block]
    return [*reasoning, prose, grammar.choice("block", [[*block, prose]]).times(0, 1)]


class _Invoke:
    """A call of one tool."""

    def __init__(self, grammar: Grammar, schema: ToolSchema) -> None:
        if schema.tool.strict:
            check_schema(schema.tool)
        self._grammar = grammar
        self._schema = schema
        self._values = Values(grammar, self._schema)
        # The encoder writes a blank line in a call without arguments.
        self._blank: Option = [grammar.choice("blank", [["\n"], []])]

    def call(self) -> Option:
        name = self._schema.tool.name
        bodies = [] if '"' in name else self._bodies()
        opener = f'{_MARKERS["invoke-opener"]}"{name}">\n'
        return [opener, self._grammar.choice("body", bodies), _MARKERS["invoke-closer"] + "\n"]

    def _bodies(self) -> Iterator[Option]:
        schema = self._schema
        if schema.tool.strict and schema.tool.parameters is None:
            reason = "a tool without parameters takes no arguments"
            schema.note(schema.root, "additionalProperties", "narrower", reason)
            yield self._blank
            return
        layout = Layout(self._member, [], self._blank)
        for shape in schema.shapes((schema.root,)):
            if (listed := schema.constants(shape)) is not None:
                yield from (self._fixed(value) for value in listed if isinstance(value, dict))
            elif "object" in types(shape):
                schema.note_conditions(shape)
                yield [members(self._grammar, schema, shape, layout)]

    def _fixed(self, arguments: JsonObject) -> Option:
        values = {k: self._grammar.choice("fixed", self._constant(v)) for k, v in arguments.items()}
        return [self._parameter(key, value) for key, value in values.items()] or self._blank

    def _member(self, key: str | Automaton, nodes: Shape) -> Rule:
        value = self._grammar.rule("argument", (self._schema, nodes), partial(self._flagged, nodes))
        return self._parameter(key, value)

    def _parameter(self, key: str | Automaton, value: Rule) -> Rule:
        """An attribute has no escapes, so a key with a quote cannot be written."""
        if isinstance(key, str):
            name: Symbol = self._grammar.choice("unwritable", []) if '"' in key else key
        else:
            name = self._grammar.automaton("key", key.without('"'))
        opener = _MARKERS["parameter-opener"] + '"'
        return self._grammar.choice(
            "parameter", [[opener, name, '" string="', value, CLOSER + "\n"]]
        )

    def _flagged(self, nodes: Shape) -> Iterator[Option]:
        """The `string` flag with the value, so that the two always agree."""
        for shape in self._schema.shapes(nodes):
            if (listed := self._schema.constants(shape)) is not None:
                yield from (option for value in listed for option in self._constant(value))
                continue
            if "string" in types(shape):
                yield from ([_RAW, *raw] for raw in raw_string(self._grammar, self._schema, shape))
            yield [_JSON, self._grammar.choice("json", self._values.other_than_strings(shape))]

    def _constant(self, value: Json) -> Iterator[Option]:
        if not isinstance(value, str):
            yield [_JSON, *json_text.constant(self._grammar, value)]
        elif CLOSER not in value:
            yield [_RAW + value]
