"""Changing a case's turn or text while the rest of it stays as it was."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import accumulate, pairwise

from callfuzz import exact_json, schemas
from callfuzz.case import SURROGATE, Case, Named, Tool
from callfuzz.exact_json import Json, JsonObject
from callfuzz.formats import family_named
from callfuzz.formats.family import NATIVE, Family, Spelling, split
from callfuzz.oracles import read
from callfuzz.turn import Invocation, Turn
from callfuzz.validation import schema_errors
from callfuzz.visible import shared_ends

_TO_A_PROPERTY = re.compile(r"#/properties/([^/]+)")
# Aligning two texts takes quadratic time.
_LONGEST_ALIGNED = 1000


def cuts_of(case: Case) -> list[int]:
    return list(accumulate(map(len, case.chunks[:-1])))


def splits_a_token(case: Case) -> bool:
    if len(case.chunks) < 2:
        return False
    inner = set(cuts_of(case)) - {0, len(case.text)}
    return not inner <= set(family_named(case.family).legal_cuts(case.text))


def breaks_a_reference(old: Case, new: Case) -> bool:
    """No engine is to blame for a `$ref` that our own change has left dangling."""
    return new.tools != old.tools and _dangling(new) > _dangling(old)


def _dangling(case: Case) -> int:
    roots = (tool.parameters for tool in case.tools if '"$ref"' in tool.key)
    return sum(len(schemas.dangling(root, root)) for root in roots)


def with_text(case: Case, text: str) -> Case:
    """Each cut stays beside the text that it was beside, as far as that text is still there."""
    old, cuts = case.text, cuts_of(case)
    if cuts and len(text) != len(old):
        head, tail = shared_ends(old, text)
        shift = len(text) - len(old)
        cuts = [cut + shift if cut > head and cut >= len(old) - tail else cut for cut in cuts]
    if cuts:
        legal = family_named(case.family).legal_cuts(text)
        allowed = range(1, len(text)) if splits_a_token(case) else set(legal)
        cuts = [cut for cut in cuts if cut in allowed]
    return replace(case, chunks=split(text, cuts))


def cut_alike(case: Case, family: Family, text: str) -> Case:
    """The case with a text that may differ throughout. Each cut moves to the nearest legal one."""
    cuts = cuts_of(case) if len(text) <= _LONGEST_ALIGNED else []
    legal = family.legal_cuts(text) if cuts else []
    steps = SequenceMatcher(None, case.text, text, autojunk=False).get_opcodes() if legal else []
    moved = {
        min(legal, key=lambda other: abs(other - max(new_start, new_end - (end - cut))))
        for _, start, end, new_start, new_end in steps
        for cut in cuts
        if start < cut <= end
    }
    return replace(case, family=family.name, chunks=split(text, sorted(moved)))


def with_turn(
    case: Case, turn: Turn, spelling: Spelling | None = None, **changes: Json
) -> Case | None:
    """The case with the turn written anew. If it was valid for its schemas, it stays so."""
    family, verdict = family_named(case.family), read(case)
    if not verdict.is_whole or not all(map(family.can_write, turn.calls)):
        return None
    if any(SURROGATE.search(exact_json.dumps(call.arguments)) for call in turn.calls):
        return None  # A grammar may admit its escape, but it cannot be written as text.
    before, case = case, replace(case, **changes)
    if isinstance(case.tool_choice, Named) and not case.tool(case.tool_choice.name):
        return None
    if not verdict.errors:
        case = replace(case, tools=tuple(_refit(tool, turn) for tool in case.tools))
    if breaks_a_reference(before, case):
        return None
    spelling = spelling or verdict.spelling or Spelling(as_grammar=True)
    return with_text(case, family.write(turn, spelling, in_reasoning=case.starts_in_reasoning))


def in_usual_framing(case: Case) -> Iterator[Case | None]:
    """The turn as the template writes it. Prose between calls then has its turn at either end."""
    turn, prose = read(case).turn, read(case).prose
    yield with_turn(case, turn, NATIVE)
    for before, after in pairwise(prose) if "".join(prose[1:-1]).strip() else ():
        yield with_turn(case, replace(turn, content=before, epilogue=after), NATIVE)


def with_arguments(case: Case, change: Callable[[JsonObject], JsonObject]) -> Case | None:
    turn = read(case).turn
    calls = tuple(replace(call, arguments=change(call.arguments)) for call in turn.calls)
    return with_turn(case, replace(turn, calls=calls))


def with_schemas(case: Case, change: Callable[[Tool], Json]) -> Case:
    tools = (replace(t, parameters=change(t)) if t.parameters else t for t in case.tools)
    changed = replace(case, tools=tuple(tools))
    return case if any(SURROGATE.search(tool.key) for tool in changed.tools) else changed


def with_strings(
    case: Case, values: Callable[[str], str] = str, keys: Callable[[str], str] = str
) -> Case | None:
    """Changes every string and key of the arguments, and their mentions in the schemas."""
    turn = read(case).turn
    calls = tuple(replace(c, arguments=_in_data(c.arguments, values, keys)) for c in turn.calls)
    tools = with_declared_strings(case, values, keys).tools
    return with_turn(case, replace(turn, calls=calls), tools=tools)


def with_declared_strings(
    case: Case, values: Callable[[str], str] = str, keys: Callable[[str], str] = str
) -> Case:
    def in_schema(schema: JsonObject) -> JsonObject:
        listed = (k for k in ("enum", "const") if k in schema)
        changed: JsonObject = {k: _in_data(schema[k], values, keys) for k in listed}
        if isinstance(schema.get("properties"), dict):
            changed["properties"] = {keys(k): v for k, v in schema["properties"].items()}
        if isinstance(schema.get("required"), list):
            changed["required"] = list(dict.fromkeys(map(keys, schema["required"])))
        if found := _TO_A_PROPERTY.fullmatch(str(schema.get("$ref"))):
            changed["$ref"] = f"#/properties/{keys(found[1])}"
        return schema | changed

    return with_schemas(case, lambda tool: schemas.rewrite(tool.parameters, in_schema))


def _in_data(data: Json, values: Callable[[str], str], keys: Callable[[str], str]) -> Json:
    return exact_json.transform(data, lambda v: values(v) if isinstance(v, str) else v, keys)


def with_tool_names(case: Case, rename: Callable[[str], str]) -> Case | None:
    turn, choice = read(case).turn, case.tool_choice
    tools = tuple(replace(tool, name=rename(tool.name)) for tool in case.tools)
    if len({tool.name for tool in tools}) < len(tools):
        return None
    calls = tuple(replace(call, name=rename(call.name)) for call in turn.calls)
    choice = Named(rename(choice.name)) if isinstance(choice, Named) else choice
    return with_turn(case, replace(turn, calls=calls), tools=tools, tool_choice=choice)


def sent_to(tool: Tool, calls: tuple[Invocation, ...]) -> JsonObject:
    """Every argument that the calls pass to the tool."""
    return {k: v for call in calls if call.name == tool.name for k, v in call.arguments.items()}


def typed_as_sent(tool: Tool, sent: JsonObject, retyped: Callable[[Json], bool]) -> JsonObject:
    """The tool's schema, where each property that `retyped` picks has its value's plain type."""
    schema = tool.parameters or {}
    properties = {
        key: schemas.infer(sent.get(key, "")) if retyped(member) else member
        for key, member in schema.get("properties", {}).items()
    }
    return schema | {"properties": properties}


def _refit(tool: Tool, turn: Turn) -> Tool:
    """Loosens the schema where the new arguments break it: by argument, or else as a whole."""

    def errors(candidate: Tool) -> list[tuple[str | int, ...]]:
        calls = (call for call in turn.calls if call.name == tool.name)
        return [error.path for call in calls for error in schema_errors(candidate, call.arguments)]

    if not (paths := errors(tool)):
        return tool
    sent, schema = sent_to(tool, turn.calls), dict(tool.parameters or {})
    inferred = {path[0]: schemas.infer(sent[str(path[0])]) for path in paths if path}
    schema["properties"] = schema.get("properties", {}) | inferred
    if () in paths:
        schema.pop("required", None)
    patched = replace(tool, parameters=schema)
    return replace(tool, parameters=schemas.infer(sent)) if errors(patched) else patched
