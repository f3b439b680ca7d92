"""GLM-4.7: a name, then keys and values in tags of their own, with no framing whitespace.

Source: the GLM-4.7-Flash chat template.
"""

from collections.abc import Sequence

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


def _write(family: Family, calls: Sequence[Invocation], spelling: Spelling) -> str:
    markers, parts = family.markers, []
    for call in calls:
        parts += [markers["invoke-opener"], call.name]
        for key, value in call.arguments.items():
            parts += [
                markers["key-opener"],
                key,
                markers["key-closer"],
                markers["parameter-opener"],
            ]
            parts += [spelling.raw_or_json(value), markers["parameter-closer"]]
        parts.append(markers["invoke-closer"])
    return "".join(parts)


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
    siblings=("qwen25", "qwen3_coder"),
)
