"""Traits of a case's values, calls, prose, settings and chunks."""

from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from functools import partial

from callfuzz import exact_json, schemas
from callfuzz.case import Case, Named, Tool
from callfuzz.exact_json import Json, JsonObject
from callfuzz.formats.family import NATIVE, split
from callfuzz.triage.rewriting import (
    cuts_of,
    splits_a_token,
    with_arguments,
    with_schemas,
    with_strings,
    with_text,
    with_turn,
)
from callfuzz.triage.traits.trait import Trait, View

# An exponent near the limit of a float.
_HUGE = 300
_LONG_STRING, _FEW_ITEMS, _FEW = 250, 7, 4


def _value(name: str, test: Callable[[Json], bool], instead: Json, covers: bool = False) -> Trait:
    def change(arguments: JsonObject) -> JsonObject:
        def swap(value: Json) -> Json:
            return instead if test(value) else value

        return {key: exact_json.transform(value, swap) for key, value in arguments.items()}

    return Trait(
        name,
        lambda view: any(map(test, view.values)),
        lambda view: with_arguments(view.case, change),
        covers=covers,
    )


def _turn(name: str, present: Callable[[View], object], **instead: Json) -> Trait:
    return Trait(name, present, lambda view: with_turn(view.case, replace(view.turn, **instead)))


def _setting(name: str, present: Callable[[Case], object], **instead: Json) -> Trait:
    return Trait(name, lambda v: present(v.case), lambda view: replace(view.case, **instead))


def _is_decimal(value: Json) -> bool:
    return isinstance(value, Decimal)


def _is_whole_decimal(value: Json) -> bool:
    return _is_decimal(value) and abs(value.adjusted()) <= _HUGE and value == value.to_integral()


def _has_undeclared_key(view: View) -> bool:
    return any(
        not value.keys() <= {key for schema in options for key in schema.get("properties", ())}
        for value, options in view.objects
    )


def _has_keys_out_of_order(view: View) -> bool:
    """Whether a key comes before one that is declared earlier. Undeclared keys belong last."""
    for value, options in view.objects:
        orders = [list(schema["properties"]) for schema in options if "properties" in schema]
        ranks = ([o.index(key) if key in o else len(o) for key in value] for o in orders)
        if orders and all(rank != sorted(rank) for rank in ranks):
            return True
    return False


def _breaks_schema(view: View) -> bool:
    verdict = view.verdict
    return verdict.is_whole and any(error.keyword != "tool" for _, error in verdict.errors)


def _repeats_its_key(key: str, value: Json) -> bool:
    return any(isinstance(node, dict) and key in node for node in exact_json.nodes(value))


def _has_key_inside_itself(view: View) -> bool:
    objects = (value for value, _ in view.objects)
    return any(_repeats_its_key(*member) for value in objects for member in value.items())


def _rename_outer_keys(view: View) -> Case | None:
    def rename(value: Json) -> Json:
        if not isinstance(value, dict):
            return value
        depth = exact_json.depth(value)
        return {f"{k}{depth}" if _repeats_its_key(k, v) else k: v for k, v in value.items()}

    return with_arguments(view.case, lambda arguments: exact_json.transform(arguments, rename))


def _keep_first_keys(view: View) -> Case | None:
    def first(value: Json) -> Json:
        return dict(list(value.items())[:1]) if isinstance(value, dict) else value

    return with_arguments(view.case, lambda arguments: exact_json.transform(arguments, first))


def _declare_as_sent(view: View) -> Case:
    def as_sent(tool: Tool) -> JsonObject:
        return schemas.infer({}, *(c.arguments for c in view.turn.calls if c.name == tool.name))

    return with_schemas(view.case, as_sent)


def _offer_called_tools(view: View) -> Case:
    unknown = {c.name: c.arguments for c in view.turn.calls if not view.case.tool(c.name)}
    added = (Tool(name, schemas.infer(arguments)) for name, arguments in unknown.items())
    return replace(view.case, tools=(*view.case.tools, *added))


def _give_arguments(view: View) -> Case | None:
    calls = tuple(replace(c, arguments=c.arguments or {"a": "x"}) for c in view.turn.calls)
    sent = {call.name: call.arguments for call in calls}
    emptied = {call.name for call in view.turn.calls if not call.arguments}
    tools = tuple(
        replace(tool, parameters=schemas.infer(sent[tool.name])) if tool.name in emptied else tool
        for tool in view.case.tools
    )
    return with_turn(view.case, replace(view.turn, calls=calls), tools=tools)


def _without_reasoning(view: View) -> Case | None:
    case, reasoning = view.case, view.family.reasoning
    if view.verdict.is_whole and view.verdict.spelling:
        return with_turn(case, replace(view.turn, reasoning=None), starts_in_reasoning=False)
    if reasoning is None or reasoning.closer not in case.text:
        return None
    rest = case.text.partition(reasoning.closer)[2].removeprefix(reasoning.gap)
    return replace(with_text(case, rest), starts_in_reasoning=False)


def _has_reasoning(view: View) -> bool:
    always = view.family.reasoning is not None and view.family.reasoning.always
    return not always and view.verdict.turn.reasoning is not None


def _with_whole_tokens(view: View) -> Case:
    legal = set(view.family.legal_cuts(view.case.text))
    cuts = [cut for cut in cuts_of(view.case) if cut in legal]
    return replace(view.case, chunks=split(view.case.text, cuts))


def _first_items(value: Json) -> Json:
    return value[:_FEW_ITEMS] if isinstance(value, list) else value


def _only_called_tools(view: View) -> Case:
    case, choice = view.case, view.case.tool_choice
    needed = case.text + (choice.name if isinstance(choice, Named) else "")
    called = tuple(tool for tool in case.tools if tool.name in needed)
    return replace(case, tools=called or case.tools[:1])


def _as_native(view: View) -> Case | None:
    return with_turn(view.case, view.turn, NATIVE)


LEADING_TRAITS = (
    Trait("split-token", lambda view: splits_a_token(view.case), _with_whole_tokens),
    Trait(
        "unknown-tool",
        lambda view: not all(view.case.tool(call.name) for call in view.turn.calls),
        _offer_called_tools,
    ),
    Trait(
        "unusual-framing",
        lambda view: view.verdict.is_whole and view.verdict.spelling is None,
        _as_native,
        covers=True,
    ),
    Trait("prose-between-calls", lambda v: "".join(v.verdict.prose[1:-1]).strip(), _as_native),
)

# Each goes first in shrinking, which it slows down the most.
SIZE_TRAITS = (
    Trait(
        "long-string",
        lambda view: any(len(text) > _LONG_STRING for text in view.strings),
        lambda view: with_strings(
            view.case, lambda s: s[:24] + s[-24:] if len(s) > _LONG_STRING else s
        ),
    ),
    Trait(
        "long-array",
        lambda view: any(isinstance(v, list) and len(v) > _FEW_ITEMS for v in view.values),
        lambda view: with_arguments(view.case, partial(exact_json.transform, change=_first_items)),
    ),
    Trait(
        "many-calls",
        lambda view: len(view.turn.calls) > _FEW,
        lambda view: with_turn(view.case, replace(view.turn, calls=view.turn.calls[:_FEW])),
    ),
    Trait("many-tools", lambda view: len(view.case.tools) > _FEW, _only_called_tools),
)

STRUCTURE_TRAITS = (
    _value("huge-exponent", lambda v: _is_decimal(v) and abs(v.adjusted()) > _HUGE, 1, covers=True),
    _value("big-integer", lambda v: isinstance(v, int) and abs(v) >= 2**53, 1, covers=True),
    _value("whole-decimal", _is_whole_decimal, 1, covers=True),
    _value("exponent", lambda v: _is_decimal(v) and "e" in repr(v).lower(), 1, covers=True),
    _value("long-decimal", lambda v: _is_decimal(v) and len(repr(v)) > 7, 1, covers=True),
    _value("fraction", _is_decimal, 1, covers=True),
    _value("negative", lambda v: exact_json.is_number(v) and Decimal(v).is_signed(), 1),
    _value("null", lambda v: v is None, "x"),
    _value("boolean", lambda v: isinstance(v, bool), "x"),
    _value("empty-container", lambda v: v in ([], {}), "x", covers=True),
    Trait("no-arguments", lambda v: any(not c.arguments for c in v.turn.calls), _give_arguments),
    Trait("key-inside-itself", _has_key_inside_itself, _rename_outer_keys),
    Trait("key-order", _has_keys_out_of_order, _declare_as_sent),
    Trait("undeclared-key", _has_undeclared_key, _declare_as_sent),
    Trait("breaks-schema", _breaks_schema, _declare_as_sent),
)

TRAILING_TRAITS = (
    _value("nested", lambda v: isinstance(v, dict | list) and bool(v), "x"),
    Trait("several-keys", lambda v: any(len(o) > 1 for o, _ in v.objects), _keep_first_keys),
    Trait(
        "several-calls",
        lambda view: len(view.turn.calls) > 1,
        lambda view: with_turn(view.case, replace(view.turn, calls=view.turn.calls[:1])),
    ),
    Trait("no-calls", lambda view: view.verdict.is_whole and not view.turn.calls, lambda _: None),
    _turn("epilogue", lambda view: view.turn.epilogue, epilogue=""),
    _turn("content", lambda view: view.turn.content and view.turn.calls, content=""),
    Trait("reasoning", _has_reasoning, _without_reasoning),
    Trait(
        "respelled",
        lambda view: view.verdict.is_whole and view.verdict.spelling != NATIVE,
        _as_native,
    ),
    Trait(
        "named-choice",
        lambda view: isinstance(view.case.tool_choice, Named),
        lambda view: replace(view.case, tool_choice="required"),
    ),
    _setting("forced-call", lambda case: case.forces_call, tool_choice="auto"),
    _setting("choice-none", lambda case: case.tool_choice == "none", tool_choice="auto"),
    _setting("parallel-off", lambda case: not case.parallel_tool_calls, parallel_tool_calls=True),
    Trait(
        "non-strict",
        lambda view: not all(tool.strict for tool in view.case.tools),
        lambda v: replace(v.case, tools=tuple(replace(t, strict=True) for t in v.case.tools)),
    ),
    _setting("tokenized", lambda case: case.tokenization != "canonical", tokenization="canonical"),
    Trait("chunked", lambda view: len(view.case.chunks) > 1, lambda view: view.case.whole),
)
