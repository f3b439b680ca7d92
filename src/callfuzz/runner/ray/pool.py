"""Runs units on a Ray cluster, one actor to a core."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from typing import Any

from callfuzz.errors import UsageError
from callfuzz.runner.events import Done, Event
from callfuzz.runner.plan import Unit
from callfuzz.runner.pool import MOST_ATTEMPTS, given_up
from callfuzz.runner.ray import cluster as ray_cluster
from callfuzz.runner.ray.node import NodeWorker, for_nodes
from callfuzz.runner.units import Job
from callfuzz.targets.cache import Progress

# How long a run waits with no worker at all. A node may have an engine to install first.
_NO_WORKER_SECONDS = 600.0
# How long the first worker waits for the others. Any that come later join the run then.
_LATE_WORKER_SECONDS = 10.0
_STOP_SECONDS = 2.0


@dataclass(frozen=True)
class _Task:
    unit: Unit
    deadline: float | None
    attempts: int = 1


@dataclass(eq=False)
class _Slot:
    actor: Any
    # The one call to the actor that is under way, if any.
    call: Any
    failed_starts: int = 0
    ready: bool = False
    task: _Task | None = None


class RayPool:
    """A lost worker's unit goes to whichever is free, as its own core may never come back."""

    def __init__(self, job: Job, address: str, workers: int | None, progress: Progress) -> None:
        self._slots: list[_Slot] = []
        self._waiting: deque[_Task] = deque()
        self._progress = progress
        with ExitStack() as stack:
            self._ray = ray = stack.enter_context(ray_cluster.connected(address, workers))
            stack.callback(self._stop_actors)
            self._node_job = ray.put(for_nodes(job))
            self._actors = ray.remote(num_cpus=1, scheduling_strategy="SPREAD")(NodeWorker)
            workers = workers or max(int(ray.cluster_resources().get("CPU", 0)), 1)
            progress(f"Starting workers on Ray: {workers}")
            self._slots += [self._start() for _ in range(workers)]
            self._await_workers()
            self._cleanup = stack.pop_all()

    def _start(self, failed_starts: int = 0) -> _Slot:
        actor = self._actors.remote()
        return _Slot(actor, actor.start.remote(self._node_job), failed_starts)

    def _await_workers(self) -> None:
        self._last_with_worker = time.monotonic()
        while not self.idle():
            list(self.events(0.2))
        deadline = time.monotonic() + _LATE_WORKER_SECONDS
        while self.idle() < len(self._slots) and time.monotonic() < deadline:
            list(self.events(0.2))

    def _free(self) -> list[_Slot]:
        return [slot for slot in self._slots if slot.ready and slot.task is None]

    def idle(self) -> int:
        return len(self._free())

    def busy(self) -> bool:
        # With every worker still starting, the units that are yet to come must not be dropped.
        return bool(self._waiting) or not self.idle() or any(slot.task for slot in self._slots)

    def submit(self, unit: Unit, seconds_left: float | None) -> None:
        deadline = None if seconds_left is None else time.monotonic() + seconds_left
        self._waiting.append(_Task(unit, deadline))
        self._dispatch()

    def _dispatch(self) -> None:
        for slot in self._free()[: len(self._waiting)]:
            slot.task = task = self._waiting.popleft()
            left = None if task.deadline is None else task.deadline - time.monotonic()
            slot.call = slot.actor.begin.remote(task.unit, left)

    def events(self, timeout: float) -> Iterator[Event]:
        calling = {slot.call: slot for slot in self._slots if slot.call is not None}
        if calling and self._ray.wait(list(calling), timeout=timeout)[0]:
            for call in self._ray.wait(list(calling), num_returns=len(calling), timeout=0)[0]:
                yield from self._receive(calling[call])
        self._dispatch()
        if any(slot.ready for slot in self._slots):
            self._last_with_worker = time.monotonic()
        elif time.monotonic() - self._last_with_worker > _NO_WORKER_SECONDS:
            raise UsageError(
                f"--ray: the cluster has had no free core for {_NO_WORKER_SECONDS / 60:g} minutes; "
                "see `ray status`, then carry on with --resume"
            )

    def _receive(self, slot: _Slot) -> Iterator[Event]:
        errors = self._ray.exceptions
        try:
            events: list[Event] = self._ray.get(slot.call)
        except errors.RayTaskError as error:
            if isinstance(error.cause, UsageError):
                raise UsageError(f"on a Ray node: {error.cause}") from None
            raise
        except errors.RayError as error:
            yield from self._replace(slot, error)
            return
        slot.ready = True
        if any(isinstance(event, Done) for event in events):
            slot.task = None
        slot.call = slot.actor.poll.remote() if slot.task else None
        yield from events

    def _replace(self, lost: _Slot, error: Exception) -> Iterator[Event]:
        failed_starts = 0 if lost.ready else lost.failed_starts + 1
        if failed_starts >= MOST_ATTEMPTS:
            raise UsageError(
                f"--ray: a worker does not start. Is callfuzz installed on every node?\n{error}"
            )
        self._progress("Lost a worker on Ray; starting another")
        self._ray.kill(lost.actor)
        self._slots[self._slots.index(lost)] = self._start(failed_starts)
        if lost.task and lost.task.attempts >= MOST_ATTEMPTS:
            yield from given_up(lost.task.unit)
        elif lost.task:
            self._waiting.append(replace(lost.task, attempts=lost.task.attempts + 1))

    def _stop_actors(self) -> None:
        """Ray ends them anyway as the run disconnects, but not what their engines have started."""
        with suppress(self._ray.exceptions.RayError):
            if stops := [slot.actor.stop.remote() for slot in self._slots if slot.ready]:
                self._ray.wait(stops, num_returns=len(stops), timeout=_STOP_SECONDS)

    def close(self) -> None:
        self._cleanup.close()
