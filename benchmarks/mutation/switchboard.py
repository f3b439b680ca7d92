"""Turns the switches of a running program, and sees which of them it asks. See switch.rs."""

import mmap
import resource
import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from callfuzz.exact_json import JsonObject
from callfuzz.targets.engines import Engines, Setup, prepare
from callfuzz.targets.options import EngineOptions
from callfuzz.targets.stopwatch import Stopwatch
from callfuzz.targets.worker import Worker, _Stopped

# Until one mutant is singled out, a hang is only a hint and is not waited out.
_SECONDS_FOR_A_HINT, _SECONDS_FOR_A_HANG = 0.15, 1.5
MOST_MEMORY = 2**32


class Switchboard:
    def __init__(self, ids: Sequence[str]) -> None:
        """The ids are all of one length, and none of the program's may be missing."""
        self._ids, lines = ids, [f"00 {name}\n".encode() for name in ids]
        self._step, self._file = len(lines[0]), tempfile.NamedTemporaryFile()  # noqa: SIM115
        self._file.writelines(lines)
        self._file.flush()
        self._bytes, self._is_patient = mmap.mmap(self._file.fileno(), 0), False
        self.env = {"CALLFUZZ_SWITCHBOARD": self._file.name}

    def turn_on(self, ids: Collection[str]) -> None:
        """Turns the others off, and forgets which were asked."""
        self._bytes[:: self._step] = bytes(b"01"[name in ids] for name in self._ids)
        self._bytes[1 :: self._step] = b"0" * len(self._ids)

    def asked(self) -> set[str]:
        marks = self._bytes[1 :: self._step].decode()
        return {name for name, mark in zip(self._ids, marks, strict=True) if mark == "1"}

    def culprits(self, suspects: Collection[str], fails: Callable[[], object]) -> Iterator[str]:
        """Those that fail alone, found by halving. Each is on, alone, while it is yielded."""
        ids = sorted(suspects)
        self.turn_on(ids)
        if not ids or not fails():
            return
        if len(ids) > 1:
            for half in (ids[::2], ids[1::2]):
                yield from self.culprits(half, fails)
            return
        self._is_patient = True
        yield ids[0]
        self._is_patient = False

    def engines(self, crates: Path, base: Setup | None = None) -> Engines:
        """The default ones, whose bridge has these switches."""
        setup = prepare(EngineOptions(dynamo=str(crates)))
        (command,) = setup.commands
        command = replace(command, env=command.env | self.env)
        engines = Engines(replace(setup, commands=(command,), base=base))
        Stopwatch.TICK = _SECONDS_FOR_A_HINT / 3
        engines.workers[0].ask = partial(self._ask, engines.workers[0])
        return engines

    def _ask(self, bridge: Worker, requests: Sequence[str], _: object = None) -> list[JsonObject]:
        """Gives up a whole batch at its first hang, and asks nothing twice."""
        replies: list[JsonObject] = []
        bridge.start()
        resource.prlimit(bridge._pids[0], resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))
        # Harmony's first request loads a vocabulary.
        is_patient = self._is_patient or any('"harmony"' in line for line in requests[:1])
        seconds = _SECONDS_FOR_A_HANG if is_patient else _SECONDS_FOR_A_HINT
        try:
            bridge._send(requests, replies, seconds)
        except _Stopped as stopped:
            replies += [stopped.reply] * (len(requests) - len(replies))
        return replies
