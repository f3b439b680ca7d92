"""Well-known models, so that their family is known without a download."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Series:
    family: str
    # One of its models, by its name on the hub.
    example: str
    # Matches the start of a name in lower case, less its publisher, up to a hyphen.
    pattern: str


_SIZE = r"[\d.]+b"
_SERIES = (
    Series("qwen3_coder", "Qwen/Qwen3-Coder-30B-A3B-Instruct", r"qwen3-coder"),
    Series("qwen3_coder", "Qwen/Qwen3.5-35B-A3B", r"qwen3\.[56]"),
    Series("hermes", "Qwen/Qwen3-8B", rf"qwen3-({_SIZE}|next|vl-{_SIZE})|qwq-32b"),
    Series("qwen25", "Qwen/Qwen2.5-7B-Instruct", rf"qwen2\.5-{_SIZE}"),
    Series("hermes", "NousResearch/Hermes-3-Llama-3.1-8B", r"hermes-(3|2-pro)"),
    Series("glm47", "zai-org/GLM-4.7", r"glm-(4\.7|5(\.[12])?)"),
    Series("kimi_k2", "moonshotai/Kimi-K2-Instruct", r"kimi-k2(\.[56])?"),
    Series("kimi_k3", "moonshotai/Kimi-K3", r"kimi-k3"),
    Series("minimax_m2", "MiniMaxAI/MiniMax-M2", r"minimax-m2(\.[157])?"),
    Series("minimax_m3", "MiniMaxAI/MiniMax-M3", r"minimax-m3"),
    Series("gemma4", "google/gemma-4-31B-it", r"gemma-?4"),
    Series("deepseek_v41", "deepseek-ai/DeepSeek-V4.1", r"deepseek-v4\.1"),
    Series("deepseek_v4", "deepseek-ai/DeepSeek-V4-Pro", r"deepseek-v4"),
    Series("deepseek_v3_2", "deepseek-ai/DeepSeek-V3.2", r"deepseek-v3\.2(?!-exp|-speciale)"),
    Series("deepseek_v3_1", "deepseek-ai/DeepSeek-V3.1", r"deepseek-v3\.(1|2-exp)"),
    Series("deepseek_v3", "deepseek-ai/DeepSeek-V3", r"deepseek-(v3|r1)"),
    Series("llama3_json", "meta-llama/Llama-3.1-8B-Instruct", rf"(meta-)?llama-?3\.[123]-{_SIZE}"),
    Series("pythonic", "meta-llama/Llama-4-Scout-17B-16E-Instruct", r"llama-?4"),
    Series("mistral", "mistralai/Mistral-Nemo-Instruct-2407", r"mistral-nemo"),
    Series("phi4", "microsoft/Phi-4-mini-instruct", r"phi-4-mini-instruct"),
    Series("jamba", "ai21labs/AI21-Jamba-Mini-1.6", r"(ai21-)?jamba-(mini|large|1\.5)"),
    Series(
        "nemotron_deci", "nvidia/NVIDIA-Nemotron-Nano-9B-v2", r"(nvidia-)?nemotron-nano-\d+b-v2"
    ),
    Series(
        "nemotron3",
        "nvidia/NVIDIA-Nemotron-3-Nano-30B-A3B-BF16",
        r"(nvidia-)?nemotron-3-(nano|super)",
    ),
    Series("inkling", "thinkingmachines/Inkling-NVFP4", r"inkling"),
    Series("muse_glimmer", "Muse-Glimmer", r"muse-glimmer"),
    Series("muse_spark", "Muse-Spark", r"muse-spark"),
)


def series_of(name: str) -> Series | None:
    """By the model's own name, whoever has published it."""
    own = _own_name(name)
    return next((series for series in _SERIES if re.match(f"({series.pattern})(-|$)", own)), None)


def is_the_makers(name: str, series: Series) -> bool:
    """Anyone else's model of that name may have been given another template."""
    return _publisher(name) in ("", _publisher(series.example))


def resembling(name: str) -> list[Series]:
    """Those of which the name may be a part."""
    own = _own_name(name)
    return [series for series in _SERIES if own and own in series.example.lower()]


def _own_name(name: str) -> str:
    return re.sub("[_: ]", "-", name.rpartition("/")[2].lower())


def _publisher(name: str) -> str:
    return name.rpartition("/")[0].lower()
