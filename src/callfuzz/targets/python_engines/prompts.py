"""What an engine that sees token ids must be told of each family's prompt and values."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Prompts:
    # How the chat template ends the prompt, by who then opens reasoning. vLLM reads this.
    endings: Mapping[str, str]
    # Its group 1 matches text that can only lie within a call's argument values.
    value_pattern: str | None = None


_NO_REASONING = {"off": ""}
_THINK = {"prompt": "<think>", "off": "</think>"}
_EMPTY_THINK = {"prompt": "<think>", "off": "<think></think>"}
_QWEN = {"prompt": "<think>\n", "off": "<think>\n\n</think>\n\n"}

_DSML_VALUE = r'<｜DSML｜ ?parameter name="[^"]*" string="\w+">(.*?)</｜DSML｜ ?parameter>'
_QWEN_VALUE = r"<parameter=[^<>]*>(.*?)</parameter>"
# Outside its strings, JSON has no `<`.
_JSON = r'(\{(?:"(?:[^"\\]|\\.)*"|[^"<])*)'
_ENVELOPE = r"<tool_call>\s*" + _JSON

_NEMOTRON = Prompts(_EMPTY_THINK | {"prompt": "<think>\n"}, _QWEN_VALUE)
_MUSE = Prompts(dict.fromkeys(("model", "off"), "<|start|>assistant"))

PROMPTS = {
    "deepseek_v41": Prompts(_THINK, _DSML_VALUE),
    "deepseek_v4": Prompts(_THINK, _DSML_VALUE),
    "deepseek_v3_2": Prompts(_THINK, _DSML_VALUE),
    "deepseek_v3_1": Prompts(_THINK, "<｜tool▁sep｜>" + _JSON),
    "deepseek_v3": Prompts(
        {"prompt": "<think>\n", "off": ""}, r"<｜tool▁sep｜>[^<\n]*\n```json\n" + _JSON
    ),
    "qwen3_coder": Prompts(_QWEN, _QWEN_VALUE),
    "nemotron3": _NEMOTRON,
    "nemotron_nano": _NEMOTRON,
    "glm47": Prompts(_THINK, r"</arg_key><arg_value>(.*?)</arg_value>"),
    "kimi_k2": Prompts(_EMPTY_THINK, r"<\|tool_call_argument_begin\|>" + _JSON),
    "kimi_k3": Prompts(
        {"prompt": "<|open|>think<|sep|>", "off": "<|open|>response<|sep|>"},
        r'<\|open\|>argument key="[^"]*" type="\w+"<\|sep\|>(.*?)<\|close\|>argument<\|sep\|>',
    ),
    "minimax_m2": Prompts({"prompt": "<think>\n"}, r'<parameter name="[^"]*">(.*?)</parameter>'),
    "minimax_m3": Prompts({"prompt": "<mm:think>", "model": "", "off": "</mm:think>"}),
    "gemma4": Prompts(
        {"model": "", "off": "<|channel>thought\n<channel|>"}, r'(?<=[:,\[])<\|"\|>(.*?)<\|"\|>'
    ),
    "hermes": Prompts(_QWEN | {"model": ""}, _ENVELOPE),
    "qwen25": Prompts(_NO_REASONING, _ENVELOPE),
    "llama3_json": Prompts(_NO_REASONING),
    "mistral": Prompts(_NO_REASONING),
    "mistral_args": Prompts(_NO_REASONING),
    "glm45": Prompts(_EMPTY_THINK | {"model": ""}, r"</arg_key>\n<arg_value>(.*?)</arg_value>"),
    "phi4": Prompts(_NO_REASONING),
    "pythonic": Prompts(_NO_REASONING),
    "jamba": Prompts(_NO_REASONING),
    "nemotron_deci": Prompts(_EMPTY_THINK | {"prompt": "<think>\n", "model": ""}),
    "inkling": Prompts(dict.fromkeys(("model", "off"), "<|message_model|>")),
    "muse_glimmer": _MUSE,
    "muse_spark": _MUSE,
}
