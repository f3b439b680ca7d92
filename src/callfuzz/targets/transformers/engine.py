from pathlib import Path

from callfuzz.targets.engine import BuiltIn
from callfuzz.targets.python_engines.engine import PythonEngine
from callfuzz.targets.python_engines.environment import Environment

TRANSFORMERS = PythonEngine(
    name="transformers",
    targets={"transformers": BuiltIn("transformers", sees_tokens=True)},
    environment=Environment("transformers", Path(__file__).parent),
    # The `model_type` for which it has a response template built in. Other models bring their own.
    parsers={
        "hermes": "qwen3",
        "qwen25": "qwen2",
        "qwen3_coder": "qwen3_5",
        "gemma4": "gemma4",
    },
)
