"""Does a survey's tasks, in this process or in several, and gives the results in order."""

import multiprocessing
import signal
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor

from callfuzz.targets.engines import Engines
from callfuzz.targets.processes import die_with_parent
from callfuzz.user_tools.work import Done, Job, Surveyor, Task

# Enough to keep the others busy while one is held up by a large tool.
_AHEAD_PER_WORKER = 8

_surveyor: Surveyor


def _start(job: Job) -> None:
    global _surveyor
    die_with_parent()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The survey decides what Ctrl-C ends.
    _surveyor = Surveyor(job, Engines(job.setup))


def _do(task: Task) -> Done:
    return _surveyor.do(task)


class Crew:
    def __init__(self, job: Job, engines: Engines, workers: int) -> None:
        self._workers, self._alone = workers, Surveyor(job, engines)
        self._pool = None
        if workers > 1:
            context = multiprocessing.get_context("spawn")
            self._pool = ProcessPoolExecutor(workers, context, _start, (job,))

    def do(self, tasks: Iterable[Task]) -> Iterator[Done]:
        """Takes tasks only a few ahead of the results, so that they may be endless."""
        if not self._pool:
            yield from map(self._alone.do, tasks)
            return
        pending: deque[Future[Done]] = deque()
        try:
            for task in tasks:
                pending.append(self._pool.submit(_do, task))
                if len(pending) >= self._workers * _AHEAD_PER_WORKER:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
