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


def _write_calls(calls: Sequence[Invocation], spelling: Spelling) -> str:
    parts = []
    for call in calls:
        parts.append(f"<tool_call>{call.name}")
        for key, value in call.arguments.items():
            parts.append(f"<arg_key>{key}</arg_key>")
            parts.append(f"<arg_value>{spelling.raw_or_json(value)}</arg_value>")
        parts.append("</tool_call>")
    return "".join(parts)


def _can_write(call: Invocation) -> bool:
    return (
        "<" not in call.name
        and call.name == call.name.strip() != ""
        and not any("</arg_key>" in key for key in call.arguments)
        and strings_fit(call, "</arg_value>")
    )


GLM47 = Family(
    name="glm47",
    source="the GLM-4.7-Flash chat template",
    verified=True,
    markers=MARKERS,
    special_tokens=(*MARKERS.values(), "<think>", "</think>"),
    write_calls=_write_calls,
    can_write=_can_write,
    reasoning=Reasoning(),
    raw_closer="</arg_value>",
    untyped=True,
)
