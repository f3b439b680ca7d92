"""Near misses: a valid turn with one rule broken. The oracle, not this module, says which."""

import re
from dataclasses import replace
from itertools import count

from callfuzz import exact_json, schemas
from callfuzz.case import Case
from callfuzz.exact_json import Json, Number
from callfuzz.formats.family import Spelling
from callfuzz.strategies.choices import between, chance, pick
from callfuzz.strategies.swarm import Swarm
from callfuzz.strategies.turns import draw_call
from callfuzz.turn import Invocation, Turn

# Longer than any indentation, so that a grammar that takes it sets no limit.
LONG_WHITESPACE = 300
_OTHER_TYPES: tuple[Json, ...] = ("x", 1, Number("1.5"), True, None, [], [1], {}, {"k": 1})
_PLAIN = {"type", "properties", "items", "required", "additionalProperties", "$defs"}
_TYPE_FLAG = re.compile(r'(?<= string=")(true|false)|(?<= type=")(string|number)')
_FLIPPED = {"true": "false", "false": "true", "string": "number", "number": "string"}


def draw_near_miss(swarm: Swarm, request: Case, turn: Turn) -> Case:
    return replace(request, chunks=(_with_a_rule_broken(swarm, request, turn),))


def _with_a_rule_broken(swarm: Swarm, request: Case, turn: Turn) -> str:
    def write(changed: Turn) -> str:
        spelling = Spelling(as_grammar=True)
        return swarm.family.write(changed, spelling, in_reasoning=request.starts_in_reasoning)

    rule = pick(swarm.draw, ("value",) * 10 + ("count", "count", "name", "flag", "gap", "gap"))
    if rule == "flag":
        return _flip_a_flag(swarm, write(turn))
    if rule == "gap":
        return _widen_a_gap(swarm, write(turn))
    if rule == "count" or not turn.calls:
        extra = draw_call(swarm, replace(request, tool_choice="auto"))
        more = (*turn.calls, extra) if extra else ()
        return write(replace(turn, calls=pick(swarm.draw, (more, more, more[-1:], ()))))
    index = between(swarm.draw, 0, len(turn.calls) - 1)
    call = turn.calls[index]
    if rule == "name":
        call = replace(call, name=pick(swarm.draw, (call.name + "x", call.name[:-1], "other")))
    else:
        call = _break_a_value(swarm, request, call)
    return write(replace(turn, calls=(*turn.calls[:index], call, *turn.calls[index + 1 :])))


def _break_a_value(swarm: Swarm, request: Case, call: Invocation) -> Invocation:
    """Mostly a value that more than its type constrains, since those rules are the hard ones."""
    draw, tool = swarm.draw, request.tool(call.name)
    root = tool.parameters if tool else None
    nodes = list(schemas.described(call.arguments, [root], root))
    constrained = [
        n for n, (_, options) in enumerate(nodes) if any(o.keys() - _PLAIN for o in options)
    ]
    chosen = pick(draw, constrained if constrained and chance(draw, 75) else range(len(nodes)))
    value, options = nodes[chosen]
    limits = [
        int(limit)
        for schema in options
        for keyword, limit in schema.items()
        if re.search("[mM](in|ax)", keyword) and exact_json.is_number(limit)
    ]
    edge = pick(draw, limits or [1]) + pick(draw, (1, -1, 0))
    if chosen and chance(draw, 25):
        spoiled = pick(draw, _OTHER_TYPES)
    else:
        spoiled = pick(draw, _spoiled(value, edge, swarm.family.raw_closer or "!"))
    positions = count()

    def rebuilt(node: Json) -> Json:
        """Visits the nodes in the order in which they were listed."""
        if next(positions) == chosen:
            return spoiled
        if isinstance(node, dict):
            return {key: rebuilt(child) for key, child in node.items()}
        return [rebuilt(child) for child in node] if isinstance(node, list) else node

    return replace(call, arguments=rebuilt(call.arguments))


def _spoiled(value: Json, edge: int, closer: str) -> list[Json]:
    """The value spoiled within its type. `edge` lies at or next to a limit of the schema."""
    size = min(max(edge, 0), 300)
    if isinstance(value, str):
        resized = ((value or "a") * size)[:size]
        closed = value[:1] + closer + "y"
        return [resized, resized, "", " " + value, value + "Z", closed, closed]
    if isinstance(value, list):
        return [(value * size)[: min(size, 8)], value + value[:1], []]
    if isinstance(value, dict):
        less_one = [{k: v for k, v in value.items() if k != key} for key in value]
        return [value | {"unexpected": "x"}, *less_one]
    return [edge, Number(f"{edge}.25"), 0] if exact_json.is_number(value) else ["x"]


def _flip_a_flag(swarm: Swarm, text: str) -> str:
    if not (flags := list(_TYPE_FLAG.finditer(text))):
        return text
    flag = pick(swarm.draw, flags)
    return text[: flag.start()] + _FLIPPED[flag[0]] + text[flag.end() :]


def _widen_a_gap(swarm: Swarm, text: str) -> str:
    gaps = [0, *(gap.end() for gap in re.finditer(r"[>,:\[{\n]", text))]
    at = pick(swarm.draw, gaps)
    return text[:at] + pick(swarm.draw, " \n\t") * LONG_WHITESPACE + text[at:]
