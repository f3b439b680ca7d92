"""A family from outside: Qwen2.5's format with other tags. See docs/own-format.md."""

from callfuzz.formats import FAMILIES

ACME = FAMILIES["qwen25"].variant(
    "acme", markers={"invoke-opener": "<|act|>", "invoke-closer": "<|done|>"}
)
