"""Formats with one section of calls, each a header and a JSON object between special tokens.

Sources: the chat templates of Kimi-K2-Thinking, DeepSeek-R1 (which writes as V3 does) and V3.1.
"""

from callfuzz.formats import drift
from callfuzz.formats.drift import Drift
from callfuzz.formats.envelopes import templated
from callfuzz.formats.family import Family, Reasoning, Writer

_KIMI = {
    "block-opener": "<|tool_calls_section_begin|>",
    "block-closer": "<|tool_calls_section_end|>",
    "invoke-opener": "<|tool_call_begin|>",
    "invoke-closer": "<|tool_call_end|>",
    "separator": "<|tool_call_argument_begin|>",
}
_KIMI_HEADER = "{invoke-opener}functions.…:0{separator}"
_DEEPSEEK = {
    "block-opener": "<｜tool▁calls▁begin｜>",
    "block-closer": "<｜tool▁calls▁end｜>",
    "invoke-opener": "<｜tool▁call▁begin｜>",
    "invoke-closer": "<｜tool▁call▁end｜>",
    "separator": "<｜tool▁sep｜>",
}


def _section(body: str, between: str = "") -> Writer:
    call = "{invoke-opener}" + body + "{invoke-closer}"
    return templated(call, between, "{block-opener}{calls}{block-closer}")


KIMI_K2 = Family(
    name="kimi_k2",
    source="the Kimi-K2-Thinking chat template",
    verified=True,
    markers=_KIMI,
    special_tokens=(*_KIMI.values(), "<think>", "</think>"),
    writer=_section("functions.{name}:{index}{separator}{arguments}"),
    reader="sections:read_kimi_k2",
    fits=lambda _, call: call.name != "" and not {"<", "\n"} & set(call.name),
    reasoning=Reasoning(),
    drifts=(
        *drift.OF_JSON,
        drift.arguments_as_string("{separator}"),
        Drift("call-header", "{invoke-opener}functions.…", "{invoke-opener}…"),
        Drift("call-header", ":0{separator}", "{separator}"),
        *(
            drift.rarely(
                "call-header", _KIMI_HEADER, "{invoke-opener}" + name + "{separator}", r"[\w-]+"
            )
            for name in ("…", "functions.…")
        ),
    ),
)
DEEPSEEK_V3 = KIMI_K2.variant(
    "deepseek_v3",
    source="the DeepSeek-R1-Distill chat template",
    verified=True,
    markers=_DEEPSEEK,
    writer=_section("function{separator}{name}\n```json\n{arguments}\n```", between="\n"),
    reader="sections:read_deepseek_v3",
    drifts=(*drift.OF_JSON, Drift("missing-fence", "```json\n…\n```", "…", r"\{[^\n]*\}")),
    siblings=("deepseek_v3_1",),
)
DEEPSEEK_V3_1 = DEEPSEEK_V3.variant(
    "deepseek_v3_1",
    source="the DeepSeek-V3.1 chat template",
    verified=True,
    writer=_section("{name}{separator}{arguments}"),
    reader="sections:read_deepseek_v3_1",
    drifts=(*drift.OF_JSON, drift.arguments_as_string("{separator}")),
    siblings=("deepseek_v3",),
)
