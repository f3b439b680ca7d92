from pathlib import Path

from callfuzz.targets.engine import BuiltIn
from callfuzz.targets.python_engines.environment import Environment
from callfuzz.targets.servers.engine import ServerEngine

VLLM_SERVER = ServerEngine(
    name="vllm-server",
    targets={
        "vllm-server": BuiltIn(
            "vllm",
            "The Rust frontend, `vllm-rs`,",
            is_constrained=True,
            sees_tokens=True,
            is_slow=True,
        ),
        "vllm-server-grammar": BuiltIn("vllm", "The structural tag of `vllm-rs`", is_grammar=True),
    },
    environment=Environment("vllm-server", Path(__file__).parent, worker="servers.worker"),
    parsers={
        "deepseek_v41": "deepseek_v41/deepseek_v41",
        "deepseek_v4": "deepseek_v4/deepseek_v4",
        "deepseek_v3_2": "deepseek_v32/deepseek_v3",
        "deepseek_v3_1": "deepseek_v31/deepseek_v3",
        "deepseek_v3": "deepseek_v3/deepseek_v3",
        "qwen3_coder": "qwen3_coder/qwen3",
        "nemotron3": "qwen3_coder/nemotron_v3",
        "nemotron_nano": "qwen3_coder/nemotron_v3",
        "glm47": "glm47/glm47",
        "kimi_k2": "kimi_k2/kimi_k2",
        "kimi_k3": "kimi_k3/kimi_k3",
        "minimax_m2": "minimax_m2/minimax_m2",
        "minimax_m3": "minimax_m3/minimax_m3",
        "gemma4": "gemma4/gemma4",
        "hermes": "hermes/qwen3",
        "qwen25": "qwen3_json",
        "llama3_json": "llama3_json",
        "inkling": "inkling/inkling",
        "muse_spark": "muse/muse",
    },
    parser_options=("--tool-call-parser", "--reasoning-parser"),
    untagged=("minimax_m3", "gemma4", "inkling", "muse_spark"),
    renderers={
        "deepseek_v41": "deepseek_v41",
        "deepseek_v4": "deepseek_v4",
        "deepseek_v3_2": "deepseek_v32",
        "kimi_k3": "kimi_k3",
    },
    renderer_tokens=(
        *("<｜begin▁of▁sentence｜>", "<｜end▁of▁sentence｜>", "<｜deepseek_image｜>"),
        *("<｜System｜>", "<｜User｜>", "<｜Assistant｜>", "<|media_pad|>"),
        *(f"<｜{end}{name}｜>" for name in ("ref", "box", "point", "polygon") for end in ("", "/")),
    ),
)
