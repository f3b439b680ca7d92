from callfuzz.targets.python_engines.engine import PythonEngine
from callfuzz.targets.registry import ENGINES

PYTHON_ENGINES = {engine.name: engine for engine in ENGINES if isinstance(engine, PythonEngine)}


def interpreter(name, progress=print):
    return PYTHON_ENGINES[name].environment.python(progress)
