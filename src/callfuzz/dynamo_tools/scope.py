"""Which families and targets run which of the crates' code, and what counts as parser code.

All code counts unless a rule here sets it apart, so that new files upstream lower the figure.
"""

import re
from collections.abc import Collection

GRAMMARS = "grammar builders"
UNCOVERED = "uncovered families"
OTHER_FAMILIES = "families not in this run"
GUIDED_JSON = "guided-JSON mode"
TOKENS = "token ids and log probabilities"
DEBUGGING = "debug tracing"

# Each pattern is searched for in a place such as `v2/unified/mod.rs::GuidedState::drain`.
_APART = {
    GRAMMARS: r"/structural_tag/",
    # Only `beam` gives the shared scanner an envelope.
    UNCOVERED: r"/beam|granite|minimax_append_think|/scan\.rs::.*[Ee]nvelope",
    GUIDED_JSON: (
        # Every unified parser runs inside `GuidedRouted`, and Kimi's use the cursor natively.
        r"[Gg]uided(?!Routed|JsonCursor|_cursor\.rs)"
        r"|unified/mod\.rs::(ResponsePrefill|control_marker|prefix_header|json_payload|warn_if)"
        r"|jail/mod\.rs::.*(parse_tool_choice_json|subtract_streamed_calls)"
    ),
    TOKENS: r"token_ids|push_tokens|logprob",
    DEBUGGING: r"/debug\.rs|::Debug[A-Z]",
}
# The files that only some families reach.
_FAMILIES = {
    r"^v1/.*dsml": ("deepseek_v41", "deepseek_v4", "deepseek_v3_2"),
    r"^v2/.*(dsml|deepseek_v4\.rs)": ("deepseek_v4",),
    r"deepseek_v41|builders/deepseek_dsml": ("deepseek_v41",),
    r"deepseek_v3_parser": ("deepseek_v3",),
    r"deepseek_v3_1": ("deepseek_v3_1",),
    r"base_json": ("hermes", "qwen25", "llama3_json", "mistral", "phi4", "jamba", "nemotron_deci"),
    r"xml/parser\.rs": ("qwen3_coder", "minimax_m2", "nemotron3", "nemotron_nano"),
    r"harmony|gpt_oss": ("harmony",),
    r"qwen3": ("qwen3_coder", "nemotron3"),
    r"blank_tool_turn": ("nemotron3",),
    r"muse_glimmer": ("muse_glimmer", "muse_spark"),
    r"kimi_progress|builders/kimi": ("kimi_k2", "kimi_k3"),
    **{
        name: (name,)
        for name in (
            *("gemma4", "glm47", "inkling", "kimi_k2", "kimi_k3"),
            *("minimax_m2", "minimax_m3", "muse_spark", "pythonic"),
        )
    },
}
# The first that matches.
_TARGETS = {
    r"^v1/.*structural_tag/": ("v1-grammar",),
    r"^v1/.*/jail/": ("v1-stream",),
    r"^v1/reasoning/": ("v1-batch", "v1-stream", "v2-tool"),
    r"^v1/.*config\.rs": ("v1-batch", "v1-stream", "v1-grammar"),
    r"^v1/": ("v1-batch", "v1-stream"),
    r"^v2/structural_tag/": ("v2-grammar",),
    r"^v2/": ("v2-tool", "v2-unified"),
}


def why_apart(file: str, item: str, families: Collection[str]) -> str | None:
    """None for code that counts in a run of these families."""
    for reason, pattern in _APART.items():
        if re.search(pattern, f"{file}::{item}"):
            return reason
    owners = families_running(file)
    return OTHER_FAMILIES if owners is not None and owners.isdisjoint(families) else None


def families_running(file: str, item: str = "") -> set[str] | None:
    """None for code that any may run. In a shared file, the name of the item may tell."""
    spelled = re.sub("(?<=[a-z0-9])(?=[A-Z])", "_", item).lower()
    for place in (file, f"{file}::{spelled}"):
        found = [owners for pattern, owners in _FAMILIES.items() if re.search(pattern, place)]
        if found:
            return {family for owners in found for family in owners}
    return None


def targets_running(file: str) -> tuple[str, ...]:
    return next(targets for pattern, targets in _TARGETS.items() if re.search(pattern, file))
