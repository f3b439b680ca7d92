"""Starts a worker in an engine's interpreter: `python launch.py ADAPTER SETTINGS`."""

import importlib
import json
import os
import sys


def main() -> None:
    # The engines print and log to standard output, from the moment that they are imported.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    adapter = importlib.import_module(f"adapters.{sys.argv[1]}")
    importlib.import_module("adapters.protocol").serve(adapter, json.loads(sys.argv[2]), replies)


if __name__ == "__main__":
    main()
