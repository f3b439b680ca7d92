"""Differential fuzzing of LLM tool-call parsers and grammars. docs/api.md lists what is public."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from callfuzz.case import Case, Tool
    from callfuzz.result import Call, Result

__all__ = ["Call", "Case", "Result", "Tool"]
_MODULES = {"Call": "result", "Case": "case", "Result": "result", "Tool": "case"}


def __getattr__(name: str) -> object:
    # Lazy, because pytest imports this package for its plugin in suites that never use it.
    if name not in _MODULES:
        raise AttributeError(f"module 'callfuzz' has no attribute {name!r}")
    return getattr(import_module(f"callfuzz.{_MODULES[name]}"), name)
