import json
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
    library, templates = build.built(progress)
    settings = {
        "library": str(library),
        "templates": str(templates),
        "release": {"engine": _PACKAGE, "version": build.version()},
        "modes": {name: "grammar" if t.is_grammar else "stream" for name, t in _TARGETS.items()},
    }
    argv = (sys.executable, "-P", "-m", "callfuzz.targets.llama_cpp.worker", json.dumps(settings))
    return WorkerCommand("llama-cpp", argv, _REPLY_SECONDS)


LLAMA_CPP = Engine(name="llama-cpp", targets=_TARGETS, command=_command, has_matcher=True)
