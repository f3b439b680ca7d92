"""MiniMax M2: one block of invokes, whose parameters are raw strings or JSON.

Source: the MiniMax-M2 chat template.
"""

from collections.abc import Sequence

from callfuzz.formats import drift
from callfuzz.formats.family import Family, Reasoning, Spelling, fits_in_quotes
from callfuzz.turn import Invocation

MARKERS = {
    "block-opener": "<minimax:tool_call>",
    "block-closer": "</minimax:tool_call>",
    "invoke-opener": "<invoke name=",
    "invoke-closer": "</invoke>",
    "parameter-opener": "<parameter name=",
    "parameter-closer": "</parameter>",
}


def write_block(family: Family, calls: Sequence[Invocation], spelling: Spelling) -> str:
    markers = family.markers
    opener, closer = markers["parameter-opener"], markers["parameter-closer"]
    lines = [markers["block-opener"]]
    for call in calls:
        lines.append(f'{markers["invoke-opener"]}"{call.name}">')
        for key, value in call.arguments.items():
            lines.append(f'{opener}"{key}">{spelling.raw_or_json(value)}{closer}')
        lines.append(markers["invoke-closer"])
    return "\n".join([*lines, markers["block-closer"]])


MINIMAX_M2 = Family(
    name="minimax_m2",
    source="the MiniMax-M2 chat template",
    verified=True,
    markers=MARKERS,
    special_tokens=("<minimax:tool_call>", "</minimax:tool_call>", "<think>", "</think>"),
    writer=write_block,
    reader="tagged:read_minimax_m2",
    fits=fits_in_quotes,
    reasoning=Reasoning(gap="\n\n", always=True),
    lead="\n",
    always_leads=True,
    raw_closer="</parameter>",
    untyped=True,
    drifts=drift.OF_INVOKES,
)
