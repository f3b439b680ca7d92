"""Qwen's XML calls, which NVIDIA's Nemotron 3 writes too, with other newlines around them.

Sources: the chat templates of Qwen3-Coder, Qwen3.5 and Nemotron-3-Nano.
"""

from collections.abc import Sequence

from callfuzz.exact_json import Json
from callfuzz.formats import drift
from callfuzz.formats.drift import Drift
from callfuzz.formats.family import Family, Reasoning, Spelling, strings_fit
from callfuzz.turn import Invocation

MARKERS = {
    "block-opener": "<tool_call>",
    "block-closer": "</tool_call>",
    "invoke-opener": "<function=",
    "invoke-closer": "</function>",
    "parameter-opener": "<parameter=",
    "parameter-closer": "</parameter>",
}


def _value(value: Json, spelling: Spelling) -> str:
    # The templates print a scalar as Python does.
    if not spelling.as_grammar and (value is None or isinstance(value, bool)):
        return str(value)
    return spelling.raw_or_json(value)


def _write(family: Family, calls: Sequence[Invocation], spelling: Spelling) -> str:
    markers, lines = family.markers, []
    for call in calls:
        lines += [markers["block-opener"], f"{markers['invoke-opener']}{call.name}>"]
        for key, value in call.arguments.items():
            lines.append(f"{markers['parameter-opener']}{key}>")
            lines += [_value(value, spelling), markers["parameter-closer"]]
        if spelling.as_grammar and not call.arguments:
            lines.append("")
        lines += [markers["invoke-closer"], markers["block-closer"]]
    return "\n".join(lines)


def _fits(family: Family, call: Invocation) -> bool:
    names = (call.name, *call.arguments)
    return not any(">" in name for name in names) and strings_fit(family, call)


QWEN3_CODER = Family(
    name="qwen3_coder",
    aliases=("qwen3",),
    source="the Qwen3-Coder and Qwen3.5 chat templates",
    verified=True,
    markers=MARKERS,
    special_tokens=("<tool_call>", "</tool_call>", "<think>", "</think>"),
    writer=_write,
    reader="tagged:read_qwen",
    fits=_fits,
    reasoning=Reasoning(gap="\n\n"),
    lead="\n\n",
    raw_closer="</parameter>",
    untyped=True,
    drifts=(
        Drift("attribute-quotes", "{invoke-opener}…>", '{invoke-opener}"…">'),
        Drift("attribute-quotes", "{parameter-opener}…>", '{parameter-opener}"…">'),
        Drift("named-attribute", "{invoke-opener}…>", '<function name="…">'),
        Drift("named-attribute", "{parameter-opener}…>", '<parameter name="…">'),
        drift.rarely("misspelt-marker", "{parameter-opener}…>\n", "{parameter-opener}…\n"),
        drift.rarely("misspelt-marker", "{invoke-opener}…>\n", "{invoke-opener}…\n"),
        # A value that is closed by its key's name, or stands in an element of that name.
        *(
            drift.rarely(
                "misspelt-marker",
                "{parameter-opener}…{parameter-closer}",
                opener + "…",
                encoded=r"([\w.-]+)>[^<]*</\2>",
                decode=lambda element: element[: element.rindex("</")],
            )
            for opener in ("{parameter-opener}", "<")
        ),
        Drift("spacing", "{block-opener}\n{invoke-opener}", "{block-opener}{invoke-opener}"),
    ),
    siblings=("qwen25",),
)
NEMOTRON_NANO = QWEN3_CODER.variant(
    "nemotron_nano",
    source="the Nemotron-3-Nano chat template",
    verified=True,
    reasoning=Reasoning(gap="\n"),
    lead="\n",
    trail="\n",
)
# The same format under v2's name. Its parser assumes the default prompt, which opens reasoning.
NEMOTRON3 = NEMOTRON_NANO.variant(
    "nemotron3",
    aliases=("nemotron_v3",),
    source=NEMOTRON_NANO.source,
    verified=True,
    reasoning=Reasoning(gap="\n", always=True),
)
