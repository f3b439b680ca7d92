"""What runs on a Ray node: a local pool of one, with engines that the node can start."""

import hashlib
import os
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from callfuzz.errors import UsageError
from callfuzz.runner.events import Event
from callfuzz.runner.plan import Unit
from callfuzz.runner.pool import LocalPool
from callfuzz.runner.units import Job
from callfuzz.targets.cache import cache_dir, made_once
from callfuzz.targets.engines import Setup
from callfuzz.targets.registry import ENGINE_NAMED, ENGINES
from callfuzz.targets.worker import WorkerCommand

_POLL_SECONDS = 1.0


@dataclass(frozen=True)
class NodeJob:
    """All that a node is sent, once."""

    job: Job
    # By its path, each program that runs anywhere, so that the node needs no compiler.
    programs: dict[str, bytes]
    folder: Path
    version: str


def for_nodes(job: Job) -> NodeJob:
    portable = {engine.name for engine in ENGINES if engine.is_portable}
    if base := job.setup.base:  # The pinned release. A node installs none of it.
        base = replace(base, commands=tuple(c for c in base.commands if c.name in portable))
        job = replace(job, setup=replace(job.setup, base=base))
    commands = (*job.setup.commands, *(base.commands if base else ()))
    programs = {c.argv[0]: Path(c.argv[0]).read_bytes() for c in commands if c.name in portable}
    return NodeJob(job, programs, Path.cwd(), version("callfuzz"))


class NodeWorker:
    def start(self, node_job: NodeJob) -> list[Event]:
        if (here := version("callfuzz")) != node_job.version:
            raise UsageError(f"it has callfuzz {here}; install {node_job.version} on every node")
        if node_job.folder.is_dir():  # A --parser-command may hold relative paths.
            os.chdir(node_job.folder)
        job = node_job.job
        self._pool = LocalPool(replace(job, setup=_set_up_here(job.setup, node_job)), 1)
        return []

    def begin(self, unit: Unit, seconds_left: float | None) -> list[Event]:
        self._pool.submit(unit, seconds_left)
        return self.poll()

    def poll(self) -> list[Event]:
        """Returns with the first event, so that a finding is saved while its unit goes on."""
        events = list(self._pool.events(_POLL_SECONDS))
        while self._pool.busy() and (more := list(self._pool.events(0))):
            events += more
        return events

    def stop(self) -> None:
        self._pool.close()


def _set_up_here(setup: Setup, node_job: NodeJob) -> Setup:
    commands = tuple(_on_this_node(command, node_job) for command in setup.commands)
    return replace(setup, commands=commands, base=setup.base and _set_up_here(setup.base, node_job))


def _on_this_node(command: WorkerCommand, node_job: NodeJob) -> WorkerCommand:
    """A built-in engine's program lies elsewhere on a node than where the run began."""
    if program := node_job.programs.get(command.argv[0]):
        path = _unpacked(Path(command.argv[0]).name, program)
        return replace(command, argv=(str(path), *command.argv[1:]))
    if (engine := ENGINE_NAMED.get(command.name)) and engine.command:
        return engine.command(node_job.job.plan.engines, lambda _: None)
    return command


def _unpacked(name: str, content: bytes) -> Path:
    def write(draft: Path) -> None:
        draft.write_bytes(content)
        draft.chmod(0o755)

    folder = cache_dir() / "shipped" / hashlib.sha256(content).hexdigest()[:16]
    return made_once(folder / name, write, lambda _: None)
