"""What every pool of workers keeps track of, and the pool of local processes."""

import gc
import multiprocessing
import signal
import time
import traceback
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from multiprocessing.connection import Connection, wait
from typing import Any, TypeAlias, cast

from callfuzz.errors import UsageError
from callfuzz.formats.registry import load_families
from callfuzz.runner.events import Done, Event, OwnFault
from callfuzz.runner.plan import Unit
from callfuzz.runner.tally import Tally
from callfuzz.runner.units import Job, UnitRunner
from callfuzz.targets import processes
from callfuzz.targets.cache import keep_hypothesis_in_cache
from callfuzz.targets.engines import Engines
from callfuzz.targets.memory import release_free_memory

_READY = "ready"
_ALLOCATIONS_PER_COLLECTION = 50_000
# Each release takes about half as long as a unit.
_UNITS_PER_RELEASE = 64
MOST_ATTEMPTS = 3

RunnerFactory: TypeAlias = Callable[[Job, Engines, Callable[[Event], None]], UnitRunner]


@dataclass(frozen=True)
class Task:
    unit: Unit
    deadline: float | None
    attempts: int = 1


class Pool(ABC):
    """Ready for work once it is made. A lost worker's unit goes to whichever worker is free."""

    def __init__(self) -> None:
        # By each worker that can take work, what it has in hand.
        self._tasks: dict[Any, Task | None] = {}
        self._waiting: deque[Task] = deque()

    @abstractmethod
    def _begin(self, worker: Any, unit: Unit, seconds_left: float | None) -> None: ...

    @abstractmethod
    def events(self, timeout: float) -> Iterator[Event]:
        """Whatever arrives, after waiting at most `timeout` seconds for the first."""

    @abstractmethod
    def close(self) -> None: ...

    def idle(self) -> int:
        """How many more units it can take now."""
        return sum(task is None for task in self._tasks.values())

    def busy(self) -> bool:
        # With every worker still starting, the units that are yet to come must not be dropped.
        return bool(self._waiting) or not self._tasks or any(self._tasks.values())

    def submit(self, unit: Unit, seconds_left: float | None) -> None:
        deadline = None if seconds_left is None else time.monotonic() + seconds_left
        self._waiting.append(Task(unit, deadline))
        self._dispatch()

    def _dispatch(self) -> None:
        for worker in [w for w, task in self._tasks.items() if not task][: len(self._waiting)]:
            self._tasks[worker] = task = self._waiting.popleft()
            self._begin(worker, task.unit, task.deadline and task.deadline - time.monotonic())

    def _lose(self, worker: Any) -> Iterator[Event]:
        if (task := self._tasks.pop(worker, None)) and task.attempts < MOST_ATTEMPTS:
            self._waiting.append(replace(task, attempts=task.attempts + 1))
        elif task:
            name = f"unit {task.unit.index} ({task.unit.family})"
            yield OwnFault(f"{name} killed its worker {MOST_ATTEMPTS} times")
            yield Done(task.unit, Tally())


def _serve(connection: Connection, make_runner: RunnerFactory) -> None:
    processes.die_with_parent()
    if (parent := multiprocessing.parent_process()) and not parent.is_alive():
        return  # It died while this process was loading, too early for the kernel to tell us.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The run decides what Ctrl-C ends.
    keep_hypothesis_in_cache()  # On a Ray node, no command line has done so.
    with suppress(EOFError, BrokenPipeError, ConnectionResetError):
        job: Job = connection.recv()
        try:
            load_families(job.plan.engines.family_files)
            with Engines(job.setup) as engines:
                runner = make_runner(job, engines, connection.send)
                # Cases hold next to no cycles, and looking for them costs a tenth of the time.
                gc.freeze()
                gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
                connection.send(_READY)
                for number in count(1):
                    runner.run(*connection.recv())
                    if number % _UNITS_PER_RELEASE == 0:
                        release_free_memory()
        except UsageError as error:
            connection.send(UsageError(str(error)))
        except (EOFError, BrokenPipeError, ConnectionResetError):
            raise
        except Exception:
            connection.send(OwnFault(traceback.format_exc()))


class LocalPool(Pool):
    """A worker is known by the connection to it."""

    def __init__(self, job: Job, workers: int) -> None:
        super().__init__()
        self._job = job
        self._processes: dict[Connection, multiprocessing.process.BaseProcess] = {}
        try:
            for _ in range(workers):
                self._start()
            for worker in self._processes:
                with suppress(EOFError, OSError):  # Found dead later, and started again.
                    if isinstance(message := _receive(worker), OwnFault):
                        raise RuntimeError(message.problem)
        except BaseException:
            self.close()
            raise

    def _runner_factory(self) -> RunnerFactory:
        """Asked once for each process that is started."""
        return UnitRunner

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        arguments = (theirs, self._runner_factory())
        process = context.Process(target=_serve, args=arguments, daemon=True)
        process.start()
        theirs.close()
        self._processes[ours], self._tasks[ours] = process, None
        # As an argument, a large job would block `start` for good if the process died unread.
        with suppress(OSError):
            ours.send(self._job)

    def _begin(self, worker: Connection, unit: Unit, seconds_left: float | None) -> None:
        with suppress(OSError):
            worker.send((unit, seconds_left))

    def events(self, timeout: float) -> Iterator[Event]:
        for worker in cast(list[Connection], wait(self._processes, timeout)):
            try:
                message = _receive(worker)
            except (EOFError, OSError):
                self._end(worker)
                self._start()
                yield from self._lose(worker)
                continue
            if isinstance(message, Done):
                self._tasks[worker] = None
            if message != _READY:
                yield cast(Event, message)
        self._dispatch()

    def _end(self, worker: Connection) -> None:
        process = self._processes.pop(worker)
        worker.close()
        if not self._tasks[worker]:  # It ends its engines, and all that they started, by itself.
            process.join(timeout=1)
        if process.is_alive() and process.pid:
            processes.kill(process.pid)
        process.join()

    def close(self) -> None:
        for worker in list(self._processes):
            self._end(worker)


def _receive(worker: Connection) -> Event | str:
    message: Event | str | UsageError = worker.recv()
    if isinstance(message, UsageError):
        raise message
    return message
