"""Runs units on a Ray cluster, one actor to a core."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import Any

from callfuzz.errors import UsageError
from callfuzz.runner.events import Done, Event
from callfuzz.runner.plan import Unit
from callfuzz.runner.pool import MOST_ATTEMPTS, Pool
from callfuzz.runner.ray import cluster as ray_cluster
from callfuzz.runner.ray.node import NodeWorker, for_nodes
from callfuzz.runner.units import Job
from callfuzz.targets.cache import Progress

# How long a run waits with no worker at all. A node may have an engine to install first.
_NO_WORKER_SECONDS = 600.0
# How long the first worker waits for the others. Any that come later join the run then.
_LATE_WORKER_SECONDS = 10.0
_STOP_SECONDS = 2.0


class RayPool(Pool):
    """A worker is an actor. A lost one is replaced, though its core may never come back."""

    def __init__(self, job: Job, address: str, workers: int | None, progress: Progress) -> None:
        super().__init__()
        # By each call that is under way: its actor, and how often that one's start has failed.
        self._calls: dict[Any, tuple[Any, int]] = {}
        self._progress = progress
        with ExitStack() as stack:
            self._ray = ray = stack.enter_context(ray_cluster.connected(address, workers))
            stack.callback(self._stop_actors)
            self._node_job = ray.put(for_nodes(job))
            self._actors = ray.remote(num_cpus=1, scheduling_strategy="SPREAD")(NodeWorker)
            workers = workers or max(int(ray.cluster_resources().get("CPU", 0)), 1)
            progress(f"Starting workers on Ray: {workers}")
            for _ in range(workers):
                self._start()
            self._await_workers()
            self._cleanup = stack.pop_all()

    def _start(self, failed_starts: int = 0) -> None:
        actor = self._actors.remote()
        self._calls[actor.start.remote(self._node_job)] = actor, failed_starts

    def _await_workers(self) -> None:
        self._last_with_worker = time.monotonic()
        while not self.idle():
            list(self.events(0.2))
        deadline = time.monotonic() + _LATE_WORKER_SECONDS
        while self._calls and time.monotonic() < deadline:
            list(self.events(0.2))

    def _begin(self, worker: Any, unit: Unit, seconds_left: float | None) -> None:
        self._calls[worker.begin.remote(unit, seconds_left)] = worker, 0

    def events(self, timeout: float) -> Iterator[Event]:
        if (calls := list(self._calls)) and self._ray.wait(calls, timeout=timeout)[0]:
            for call in self._ray.wait(calls, num_returns=len(calls), timeout=0)[0]:
                yield from self._receive(call, *self._calls.pop(call))
        self._dispatch()
        if self._tasks:
            self._last_with_worker = time.monotonic()
        elif time.monotonic() - self._last_with_worker > _NO_WORKER_SECONDS:
            raise UsageError(
                f"--ray: the cluster has had no free core for {_NO_WORKER_SECONDS / 60:g} minutes; "
                "see `ray status`, then carry on with --resume"
            )

    def _receive(self, call: Any, actor: Any, failed_starts: int) -> Iterator[Event]:
        errors = self._ray.exceptions
        try:
            events: list[Event] = self._ray.get(call)
        except errors.RayTaskError as error:
            if isinstance(error.cause, UsageError):
                raise UsageError(f"on a Ray node: {error.cause}") from None
            raise
        except errors.RayError as error:
            yield from self._replace(actor, failed_starts + (actor not in self._tasks), error)
            return
        if self._tasks.get(actor) and not any(isinstance(event, Done) for event in events):
            self._calls[actor.poll.remote()] = actor, 0
        else:
            self._tasks[actor] = None
        yield from events

    def _replace(self, lost: Any, failed_starts: int, error: Exception) -> Iterator[Event]:
        if failed_starts >= MOST_ATTEMPTS:
            raise UsageError(
                f"--ray: a worker does not start. Is callfuzz installed on every node?\n{error}"
            )
        self._progress("Lost a worker on Ray; starting another")
        self._ray.kill(lost)
        self._start(failed_starts)
        yield from self._lose(lost)

    def _stop_actors(self) -> None:
        """Ray ends them anyway as the run disconnects, but not what their engines have started."""
        with suppress(self._ray.exceptions.RayError):
            if stops := [actor.stop.remote() for actor in self._tasks]:
                self._ray.wait(stops, num_returns=len(stops), timeout=_STOP_SECONDS)

    def close(self) -> None:
        self._cleanup.close()
