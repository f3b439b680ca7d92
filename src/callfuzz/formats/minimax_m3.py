"""MiniMax M3: values nest as elements, and a special token stands before every tag.

Source: the MiniMax-M3 chat template.
"""

from collections.abc import Sequence

from callfuzz.exact_json import Json, nodes
from callfuzz.formats.family import Family, Reasoning, Spelling
from callfuzz.turn import Invocation

TOKEN = "]<]minimax[>["
ITEM = "item"
MARKERS = {
    "block-opener": f"{TOKEN}<tool_call>",
    "block-closer": f"{TOKEN}</tool_call>",
    "invoke-opener": f"{TOKEN}<invoke name=",
    "invoke-closer": f"{TOKEN}</invoke>",
    "parameter-opener": f"{TOKEN}<",
    "parameter-closer": f"{TOKEN}</",
}


def _element(name: str, value: Json, spelling: Spelling) -> str:
    return f"{TOKEN}<{name}>{_inside(value, spelling)}{TOKEN}</{name}>"


def _inside(value: Json, spelling: Spelling) -> str:
    if isinstance(value, dict):
        # The template leaves out a null member, and leaves a null item empty.
        kept = {k: v for k, v in value.items() if v is not None or spelling.as_grammar}
        return "".join(_element(key, member, spelling) for key, member in kept.items())
    if isinstance(value, list):
        return "".join(_element(ITEM, item, spelling) for item in value)
    return "" if value is None and not spelling.as_grammar else spelling.raw_or_json(value)


def _write_calls(calls: Sequence[Invocation], spelling: Spelling) -> str:
    opener, closer = MARKERS["invoke-opener"], MARKERS["invoke-closer"]
    invokes = (f'{opener}"{c.name}">{_inside(c.arguments, spelling)}{closer}' for c in calls)
    return "\n".join([MARKERS["block-opener"], *invokes, MARKERS["block-closer"]])


def _fits(node: Json) -> bool:
    if isinstance(node, dict):
        return all(">" not in k and not k.startswith("/") and node[k] is not None for k in node)
    return not isinstance(node, str) or TOKEN not in node


MINIMAX_M3 = Family(
    name="minimax_m3",
    source="the MiniMax-M3 chat template",
    verified=True,
    markers=MARKERS,
    special_tokens=(TOKEN, "<tool_call>", "</tool_call>", "<mm:think>", "</mm:think>"),
    write_calls=_write_calls,
    can_write=lambda call: '"' not in call.name and all(map(_fits, nodes(call.arguments))),
    reasoning=Reasoning("<mm:think>", "</mm:think>", opened_by="either", bare_when_empty=True),
    raw_closer=TOKEN,
    untyped=True,
)
