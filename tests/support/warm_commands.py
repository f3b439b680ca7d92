"""Runs callfuzz's command line in forks of one process that has loaded everything.

Most of a short command's time goes into starting Python three or four times: for the command, for
each process of its pool and for XGrammar's worker. Here each of them is a fork. They are still
separate processes, with the same pipes and pickles between them, and the engines are the real ones.
What a fork cannot show is a fresh interpreter: its imports, its hash seed and its empty modules.
"""

import gc
import json
import multiprocessing.util
import os
import pkgutil
import subprocess
import sys
import tempfile
import traceback
from functools import partial
from importlib import import_module
from pathlib import Path

STREAMS = ("stdin", "stdout", "stderr")
XGRAMMAR_WORKER = "callfuzz.targets.xgrammar.worker"


class WarmCommands:
    def __init__(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # A process with threads must not fork.
        self._server = subprocess.Popen([sys.executable, "-P", __file__], env=env, **pipes)

    def run(self, arguments, cwd, stdin):
        with tempfile.TemporaryDirectory() as folder:
            files = [Path(folder, name) for name in STREAMS]
            files[0].write_text(stdin or "", encoding="utf-8")
            request = [arguments, str(cwd), dict(os.environ), folder]
            self._server.stdin.write(json.dumps(request).encode() + b"\n")
            self._server.stdin.flush()
            code = int(self._server.stdout.readline())
            said = (file.read_text(encoding="utf-8") for file in files[1:])
            return subprocess.CompletedProcess(arguments, code, *said)

    def close(self):
        self._server.communicate()


def _load():
    from callfuzz import cli
    from callfuzz.corpus import store
    from callfuzz.targets import processes
    from callfuzz.targets.cache import keep_hypothesis_in_cache

    keep_hypothesis_in_cache()
    for module in pkgutil.iter_modules(cli.__path__, "callfuzz.cli."):
        import_module(module.name)
    import_module(XGRAMMAR_WORKER).binding.load()
    store.shipped = partial(_unless_narrowed, store.shipped(), store.shipped)
    processes.spawned = partial(_spawn_worker, processes.spawned)
    multiprocessing.util.spawnv_passfds = _spawn_for_pool
    gc.freeze()


def _unless_narrowed(whole_corpus, read_corpus, families=()):
    return read_corpus(families) if families else whole_corpus


def _spawn_worker(spawn, command, **options):
    if command[-1] == XGRAMMAR_WORKER:
        options["preexec_fn"] = partial(_in_place_of_exec, import_module(XGRAMMAR_WORKER).main)
    return spawn(command, **options)


def _spawn_for_pool(_python, command, descriptors):
    if not (pid := os.fork()):
        sys.argv = list(map(os.fsdecode, command[command.index("-c") + 1 :]))
        _in_place_of_exec(partial(exec, sys.argv[0], {}), descriptors)
    return pid


def _in_place_of_exec(main, kept=()):
    code = 1
    try:
        gc.freeze()  # What the parent left would close descriptors that are in use again.
        gc.enable()
        for descriptor in set(map(int, os.listdir("/dev/fd"))) - {0, 1, 2, *kept}:  # noqa: PTH208
            os.closerange(descriptor, descriptor + 1)
        sys.stdin = os.fdopen(0, closefd=False)
        main()
        code = 0
    except SystemExit as stop:
        code = stop.code or 0
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(code)


def _command(arguments, cwd, environment, folder):
    for descriptor, name in enumerate(STREAMS):
        with Path(folder, name).open("wb" if descriptor else "rb") as file:
            os.dup2(file.fileno(), descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = ["callfuzz", *arguments]
    _in_place_of_exec(import_module("callfuzz.cli").main)


if __name__ == "__main__":
    _load()
    for line in sys.stdin:
        if not (child := os.fork()):
            _command(*json.loads(line))
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
