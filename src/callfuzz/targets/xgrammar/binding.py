"""XGrammar's compiler and matcher, loaded without torch.

`import xgrammar` needs 5.7 GB of packages and several seconds. Its native library needs neither,
but is private API: so every use of it is here, the version is pinned, and `tox -e xgrammar-api`
holds this module to the public API. Only the worker process imports it, so the stand-in package
never shadows a host program's own `import xgrammar`.
"""

import importlib
import importlib.util
import sys
from functools import cache, lru_cache
from typing import Any

_BYTES = [bytes([byte]) for byte in range(256)]
_RAW_VOCABULARY = 0


@cache
def _module(name: str) -> Any:
    if "xgrammar" not in sys.modules:
        spec = importlib.util.find_spec("xgrammar")
        if spec is None:
            raise ModuleNotFoundError("xgrammar is not installed")
        # A package that is never executed: its submodules import, and its `__init__` does not.
        sys.modules["xgrammar"] = importlib.util.module_from_spec(spec)
        importlib.import_module("xgrammar.load_binding")
    return importlib.import_module(f"xgrammar.{name}")


@cache
def _compiler(with_vocabulary: bool) -> Any:
    core = _module("base")._core
    vocabulary = _BYTES if with_vocabulary else []
    tokenizer = core.TokenizerInfo(vocabulary, _RAW_VOCABULARY, None, None, False)
    return core.GrammarCompiler(tokenizer, 1, False, -1, False)


@lru_cache(maxsize=16)
def _compiled(tag: str, with_vocabulary: bool) -> Any:
    return _compiler(with_vocabulary).compile_structural_tag(tag)


def load() -> None:
    _compiler(False)
    _module("builtin_structural_tag")


def builtin_tag(model: str, **request: Any) -> str:
    tag = _module("builtin_structural_tag").get_model_structural_tag(model, **request)
    return str(tag.model_dump_json())


class Matcher:
    """Only `next_bytes` needs the vocabulary, which makes compiling several times slower."""

    def __init__(self, tag: str, *, with_vocabulary: bool = False) -> None:
        grammar = _compiled(tag, with_vocabulary)
        self._matcher = _module("base")._core.GrammarMatcher(grammar, None, True, -1, None)

    def accept(self, data: bytes) -> bool:
        """Takes all of the data, or none."""
        return bool(self._matcher.accept_string(data, False))

    def can_end(self) -> bool:
        return bool(self._matcher.is_completed())

    def next_bytes(self) -> list[int]:
        import numpy

        mask = numpy.zeros((1, len(_BYTES) // 32), dtype=numpy.int32)
        self._matcher.fill_next_token_bitmask(mask, 0, False)
        return [byte for byte in range(len(_BYTES)) if int(mask[0, byte // 32]) >> byte % 32 & 1]
