"""The families that callfuzz ships. A seeded run depends on their order."""

from callfuzz.formats import (
    dsml,
    envelopes,
    gemma,
    glm,
    harmony,
    inkling,
    kimi_k3,
    minimax_m2,
    minimax_m3,
    muse,
    pythonic,
    qwen_xml,
    sections,
)

BUILT_IN = (
    dsml.V41,
    dsml.V4,
    dsml.V3_2,
    qwen_xml.QWEN3_CODER,
    glm.GLM47,
    sections.KIMI_K2,
    kimi_k3.KIMI_K3,
    minimax_m2.MINIMAX_M2,
    minimax_m3.MINIMAX_M3,
    gemma.GEMMA4,
    envelopes.HERMES,
    envelopes.QWEN25,
    envelopes.LLAMA3_JSON,
    envelopes.MISTRAL,
    envelopes.PHI4,
    pythonic.PYTHONIC,
    envelopes.JAMBA,
    envelopes.NEMOTRON_DECI,
    qwen_xml.NEMOTRON3,
    qwen_xml.NEMOTRON_NANO,
    sections.DEEPSEEK_V3,
    sections.DEEPSEEK_V3_1,
    inkling.INKLING,
    muse.GLIMMER,
    muse.SPARK,
    envelopes.MISTRAL_ARGS,
    harmony.HARMONY,
    glm.GLM45,
)

# Families that an engine registers and callfuzz does not cover, with the reason.
UNCOVERED: dict[str, str] = {
    "beam": "no template or encoder from its maker is at hand",
    "default": "a fallback that mixes two families' markers, and no model's format",
}
