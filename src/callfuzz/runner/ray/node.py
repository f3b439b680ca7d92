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
from callfuzz.targets.cache import cache_dir, exclusive
from callfuzz.targets.dynamo.build import PROGRAM
from callfuzz.targets.engines import DYNAMO, prepare
from callfuzz.targets.peers.commands import PEER_TARGETS
from callfuzz.targets.worker import WorkerCommand

_POLL_SECONDS = 1.0


@dataclass(frozen=True)
class Parcel:
    """All that a node is sent, once."""

    job: Job
    # The bridge's program, so that the node needs no Rust. Empty if no target needs it.
    bridge: bytes
    folder: Path
    version: str


def pack(job: Job) -> Parcel:
    programs = (Path(c.argv[0]).read_bytes() for c in job.setup.commands if c.name == DYNAMO)
    return Parcel(job, next(programs, b""), Path.cwd(), version("callfuzz"))


class NodeWorker:
    def start(self, parcel: Parcel) -> list[Event]:
        if (here := version("callfuzz")) != parcel.version:
            raise UsageError(f"it has callfuzz {here}; install {parcel.version} on every node")
        if parcel.folder.is_dir():  # A --parser-command may hold relative paths.
            os.chdir(parcel.folder)
        job, own = parcel.job, {command.name: command for command in _own_commands(parcel)}
        commands = tuple(own.get(command.name, command) for command in job.setup.commands)
        self._pool = LocalPool(replace(job, setup=replace(job.setup, commands=commands)), 1)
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


def _own_commands(parcel: Parcel) -> list[WorkerCommand]:
    """The workers whose programs lie elsewhere on this node than where the run began."""
    job = parcel.job
    commands = [
        replace(command, argv=(str(_unpacked(parcel.bridge)), *command.argv[1:]))
        for command in job.setup.commands
        if command.name == DYNAMO
    ]
    if peers := tuple(target for target in job.setup.named if target in PEER_TARGETS):
        options = replace(job.plan.engines, targets=peers, dynamo=None, parser_commands=())
        commands += prepare(options).commands
    return commands


def _unpacked(bridge: bytes) -> Path:
    folder = cache_dir() / "shipped" / hashlib.sha256(bridge).hexdigest()[:16]
    program, draft = folder / PROGRAM, folder / "draft"
    with exclusive(folder, lambda _: None):
        if not program.exists():
            draft.write_bytes(bridge)
            draft.chmod(0o755)
            draft.replace(program)
    return program
