"""The pool of `--fuzzer atheris`: local workers, each with libFuzzers of its own."""

import multiprocessing
import shutil
import signal
import traceback
from contextlib import suppress
from itertools import count
from multiprocessing.connection import Connection
from pathlib import Path

from callfuzz.errors import UsageError
from callfuzz.runner.campaign.events import OwnFault
from callfuzz.runner.campaign.pool import _READY, LocalPool, _Slot
from callfuzz.runner.campaign.working import Job
from callfuzz.runner.engines import DYNAMO_PARSERS, Engines
from callfuzz.runner.guided.guide import Harness, find_runtime
from callfuzz.runner.guided.working import GuidedRunner
from callfuzz.targets.cache import Progress
from callfuzz.targets.dynamo.instrumented import EDGES, instrumented
from callfuzz.targets.dynamo.selection import select
from callfuzz.targets.processes import die_with_parent


class GuidedPool(LocalPool):
    def __init__(self, job: Job, workers: int, directory: Path, progress: Progress) -> None:
        if set(job.setup.named or job.setup.defaults).isdisjoint(DYNAMO_PARSERS):
            raise UsageError(
                "--fuzzer atheris is guided by Dynamo's parsers, and none is under test. "
                f"Add one of {', '.join(DYNAMO_PARSERS)} with --target, or use the default fuzzer."
            )
        runtime = find_runtime()
        library = instrumented(select(job.plan.engines.dynamo), EDGES, progress)
        self._harness = Harness(runtime, library, directory.resolve() / ".atheris", workers)
        self._harness.scratch.mkdir(exist_ok=True)
        self._numbers = count()
        super().__init__(job, workers)

    def _start(self) -> _Slot:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        arguments = (self._job, theirs, self._harness, next(self._numbers))
        process = context.Process(target=_serve, args=arguments, daemon=True)
        process.start()
        theirs.close()
        return _Slot(process, ours)

    def close(self) -> None:
        super().close()
        shutil.rmtree(self._harness.scratch, ignore_errors=True)


def _serve(job: Job, connection: Connection, harness: Harness, number: int) -> None:
    die_with_parent()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(EOFError, BrokenPipeError, ConnectionResetError):
        try:
            with Engines(job.setup) as engines:
                runner = GuidedRunner(job, engines, connection.send, harness, number)
                connection.send(_READY)
                while True:
                    runner.run(*connection.recv())
        except UsageError as error:
            connection.send(UsageError(str(error)))
        except (EOFError, BrokenPipeError, ConnectionResetError):
            raise
        except Exception:
            connection.send(OwnFault(traceback.format_exc()))
