from callfuzz.targets.python_engines.engine import PythonEngine
from callfuzz.targets.registry import ENGINES

# Not the servers, which have tests of their own.
PYTHON_ENGINES = {engine.name: engine for engine in ENGINES if type(engine) is PythonEngine}


def interpreter(name, progress=print):
    return PYTHON_ENGINES[name].environment.python(progress)
