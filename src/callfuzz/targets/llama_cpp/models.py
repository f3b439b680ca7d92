"""What stands in for a model's GGUF file: one of llama.cpp's templates, and special tokens."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Model:
    # A file's stem in `models/templates`.
    template: str
    # For a request that starts in reasoning, if that is another model's.
    reasoning_template: str = ""
    # The tokens that end generation, the usual one first. They matter only if the template writes
    # `eos_token`, the parser is shown them, or the family has them among its markers.
    end_tokens: tuple[str, ...] = ()
    # Its other control tokens. The server hides those that the parser does not ask for.
    control_tokens: tuple[str, ...] = ()
    # For a template that turns thinking off by a word in the user's message.
    no_thinking: str = ""

    @property
    def eos(self) -> str:
        return next(iter(self.end_tokens), "")

    def ended(self, chunks: Sequence[str], finish: str) -> list[str]:
        """With the end token of an output that stops, unless its text has one."""
        is_due = finish == "stop" and self.eos and not "".join(chunks).endswith(self.end_tokens)
        return [*chunks, self.eos] if is_due else [*chunks]

    @property
    def templates(self) -> list[str]:
        return [name for name in (self.template, self.reasoning_template) if name]


_NEMOTRON = Model("NVIDIA-Nemotron-3-Nano-30B-A3B-BF16")

MODELS = {
    "deepseek_v4": Model("deepseek-ai-DeepSeek-V4"),
    "deepseek_v3_2": Model("deepseek-ai-DeepSeek-V3.2"),
    "deepseek_v3_1": Model("deepseek-ai-DeepSeek-V3.1"),
    # llama.cpp's manual says to use this in place of DeepSeek's own. It always opens reasoning.
    "deepseek_v3": Model("llama-cpp-deepseek-r1", end_tokens=("<｜end▁of▁sentence｜>",)),
    "qwen3_coder": Model("Qwen3-Coder", "Qwen3.5-4B"),
    "nemotron3": _NEMOTRON,
    "nemotron_nano": _NEMOTRON,
    "nemotron_deci": Model("NVIDIA-Nemotron-Nano-v2", no_thinking=" /no_think"),
    "glm47": Model("GLM-4.7-Flash"),
    "glm45": Model("GLM-4.6"),
    "kimi_k2": Model("Kimi-K2-Thinking"),
    "kimi_k3": Model("Kimi-K3", end_tokens=("<|end_of_msg|>",)),
    "minimax_m2": Model("MiniMax-M2"),
    "minimax_m3": Model("MiniMax-M3"),
    "gemma4": Model("google-gemma-4-31B-it"),
    "hermes": Model("Qwen-Qwen3-0.6B"),
    "qwen25": Model("Qwen-Qwen2.5-7B-Instruct"),
    "llama3_json": Model("meta-llama-Llama-3.1-8B-Instruct", control_tokens=("<|python_tag|>",)),
    "mistral": Model("mistralai-Mistral-Nemo-Instruct-2407", end_tokens=("</s>",)),
    "mistral_args": Model("mistralai-Ministral-3-14B-Reasoning-2512", end_tokens=("</s>",)),
    "muse_glimmer": Model("muse-glimmer", end_tokens=("<|eot|>",)),
    "harmony": Model("openai-gpt-oss-120b", end_tokens=("<|return|>", "<|call|>")),
}
