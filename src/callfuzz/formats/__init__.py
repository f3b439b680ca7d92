"""Each family's markers, special tokens and writer."""

from callfuzz.errors import choose
from callfuzz.formats import (
    dsml,
    envelopes,
    gemma,
    glm,
    inkling,
    kimi_k3,
    minimax_m2,
    minimax_m3,
    muse,
    pythonic,
    qwen_xml,
    sections,
)
from callfuzz.formats.family import Family

FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (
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
    )
}

# Other names under which the engines register a covered family.
ALIASES: dict[str, str] = {
    "deepseek-v4": "deepseek_v4",
    "deepseekv4": "deepseek_v4",
    "gemma-4": "gemma4",
    "kimi-k3": "kimi_k3",
    "minimax-m3": "minimax_m3",
    "minimax-m3-nom": "minimax_m3",
    "minimax_m3_nom": "minimax_m3",
    "muse_spark_open": "muse_spark",
    "nemotron_v3": "nemotron3",
    "qwen3": "qwen3_coder",
}

_NEEDS_DOWNLOAD = "its parser downloads a vocabulary at run time"
# Families that an engine registers and callfuzz does not cover, with the reason.
UNCOVERED: dict[str, str] = {
    "beam": "no template or encoder from its maker is at hand",
    "default": "a fallback that mixes two families' markers, and no model's format",
    "gpt_oss": _NEEDS_DOWNLOAD,
    "harmony": _NEEDS_DOWNLOAD,
    "harmony_text": _NEEDS_DOWNLOAD,
}


def family_named(name: str) -> Family:
    if name not in FAMILIES:
        # A case's family arrives with underscores for hyphens.
        alias = ALIASES.get(name.lower()) or ALIASES.get(name.lower().replace("_", "-"))
        name = alias or choose("family", name, FAMILIES)
    return FAMILIES[name]
