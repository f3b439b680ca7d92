"""The worker that builds XGrammar's built-in tags, and matches text against anyone's tag."""

import gc
import json
import sys
from importlib.metadata import version
from typing import Any

from callfuzz.targets import walking
from callfuzz.targets.memory import release_free_memory
from callfuzz.targets.xgrammar import binding

_REQUESTS_PER_RELEASE = 10_000

BUILTINS = {
    "deepseek_v41": "deepseek_v4_1",
    "deepseek_v4": "deepseek_v4",
    "deepseek_v3_2": "deepseek_v3_2",
    "qwen3_coder": "qwen_3_coder",
    "glm47": "glm_4_7",
    "kimi_k2": "kimi",
    "kimi_k3": "kimi_k3",
    "minimax_m2": "minimax",
    "minimax_m3": "minimax_m3",
    "gemma4": "gemma_4",
    "hermes": "qwen_3",
    "qwen25": "qwen_3",
    "llama3_json": "llama",
    "deepseek_v3": "deepseek_r1",
    "deepseek_v3_1": "deepseek_v3_1",
}
# In these the model, not the prompt, may open reasoning.
_MODEL_OPENS_REASONING = {"gemma4", "hermes", "minimax_m3"}


def builtin_request(case: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `get_model_structural_tag`."""
    family, choice = case["family"], case["tool_choice"]
    functions = [{k: v for k, v in tool.items() if v is not None} for tool in case["tools"]]
    otherwise = "auto" if family in _MODEL_OPENS_REASONING else "disabled"
    named = {"type": "function", "function": choice}
    return {
        "model": BUILTINS[family],
        "tools": [{"type": "function", "function": function} for function in functions],
        "tool_choice": choice if isinstance(choice, str) else named,
        "reasoning": "enabled" if case["starts_in_reasoning"] else otherwise,
        "parallel_tool_calls": case["parallel_tool_calls"],
    }


def _match(tag: str, text: bytes, may_go_on: bool) -> dict[str, bool]:
    matcher = binding.Matcher(tag)
    if not matcher.accept(text):
        return {"accepts": False}
    if may_go_on or matcher.can_end():
        return {"accepts": True}
    goes_on = any(matcher.accept(bytes([byte])) for byte in range(256))
    return {"accepts": False, "dead_end": not goes_on and _is_dead_end(tag, text)}


def _is_dead_end(tag: str, text: bytes) -> bool:
    """Whether the mask is empty after a text that the grammar takes but cannot end on."""
    matcher = binding.Matcher(tag, with_vocabulary=True)
    return matcher.accept(text) and not matcher.can_end() and not matcher.next_bytes()


def _respond(request: dict[str, Any]) -> dict[str, Any]:
    try:
        if "case" in request:
            return {"tag": binding.builtin_tag(**builtin_request(request["case"]))}
        if "pieces" in request:
            matcher = binding.Matcher(request["tag"])
            return {"text": walking.follow(matcher, request["pieces"], request["endings"])}
        return _match(request["tag"], request["text"].encode(), request.get("may_go_on", False))
    except (RuntimeError, ValueError) as error:
        # XGrammar starts a message with the time of day, which would make each one differ.
        return {"error": str(error).strip().split("] ", 1)[-1], "kind": "refused"}


def main() -> None:
    binding.load()
    about = {"engine": "xgrammar", "version": version("xgrammar"), "families": list(BUILTINS)}
    print(json.dumps({"protocol": 1, "targets": {"xgrammar": {"mode": "grammar", **about}}}))
    sys.stdout.flush()
    gc.freeze()
    for number, line in enumerate(sys.stdin.buffer, 1):
        print(json.dumps(_respond(json.loads(line))) + "\n", end="", flush=True)
        if number % _REQUESTS_PER_RELEASE == 0:
            release_free_memory()


if __name__ == "__main__":
    main()
