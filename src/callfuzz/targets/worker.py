"""A supervised process that speaks JSON lines. Its death or silence becomes a reply."""

import json
import os
import select
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from typing import IO, cast

import msgspec

from callfuzz.errors import UsageError
from callfuzz.exact_json import Json, JsonObject
from callfuzz.targets import cutoff, processes
from callfuzz.targets.stopwatch import Stopwatch
from callfuzz.visible import quoted, safe

PROTOCOL = 1
MAX_REPLY_BYTES = 64 * 2**20
_PIPE_BYTES = 2**16
_STDERR_KEPT = 2000
_START_SECONDS = 180.0
# A timeout counts only if it repeats alone, with this much more time.
_PATIENCE = 2.5
_LONGEST_HOLD_SECONDS = 600
NOT_ASKED = {"error": "was not asked, for lack of time", "kind": "unsupported"}


@dataclass(frozen=True)
class WorkerCommand:
    name: str
    argv: tuple[str, ...]
    # Seconds that one reply may take, as a `Stopwatch` counts them.
    timeout: float = 2.0
    env: dict[str, str] = field(default_factory=dict)
    start_timeout: float = _START_SECONDS
    # Its targets are named after the command, whatever the worker calls them.
    names_targets: bool = False


class _Stopped(Exception):
    def __init__(self, kind: str, error: str) -> None:
        self.reply = {"error": error, "kind": kind}


def _loads(line: bytearray) -> Json:
    """None for anything but JSON."""
    try:
        return msgspec.json.decode(line)
    except (msgspec.DecodeError, ValueError, RecursionError):
        with suppress(ValueError, RecursionError):
            return json.loads(line)  # It is slower, and also takes a lone surrogate.


class Worker:
    """Starts on first use, and again after each death."""

    def __init__(self, command: WorkerCommand) -> None:
        self.command = command
        self._process: subprocess.Popen[bytes] | None = None
        self._ending = ExitStack()
        self._greeting: JsonObject | None = None
        self._unread = bytearray()
        self._stderr = b""
        self._past_cpu_seconds = 0.0
        # The process and those that it had started when it greeted, as a shell wrapper does.
        self._pids: list[int] = []

    def start(self) -> None:
        """Returns at once, so that several workers can load side by side."""
        if self._process:
            return
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        argv, env = self.command.argv, os.environ | self.command.env
        try:
            child = processes.spawned(argv, bufsize=0, env=env, **pipes)
            self._process = self._ending.enter_context(child)
        except OSError as error:
            raise self._error(f"cannot be started: {argv[0]}: {error.strerror}") from None
        for pipe in self._pipes():
            os.set_blocking(pipe.fileno(), False)
        self._greeting, self._unread, self._stderr = None, bytearray(), b""
        self._pids = [self._process.pid]

    def greeting(self) -> JsonObject:
        self.start()
        if self._greeting is None:
            replies: list[JsonObject] = []
            try:
                self._exchange(b"", 1, replies, self.command.start_timeout)
            except _Stopped as stopped:
                raise self._error(f"sent no greeting: it {stopped.reply['error']}") from None
            if replies[0].get("protocol") != PROTOCOL:
                raise self._error(f'must greet with a line that has "protocol": {PROTOCOL}')
            self._greeting = replies[0]
            self._pids += [process.pid for process in processes.started_by(self._pids[0])[1:]]
        return self._greeting

    def ask(self, requests: Sequence[str], timeout: float | None = None) -> list[JsonObject]:
        """One reply for each request line."""
        replies: list[JsonObject] = []
        try:
            while len(replies) < len(requests):
                self._ask_until_failure(requests, replies, timeout or self.command.timeout)
                if cutoff.is_gentle() and replies[-1].get("kind") == "timeout":
                    break  # The next requests may each take as long.
        except cutoff.CutOff:
            if not cutoff.is_gentle():
                raise
        return replies + [NOT_ASKED] * (len(requests) - len(replies))

    def cpu_seconds(self) -> float:
        """Of every process that this worker has been."""
        return self._past_cpu_seconds + sum(map(processes.cpu_seconds, self._pids))

    def close(self) -> None:
        self._past_cpu_seconds = self.cpu_seconds()
        self._process, self._pids = None, []
        self._ending.close()

    def _ask_until_failure(
        self, requests: Sequence[str], replies: list[JsonObject], timeout: float
    ) -> None:
        cutoff.check(self, between_requests=True)
        with suppress(_Stopped):
            self._send(requests[len(replies) :], replies, timeout)
        # A worker may die with replies unsent, so the cause is sought one request at a time.
        for number, request in enumerate(requests[len(replies) :]):
            cutoff.check(self, between_requests=number > 0)
            try:
                self._send([request], replies, timeout * _PATIENCE)
            except _Stopped as stopped:
                replies.append(stopped.reply)
                return

    def _send(self, requests: Sequence[str], replies: list[JsonObject], timeout: float) -> None:
        self.greeting()
        lines = "".join(request + "\n" for request in requests).encode()
        self._exchange(lines, len(replies) + len(requests), replies, timeout)

    def _exchange(self, data: bytes, wanted: int, replies: list[JsonObject], limit: float) -> None:
        try:
            self._pump(memoryview(data), wanted, replies, limit)
        except BaseException:
            self.close()  # Half a conversation would put every later reply out of step.
            raise

    def _pump(self, data: memoryview, wanted: int, replies: list[JsonObject], limit: float) -> None:
        stdin, stdout, stderr = (pipe.fileno() for pipe in self._pipes())
        stopwatch, answered, pipes = Stopwatch(self._pids[0]), False, select.poll()
        pipes.register(stdout, select.POLLIN)
        pipes.register(stderr, select.POLLIN)
        if data and (data := data[self._write(stdin, data) :]):
            pipes.register(stdin, select.POLLOUT)
        while len(replies) < wanted:
            cutoff.check(self, between_requests=answered)
            answered = False
            if stopwatch.held > _LONGEST_HOLD_SECONDS:
                raise self._error(f"was stopped or had no CPU for {_LONGEST_HOLD_SECONDS} s")
            # One last look, since the reply may have come while the time was being read.
            for ready, _ in pipes.poll(0 if stopwatch.used > limit else stopwatch.TICK * 1000):
                if ready == stdin:
                    if not (data := data[self._write(stdin, data) :]):
                        pipes.unregister(stdin)
                elif ready == stderr:
                    if not self._read_stderr():
                        pipes.unregister(stderr)
                elif lines := self._read_lines(stdout):
                    replies.extend(map(self._parse, lines))
                    stopwatch.reset()
                    answered = True
            if stopwatch.used > limit:
                raise _Stopped("timeout", f"gave no answer within {limit:g} s")
            stopwatch.update()
        if len(replies) > wanted or self._unread.strip():
            raise self._error("printed more than one line for a request")

    @staticmethod
    def _write(descriptor: int, data: memoryview) -> int:
        try:
            return os.write(descriptor, data)
        except BlockingIOError:
            return 0
        except BrokenPipeError:
            return len(data)  # The end of its output tells why.

    def _read_stderr(self) -> bool:
        block = self._pipes()[2].read(_PIPE_BYTES) or b""
        self._stderr = (self._stderr + block)[-_STDERR_KEPT:]
        return bool(block)

    def _read_lines(self, descriptor: int) -> list[bytearray]:
        if not (block := os.read(descriptor, _PIPE_BYTES)):
            raise _Stopped("crash", self._last_words())
        self._unread += block
        if len(self._unread) > MAX_REPLY_BYTES:
            raise self._error(f"printed a line longer than {MAX_REPLY_BYTES // 2**20} MiB")
        if b"\n" not in block:
            return []
        *lines, self._unread = self._unread.split(b"\n")
        return [line for line in lines if line.strip()]

    def _last_words(self) -> str:
        assert self._process
        try:
            how = processes.describe_exit(self._process.wait(timeout=2))
        except subprocess.TimeoutExpired:
            how = "closed its output"
        self._read_stderr()
        said = self._stderr.decode(errors="replace").strip()
        return f"{how}: {safe(said)}" if said else how

    def _parse(self, line: bytearray) -> JsonObject:
        if isinstance(reply := _loads(line), dict):
            return reply
        shown = quoted(line[:200].decode(errors="replace"))
        raise self._error(
            f"printed {shown}, which is no JSON object; log to standard error instead"
        )

    def _pipes(self) -> tuple[IO[bytes], ...]:
        assert self._process
        pipes = self._process.stdin, self._process.stdout, self._process.stderr
        return cast("tuple[IO[bytes], ...]", pipes)

    def _error(self, problem: str) -> UsageError:
        self.close()
        return UsageError(f"the worker for {self.command.name} {problem}")
