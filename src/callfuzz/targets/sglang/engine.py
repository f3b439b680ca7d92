from pathlib import Path

from callfuzz.targets.engine import BuiltIn
from callfuzz.targets.processes import output_of
from callfuzz.targets.python_engines.engine import PythonEngine
from callfuzz.targets.python_engines.environment import Environment

# SGLang parses these with its own build of DeepSeek's parser, a distribution of its own.
_RECIPE, _RECIPE_FAMILIES = "sgl-deepseek-recipe", ("deepseek_v41", "deepseek_v4")
_HAS_RECIPE = f"import importlib.metadata as m; print(any(m.distributions(name={_RECIPE!r})))"


def _left_out(python: Path) -> tuple[tuple[str, ...], str]:
    if output_of(str(python), "-c", _HAS_RECIPE, timeout=60).endswith("True"):
        return (), ""
    return _RECIPE_FAMILIES, (
        f"The target sglang leaves out {' and '.join(_RECIPE_FAMILIES)}: SGLang parses them with "
        f"{_RECIPE}, which is not installed. --target deepseek-recipe tests DeepSeek's own release "
        "of that parser."
    )


SGLANG = PythonEngine(
    name="sglang",
    targets={
        "sglang": BuiltIn("sglang", sees_tokens=True),
        "sglang-grammar": BuiltIn("sglang", is_grammar=True, sees_tokens=True),
    },
    environment=Environment(
        "sglang", Path(__file__).parent, needs_torch=True, optional=(f"{_RECIPE}==0.2.3",)
    ),
    left_out=_left_out,
    parsers={
        "deepseek_v41": "deepseekv41/deepseek-v41",
        "deepseek_v4": "deepseekv4/deepseek-v4",
        "deepseek_v3_2": "deepseekv32/deepseek-v3",
        "deepseek_v3_1": "deepseekv31/deepseek-v3",
        "deepseek_v3": "deepseekv3/deepseek-v3",
        "qwen3_coder": "qwen3_coder/qwen3",
        "nemotron3": "qwen3_coder/nemotron_3",
        "nemotron_nano": "qwen3_coder/nemotron_3",
        "glm47": "glm47/glm45",
        "kimi_k2": "kimi_k2/kimi_k2",
        "kimi_k3": "kimi_k3/kimi_k3",
        "minimax_m2": "minimax-m2/minimax",
        "minimax_m3": "minimax-m3/minimax-m3",
        "gemma4": "gemma4/gemma4",
        "hermes": "hermes/qwen3",
        "qwen25": "qwen",
        "llama3_json": "llama3",
        "mistral": "mistral",
        "mistral_args": "mistral",
        "glm45": "glm/glm45",
    },
)
