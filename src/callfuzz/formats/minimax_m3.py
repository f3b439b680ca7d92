"""MiniMax M3: values nest as elements, and a special token stands before every tag.

Source: the MiniMax-M3 chat template.
"""

from collections.abc import Sequence

from callfuzz.exact_json import Json, nodes
from callfuzz.formats import drift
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


def token_of(family: Family) -> str:
    return family.markers["parameter-opener"].removesuffix("<")


def _write(family: Family, calls: Sequence[Invocation], spelling: Spelling) -> str:
    markers = family.markers

    def element(name: str, value: Json) -> str:
        opener, closer = markers["parameter-opener"], markers["parameter-closer"]
        return f"{opener}{name}>{inside(value)}{closer}{name}>"

    def inside(value: Json) -> str:
        if isinstance(value, dict):
            # The template leaves out a null member, and leaves a null item empty.
            kept = {k: v for k, v in value.items() if v is not None or spelling.as_grammar}
            return "".join(element(key, member) for key, member in kept.items())
        if isinstance(value, list):
            return "".join(element(ITEM, item) for item in value)
        return "" if value is None and not spelling.as_grammar else spelling.raw_or_json(value)

    opener, closer = markers["invoke-opener"], markers["invoke-closer"]
    invokes = (f'{opener}"{call.name}">{inside(call.arguments)}{closer}' for call in calls)
    return "\n".join([markers["block-opener"], *invokes, markers["block-closer"]])


def _fits(family: Family, call: Invocation) -> bool:
    def fits(node: Json) -> bool:
        if isinstance(node, dict):
            return all(">" not in key and not key.startswith("/") for key in node)
        if isinstance(node, str):
            return token_of(family) not in node
        # By its template's comments, every null is taken out before a call is rendered.
        return node is not None

    return '"' not in call.name and all(map(fits, nodes(call.arguments)))


MINIMAX_M3 = Family(
    name="minimax_m3",
    aliases=("minimax-m3", "minimax-m3-nom", "minimax_m3_nom"),
    source="the MiniMax-M3 chat template",
    verified=True,
    markers=MARKERS,
    special_tokens=(TOKEN, "<tool_call>", "</tool_call>", "<mm:think>", "</mm:think>"),
    writer=_write,
    reader="minimax_m3:read",
    fits=_fits,
    reasoning=Reasoning("<mm:think>", "</mm:think>", opened_by="either", bare_when_empty=True),
    raw_closer=TOKEN,
    untyped=True,
    drifts=drift.attribute("{invoke-opener}"),
)
