"""This side of the XGrammar worker."""

import sys

from callfuzz.targets.matching import Matching
from callfuzz.targets.worker import Worker, WorkerCommand

COMPILE_SECONDS = 8.0


class XGrammar(Matching):
    def __init__(self) -> None:
        argv = (sys.executable, "-P", "-m", "callfuzz.targets.xgrammar.worker")
        env = {"OPENBLAS_NUM_THREADS": "1"}  # numpy would start a spinning thread for each core.
        super().__init__(Worker(WorkerCommand("xgrammar", argv, COMPILE_SECONDS, env)))
