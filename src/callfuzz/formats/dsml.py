"""DeepSeek's DSML, in its V3.2, V4 and V4.1 dialects.

Sources: DeepSeek's encoder `deepseek-recipe` for V4 and V4.1, and the V3.2 chat template.
"""

from collections.abc import Sequence
from functools import partial

from callfuzz.formats import drift
from callfuzz.formats.drift import Drift
from callfuzz.formats.family import Family, Reasoning, Spelling, fits_in_quotes
from callfuzz.turn import Invocation

TOKEN = "｜DSML｜"


def _markers(block: str, space: str = "") -> dict[str, str]:
    return {
        "block-opener": f"<{TOKEN}{space}{block}>",
        "block-closer": f"</{TOKEN}{space}{block}>",
        "invoke-opener": f"<{TOKEN}{space}invoke name=",
        "invoke-closer": f"</{TOKEN}{space}invoke>",
        "parameter-opener": f"<{TOKEN}{space}parameter name=",
        "parameter-closer": f"</{TOKEN}{space}parameter>",
    }


def _write(
    family: Family, calls: Sequence[Invocation], spelling: Spelling, *, blank_call: bool = False
) -> str:
    markers = family.markers
    opener, closer = markers["parameter-opener"], markers["parameter-closer"]
    lines = [markers["block-opener"]]
    for call in calls:
        lines.append(f'{markers["invoke-opener"]}"{call.name}">')
        for key, value in call.arguments.items():
            flag = "true" if isinstance(value, str) else "false"
            lines.append(f'{opener}"{key}" string="{flag}">{spelling.raw_or_json(value)}{closer}')
        if blank_call and not call.arguments and not spelling.as_grammar:
            lines.append("")
        lines.append(markers["invoke-closer"])
    return "\n".join([*lines, markers["block-closer"]])


V4 = Family(
    name="deepseek_v4",
    aliases=("deepseek-v4", "deepseekv4"),
    source="DeepSeek's encoder, deepseek-recipe 0.2.0",
    verified=True,
    markers=_markers("tool_calls"),
    special_tokens=(TOKEN, "<think>", "</think>"),
    writer=_write,
    reader="dsml:read",
    fits=fits_in_quotes,
    reasoning=Reasoning(),
    separator="\n\n",
    raw_closer=f"</{TOKEN}parameter>",
    drifts=(
        *drift.OF_INVOKES,
        *drift.attribute(" string="),
        Drift("missing-attribute", '" string="true">', '">', loses_type=True),
        drift.rarely("missing-attribute", ' string="true">', ' string="false">', loses_type=True),
        *(
            drift.rarely("attribute-quotes", f' name="…" string="{flag}">', wrong)
            for flag in ("true", "false")
            for wrong in (f' name="…" string="{flag.title()}">', f' string="{flag}" name="…">')
        ),
    ),
    siblings=("deepseek_v41", "deepseek_v3_2"),
)
V41 = V4.variant(
    "deepseek_v41",
    source=V4.source,
    verified=True,
    markers=_markers("calls", space=" "),
    writer=partial(_write, blank_call=True),
    siblings=("deepseek_v4",),
)
V3_2 = V4.variant(
    "deepseek_v3_2",
    source="the DeepSeek-V3.2 chat template",
    verified=True,
    markers=_markers("function_calls"),
    siblings=("deepseek_v4",),
)
