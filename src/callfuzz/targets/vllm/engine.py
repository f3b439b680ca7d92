from pathlib import Path

from callfuzz.targets.engine import BuiltIn
from callfuzz.targets.python_engines.engine import PythonEngine
from callfuzz.targets.python_engines.environment import Environment

VLLM = PythonEngine(
    name="vllm",
    targets={
        "vllm": BuiltIn("vllm", sees_tokens=True),
        "vllm-grammar": BuiltIn("vllm", is_grammar=True, sees_tokens=True),
    },
    environment=Environment("vllm", Path(__file__).parent, needs_torch=True),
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
        "qwen25": "hermes",
        "llama3_json": "llama3_json",
        "mistral": "mistral",
        "mistral_args": "mistral",
        "glm45": "glm45/glm45",
        "phi4": "phi4_mini_json",
    },
)
