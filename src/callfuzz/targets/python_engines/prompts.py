"""How each family is served by each engine."""

from collections.abc import Mapping
from dataclasses import dataclass

VLLM, SGLANG, RECIPE = "vllm", "sglang", "deepseek-recipe"
ENGINES = (VLLM, SGLANG, RECIPE)


@dataclass(frozen=True)
class Serving:
    # By engine: its names for the tool parser and, unless empty, the reasoning parser.
    parsers: Mapping[str, tuple[str, str]]
    # How the chat template ends the prompt, by who then opens reasoning. vLLM reads this.
    prompts: Mapping[str, str]
    # Its group 1 matches text that can only lie within a call's argument values.
    value_pattern: str | None = None


def _parsers(vllm: str, sglang: str = "", recipe: str = "") -> dict[str, tuple[str, str]]:
    """From `tool` or `tool/reasoning`. DeepSeek's parser takes a model version instead."""
    names = {VLLM: vllm, SGLANG: sglang, RECIPE: recipe}
    return {engine: name.partition("/")[::2] for engine, name in names.items() if name}


_NO_REASONING = {"off": ""}
_THINK = {"prompt": "<think>", "off": "</think>"}
_EMPTY_THINK = {"prompt": "<think>", "off": "<think></think>"}
_QWEN = {"prompt": "<think>\n", "off": "<think>\n\n</think>\n\n"}

_DSML_VALUE = r'<｜DSML｜ ?parameter name="[^"]*" string="\w+">(.*?)</｜DSML｜ ?parameter>'
_QWEN_VALUE = r"<parameter=[^<>]*>(.*?)</parameter>"
# Outside its strings, JSON has no `<`.
_JSON = r'(\{(?:"(?:[^"\\]|\\.)*"|[^"<])*)'
_ENVELOPE = r"<tool_call>\s*" + _JSON

_NEMOTRON = Serving(
    _parsers("qwen3_coder/nemotron_v3", "qwen3_coder/nemotron_3"),
    _EMPTY_THINK | {"prompt": "<think>\n"},
    _QWEN_VALUE,
)

SERVING = {
    "deepseek_v41": Serving(
        _parsers("deepseek_v41/deepseek_v41", "deepseekv41/deepseek-v41", "DeepseekV41Flash"),
        _THINK,
        _DSML_VALUE,
    ),
    "deepseek_v4": Serving(
        _parsers("deepseek_v4/deepseek_v4", "deepseekv4/deepseek-v4", "DeepseekV4Pro"),
        _THINK,
        _DSML_VALUE,
    ),
    "deepseek_v3_2": Serving(
        _parsers("deepseek_v32/deepseek_v3", "deepseekv32/deepseek-v3"), _THINK, _DSML_VALUE
    ),
    "deepseek_v3_1": Serving(
        _parsers("deepseek_v31/deepseek_v3", "deepseekv31/deepseek-v3"),
        _THINK,
        "<｜tool▁sep｜>" + _JSON,
    ),
    "deepseek_v3": Serving(
        _parsers("deepseek_v3/deepseek_v3", "deepseekv3/deepseek-v3"),
        {"prompt": "<think>\n", "off": ""},
        r"<｜tool▁sep｜>[^<\n]*\n```json\n" + _JSON,
    ),
    "qwen3_coder": Serving(_parsers("qwen3_coder/qwen3", "qwen3_coder/qwen3"), _QWEN, _QWEN_VALUE),
    "nemotron3": _NEMOTRON,
    "nemotron_nano": _NEMOTRON,
    "glm47": Serving(
        _parsers("glm47/glm47", "glm47/glm45"), _THINK, r"</arg_key><arg_value>(.*?)</arg_value>"
    ),
    "kimi_k2": Serving(
        _parsers("kimi_k2/kimi_k2", "kimi_k2/kimi_k2"),
        _EMPTY_THINK,
        r"<\|tool_call_argument_begin\|>" + _JSON,
    ),
    "kimi_k3": Serving(
        _parsers("kimi_k3/kimi_k3", "kimi_k3/kimi_k3"),
        {"prompt": "<|open|>think<|sep|>", "off": "<|open|>response<|sep|>"},
        r'<\|open\|>argument key="[^"]*" type="\w+"<\|sep\|>(.*?)<\|close\|>argument<\|sep\|>',
    ),
    "minimax_m2": Serving(
        _parsers("minimax_m2/minimax_m2", "minimax-m2/minimax"),
        {"prompt": "<think>\n"},
        r'<parameter name="[^"]*">(.*?)</parameter>',
    ),
    "minimax_m3": Serving(
        _parsers("minimax_m3/minimax_m3", "minimax-m3/minimax-m3"),
        {"prompt": "<mm:think>", "model": "", "off": "</mm:think>"},
    ),
    "gemma4": Serving(
        _parsers("gemma4/gemma4", "gemma4/gemma4"),
        {"model": "", "off": "<|channel>thought\n<channel|>"},
        r'<\|"\|>(.*?)<\|"\|>',
    ),
    "hermes": Serving(_parsers("hermes/qwen3", "hermes/qwen3"), _QWEN | {"model": ""}, _ENVELOPE),
    "qwen25": Serving(_parsers("hermes", "qwen"), _NO_REASONING, _ENVELOPE),
    "llama3_json": Serving(_parsers("llama3_json", "llama3"), _NO_REASONING),
    "mistral": Serving(_parsers("mistral", "mistral"), _NO_REASONING),
    "phi4": Serving(_parsers("phi4_mini_json"), _NO_REASONING),
}

# SGLang parses these with its own build of DeepSeek's parser, a distribution of its own.
SGLANG_RECIPE = "sgl-deepseek-recipe"
SGLANG_RECIPE_FAMILIES = ("deepseek_v41", "deepseek_v4")
