import sys

from callfuzz.targets.cache import Progress
from callfuzz.targets.engine import BuiltIn, Engine
from callfuzz.targets.llama_cpp import build
from callfuzz.targets.options import EngineOptions
from callfuzz.targets.worker import WorkerCommand

_PACKAGE = "llama-cpp-python"
_REPLY_SECONDS = 8.0
_TARGETS = {
    "llama-cpp": BuiltIn(_PACKAGE, "llama.cpp's common_chat_parse", is_constrained=True),
    "llama-cpp-grammar": BuiltIn(_PACKAGE, "llama.cpp's GBNF grammar for tools", is_grammar=True),
}


def _command(_: EngineOptions, progress: Progress) -> WorkerCommand:
    paths = map(str, build.built(progress))
    argv = (sys.executable, "-P", "-m", "callfuzz.targets.llama_cpp.worker", *paths)
    return WorkerCommand("llama-cpp", argv, _REPLY_SECONDS)


LLAMA_CPP = Engine(name="llama-cpp", targets=_TARGETS, command=_command, has_matcher=True)
