"""Reference readers, written from each format. They share markers with the writers, no logic."""

from callfuzz.oracles.readers import (
    dsml,
    envelopes,
    gemma,
    kimi_k3,
    messages,
    minimax_m3,
    pythonic,
    sections,
    tagged,
)
from callfuzz.oracles.readers.reading import Reader

READERS: dict[str, Reader] = {
    "deepseek_v41": dsml.read,
    "deepseek_v4": dsml.read,
    "deepseek_v3_2": dsml.read,
    "qwen3_coder": tagged.read_qwen,
    "glm47": tagged.read_glm,
    "kimi_k2": sections.read_kimi_k2,
    "kimi_k3": kimi_k3.read,
    "minimax_m2": tagged.read_minimax_m2,
    "minimax_m3": minimax_m3.read,
    "gemma4": gemma.read,
    "hermes": envelopes.read_wrapped,
    "qwen25": envelopes.read_wrapped,
    "llama3_json": envelopes.read_llama,
    "mistral": envelopes.read_listed,
    "phi4": envelopes.read_listed,
    "pythonic": pythonic.read,
    "jamba": envelopes.read_listed,
    "nemotron_deci": envelopes.read_listed,
    "nemotron3": tagged.read_qwen,
    "nemotron_nano": tagged.read_qwen,
    "deepseek_v3": sections.read_deepseek_v3,
    "deepseek_v3_1": sections.read_deepseek_v3_1,
    "inkling": messages.read_inkling,
    "muse_glimmer": messages.read_muse,
    "muse_spark": messages.read_muse,
}
