"""Starts a worker in an engine's interpreter: `python launch.py FOLDER WORKER [SETTINGS]`."""

import importlib
import json
import os
import sys
import types
from pathlib import Path


def main() -> None:
    # The engines print and log to standard output, from the moment that they are imported.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    # callfuzz is not installed here, and what lies beside it must not shadow the engine's packages.
    here = Path(__file__).resolve().parent
    sys.path[:] = [folder for folder in sys.path if Path(folder).resolve() != here]
    sys.modules["callfuzz"] = package = types.ModuleType("callfuzz")
    package.__path__ = [str(here.parents[1])]
    adapter = importlib.import_module(f"callfuzz.targets.{sys.argv[1]}.adapter")
    for settings in sys.argv[3:]:
        worker = importlib.import_module(f"callfuzz.targets.{sys.argv[2]}")
        worker.serve(adapter, json.loads(settings), replies)


if __name__ == "__main__":
    main()
