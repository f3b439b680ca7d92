from pathlib import Path

from callfuzz.targets.engine import BuiltIn
from callfuzz.targets.python_engines.engine import PythonEngine
from callfuzz.targets.python_engines.environment import Environment

DEEPSEEK_RECIPE = PythonEngine(
    name="deepseek-recipe",
    targets={
        "deepseek-recipe": BuiltIn("deepseek-recipe", sees_tokens=True),
    },
    environment=Environment("deepseek-recipe", Path(__file__).parent),
    # It takes a model's version in place of a parser's name.
    parsers={
        "deepseek_v41": "DeepseekV41Flash",
        "deepseek_v4": "DeepseekV4Pro",
    },
)
