"""GLM: a name, then keys and values in tags of their own. GLM-4.5 and 4.6 put each on a line.

Sources: the GLM-4.7-Flash and GLM-4.6 chat templates.
"""

from collections.abc import Sequence
from functools import partial

from callfuzz.formats import drift
from callfuzz.formats.family import Family, Reasoning, Spelling, strings_fit
from callfuzz.turn import Invocation

MARKERS = {
    "invoke-opener": "<tool_call>",
    "invoke-closer": "</tool_call>",
    "key-opener": "<arg_key>",
    "key-closer": "</arg_key>",
    "parameter-opener": "<arg_value>",
    "parameter-closer": "</arg_value>",
}


def _write(
    family: Family, calls: Sequence[Invocation], spelling: Spelling, *, gap: str = ""
) -> str:
    markers, parts = family.markers, []
    for call in calls:
        parts.append(markers["invoke-opener"] + call.name)
        for key, value in call.arguments.items():
            parts.append(markers["key-opener"] + key + markers["key-closer"])
            text = spelling.raw_or_json(value)
            parts.append(markers["parameter-opener"] + text + markers["parameter-closer"])
        parts.append(markers["invoke-closer"])
    return gap.join(parts)


def _fits(family: Family, call: Invocation) -> bool:
    return (
        "<" not in call.name
        and call.name == call.name.strip() != ""
        and not any(family.markers["key-closer"] in key for key in call.arguments)
        and strings_fit(family, call)
    )


GLM47 = Family(
    name="glm47",
    source="the GLM-4.7-Flash chat template",
    verified=True,
    markers=MARKERS,
    special_tokens=(*MARKERS.values(), "<think>", "</think>"),
    writer=_write,
    reader="tagged:read_glm",
    fits=_fits,
    reasoning=Reasoning(),
    raw_closer="</arg_value>",
    untyped=True,
    drifts=(
        drift.rarely(
            "misspelt-marker",
            "{parameter-opener}…{parameter-closer}",
            "{parameter-opener}…{key-closer}",
            "[^<]*",
        ),
    ),
    siblings=("qwen25", "qwen3_coder"),
)
GLM45 = GLM47.variant(
    "glm45",
    source="the GLM-4.6 chat template",
    verified=True,
    writer=partial(_write, gap="\n"),
    # The newline that the template puts before the opener is left out.
    reasoning=Reasoning(gap="\n", opened_by="either"),
    lead="\n",
)
