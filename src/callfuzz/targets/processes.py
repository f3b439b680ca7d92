"""Child processes that never outlive callfuzz, and neither does anything that they start."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import psutil

from callfuzz.errors import UsageError
from callfuzz.visible import safe

_PR_SET_PDEATHSIG = 1
_LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None


def die_with_parent() -> None:
    """Has the kernel end this process with its parent, even after `kill -9`. Linux only."""
    if _LIBC:
        _LIBC.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


@contextmanager
def spawned(command: Sequence[str], **options: Any) -> "Iterator[subprocess.Popen[bytes]]":
    """The process ends with the block, and so does whatever it started."""
    # A session of its own keeps Ctrl-C from the child, where it would look like a crash.
    with subprocess.Popen(command, start_new_session=True, **options) as child, guarded(child.pid):
        yield child


def output_of(*command: str, **options: Any) -> str:
    """What a short command prints. Its failure is a usage error."""
    options |= {"stdin": subprocess.DEVNULL, "encoding": "utf-8", "errors": "replace"}
    try:
        done = subprocess.run(command, capture_output=True, **options)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UsageError(f"cannot run {command[0]}: {error}") from None
    if done.returncode:
        raise UsageError(f"{command[0]} failed: {safe(done.stderr.strip()[-1000:])}")
    return str(done.stdout).strip()


@contextmanager
def guarded(pid: int) -> Iterator[None]:
    """Kills the process, with all that it started, when the block ends or this process does.

    For the latter, a shell waits on a pipe that closes even after `kill -9`.
    """
    killer = (sys.executable, "-P", "-m", __name__, str(pid))
    with subprocess.Popen(
        ("/bin/sh", "-c", 'read _; exec "$@"', "guard", *killer),
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as guard:
        try:
            yield
        finally:
            kill(pid)
            guard.kill()


def kill(pid: int) -> None:
    """The process and all that it started."""
    started = started_by(pid)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)  # This also takes what was forked since the list was made.
    for process in started:
        with suppress(psutil.Error):
            process.kill()


def started_by(pid: int) -> list[psutil.Process]:
    """The process and its descendants. Those whose parent has ended are known by their session."""
    found: dict[int, psutil.Process] = {}
    with suppress(psutil.Error):
        found[pid] = psutil.Process(pid)
        found |= {child.pid: child for child in found[pid].children(recursive=True)}
    for other in psutil.pids():
        with suppress(psutil.Error, OSError):
            if other not in found and ((leader := os.getsid(other)) == pid or leader in found):
                found[other] = psutil.Process(other)
    return list(found.values())


def cpu_seconds(pid: int) -> float:
    """Zero for a process that is gone."""
    with suppress(psutil.Error, OSError):
        if sys.platform == "linux":
            # The process's own CPU clock, as `clock_getcpuclockid` names it, counts nanoseconds.
            return time.clock_gettime(~pid << 3 | 2)
        return float(sum(psutil.Process(pid).cpu_times()[:2]))
    return 0.0


def describe_exit(code: int) -> str:
    if code >= 0:
        return f"exited with code {code}"
    return f"was ended by signal {-code} ({signal.strsignal(-code)})"


if __name__ == "__main__":
    kill(int(sys.argv[1]))
