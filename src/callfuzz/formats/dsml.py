"""DeepSeek's DSML, in its V3.2, V4 and V4.1 dialects.

Sources: DeepSeek's encoder `deepseek-recipe` for V4 and V4.1, and the V3.2 chat template.
"""

from collections.abc import Sequence

from callfuzz.exact_json import Json
from callfuzz.formats.family import Family, Reasoning, Spelling, strings_fit
from callfuzz.turn import Invocation

TOKEN = "｜DSML｜"


def _dialect(name: str, source: str, *, block: str, space: str, blank_call: bool) -> Family:
    markers = {
        "block-opener": f"<{TOKEN}{space}{block}>",
        "block-closer": f"</{TOKEN}{space}{block}>",
        "invoke-opener": f"<{TOKEN}{space}invoke name=",
        "invoke-closer": f"</{TOKEN}{space}invoke>",
        "parameter-opener": f"<{TOKEN}{space}parameter name=",
        "parameter-closer": f"</{TOKEN}{space}parameter>",
    }
    closer = markers["parameter-closer"]

    def write_parameter(key: str, value: Json, spelling: Spelling) -> str:
        flag, body = ("true", value) if isinstance(value, str) else ("false", spelling.json(value))
        return f'{markers["parameter-opener"]}"{key}" string="{flag}">{body}{closer}'

    def write_calls(calls: Sequence[Invocation], spelling: Spelling) -> str:
        lines = [markers["block-opener"]]
        for call in calls:
            lines.append(f'{markers["invoke-opener"]}"{call.name}">')
            lines += [write_parameter(k, v, spelling) for k, v in call.arguments.items()]
            if blank_call and not call.arguments and not spelling.as_grammar:
                lines.append("")
            lines.append(markers["invoke-closer"])
        return "\n".join([*lines, markers["block-closer"]])

    def can_write(call: Invocation) -> bool:
        quoted = (call.name, *call.arguments)
        return not any('"' in text for text in quoted) and strings_fit(call, closer)

    return Family(
        name=name,
        source=source,
        verified=True,
        markers=markers,
        special_tokens=(TOKEN, "<think>", "</think>"),
        write_calls=write_calls,
        can_write=can_write,
        reasoning=Reasoning(),
        separator="\n\n",
        raw_closer=closer,
    )


_RECIPE = "DeepSeek's encoder, deepseek-recipe 0.2.0"
_TEMPLATE = "the DeepSeek-V3.2 chat template"
V41 = _dialect("deepseek_v41", _RECIPE, block="calls", space=" ", blank_call=True)
V4 = _dialect("deepseek_v4", _RECIPE, block="tool_calls", space="", blank_call=False)
V3_2 = _dialect("deepseek_v3_2", _TEMPLATE, block="function_calls", space="", blank_call=False)
