"""The time that a worker is answerable for, however busy the machine is.

While its processes compute, that is their CPU time. While they all sleep, as in a deadlock, it is
the time on the clock. While one is stopped, or waits for a CPU or a disk, it is none.
"""

import sys
import time
from pathlib import Path

import psutil

from callfuzz.targets import processes

_ASLEEP = (psutil.STATUS_SLEEPING, psutil.STATUS_IDLE, psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD)


class Stopwatch:
    """Looks at the processes once a tick, so a reply that comes sooner costs nothing."""

    TICK = 0.2

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self.reset()

    def reset(self) -> None:
        self.used = 0.0
        # For how long the worker has got nowhere, through no fault of its own.
        self.held = 0.0
        self._looked = time.monotonic()
        self._cpu: float | None = None

    def update(self) -> None:
        if (passed := time.monotonic() - self._looked) < self.TICK:
            return
        self._looked += passed
        cpu, asleep = 0.0, True
        for process in processes.started_by(self._pid):
            try:
                cpu += sum(process.cpu_times()[:4])  # With that of its children that have ended.
                asleep = asleep and all(thread.status() in _ASLEEP for thread in _threads(process))
            except (psutil.NoSuchProcess, FileNotFoundError, ProcessLookupError):
                asleep = False  # It has just ended, so something is going on.
            except (psutil.AccessDenied, PermissionError):
                continue
        computed, self._cpu = 0.0 if self._cpu is None else cpu - self._cpu, cpu
        # After a longer gap this process was held itself, and the worker may have been too.
        watched = min(passed, 2 * self.TICK)
        used = max(min(computed, passed), watched if asleep else 0.0)
        self.used += used
        self.held = 0.0 if used else self.held + watched


def _threads(process: psutil.Process) -> list[psutil.Process]:
    """Linux gives the state of a process's first thread alone, which may wait for the others."""
    if sys.platform != "linux":
        return [process]
    return [psutil.Process(int(task.name)) for task in Path(f"/proc/{process.pid}/task").iterdir()]
