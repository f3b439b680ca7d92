"""Runs units in local processes that the run can kill."""

import gc
import multiprocessing
import signal
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import Protocol, TypeAlias, cast

from callfuzz.errors import UsageError
from callfuzz.formats.registry import load_families
from callfuzz.runner.events import Done, Event, OwnFault
from callfuzz.runner.plan import Unit
from callfuzz.runner.tally import Tally
from callfuzz.runner.units import Job, UnitRunner
from callfuzz.targets import processes
from callfuzz.targets.cache import keep_hypothesis_in_cache
from callfuzz.targets.engines import Engines

_READY = "ready"
_ALLOCATIONS_PER_COLLECTION = 50_000
MOST_ATTEMPTS = 3

RunnerFactory: TypeAlias = Callable[[Job, Engines, Callable[[Event], None]], UnitRunner]


class Pool(Protocol):
    """Ready for work once it is made. A unit whose worker dies is run again."""

    def idle(self) -> int:
        """How many more units it can take now."""

    def busy(self) -> bool: ...

    def submit(self, unit: Unit, seconds_left: float | None) -> None: ...

    def events(self, timeout: float) -> Iterator[Event]:
        """Whatever arrives, after waiting at most `timeout` seconds for the first."""

    def close(self) -> None: ...


def given_up(unit: Unit) -> Iterator[Event]:
    yield OwnFault(f"unit {unit.index} ({unit.family}) killed its worker {MOST_ATTEMPTS} times")
    yield Done(unit, Tally())


def _serve(job: Job, connection: Connection, make_runner: RunnerFactory) -> None:
    processes.die_with_parent()
    if (parent := multiprocessing.parent_process()) and not parent.is_alive():
        return  # It died while this process was loading, too early for the kernel to tell us.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The run decides what Ctrl-C ends.
    keep_hypothesis_in_cache()  # On a Ray node, no command line has done so.
    with suppress(EOFError, BrokenPipeError, ConnectionResetError):
        try:
            load_families(job.plan.engines.family_files)
            with Engines(job.setup) as engines:
                runner = make_runner(job, engines, connection.send)
                # Cases hold next to no cycles, and looking for them costs a tenth of the time.
                gc.freeze()
                gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
                connection.send(_READY)
                while True:
                    runner.run(*connection.recv())
        except UsageError as error:
            connection.send(UsageError(str(error)))
        except (EOFError, BrokenPipeError, ConnectionResetError):
            raise
        except Exception:
            connection.send(OwnFault(traceback.format_exc()))


@dataclass
class _Slot:
    process: multiprocessing.process.BaseProcess
    connection: Connection
    task: tuple[Unit, float | None] | None = None
    attempts: int = 0


class LocalPool:
    def __init__(self, job: Job, workers: int) -> None:
        self._job = job
        self._slots: list[_Slot] = []
        try:
            for _ in range(workers):
                self._slots.append(self._start())
            for slot in self._slots:
                with suppress(EOFError, OSError):  # Found dead later, and started again.
                    if isinstance(message := self._receive(slot), OwnFault):
                        raise RuntimeError(message.problem)
        except BaseException:
            self.close()
            raise

    def _runner_factory(self) -> RunnerFactory:
        """Asked once for each process that is started."""
        return UnitRunner

    def _start(self) -> _Slot:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        arguments = (self._job, theirs, self._runner_factory())
        process = context.Process(target=_serve, args=arguments, daemon=True)
        process.start()
        theirs.close()
        return _Slot(process, ours)

    def idle(self) -> int:
        return sum(slot.task is None for slot in self._slots)

    def busy(self) -> bool:
        return self.idle() < len(self._slots)

    def submit(self, unit: Unit, seconds_left: float | None) -> None:
        slot = next(slot for slot in self._slots if slot.task is None)
        slot.task, slot.attempts = (unit, seconds_left), 1
        with suppress(OSError):
            slot.connection.send(slot.task)

    def events(self, timeout: float) -> Iterator[Event]:
        readable = wait([slot.connection for slot in self._slots], timeout)
        for slot in [slot for slot in self._slots if slot.connection in readable]:
            try:
                message = self._receive(slot)
            except (EOFError, OSError):
                yield from self._replace(slot)
                continue
            if isinstance(message, Done):
                slot.task = None
            if message != _READY:
                yield cast(Event, message)

    @staticmethod
    def _receive(slot: _Slot) -> Event | str:
        message: Event | str | UsageError = slot.connection.recv()
        if isinstance(message, UsageError):
            raise message
        return message

    def _replace(self, dead: _Slot) -> Iterator[Event]:
        self._end(dead)
        self._slots[self._slots.index(dead)] = slot = self._start()
        if dead.task and dead.attempts >= MOST_ATTEMPTS:
            yield from given_up(dead.task[0])
        elif dead.task:
            slot.task, slot.attempts = dead.task, dead.attempts + 1
            slot.connection.send(slot.task)

    @staticmethod
    def _end(slot: _Slot) -> None:
        slot.connection.close()
        if slot.task is None:  # It ends its engines, and all that they started, by itself.
            slot.process.join(timeout=1)
        if slot.process.is_alive() and slot.process.pid:
            processes.kill(slot.process.pid)
        slot.process.join()

    def close(self) -> None:
        for slot in self._slots:
            self._end(slot)
