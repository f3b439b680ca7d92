"""Child processes that never outlive callfuzz."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

_PR_SET_PDEATHSIG = 1
_LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None


def die_with_parent() -> None:
    """Has the kernel end this process with its parent, even after `kill -9`. Linux only.

    Elsewhere a worker ends when its input closes, which only a hung one fails to notice.
    """
    if _LIBC:
        _LIBC.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def spawn(command: Sequence[str], **options: Any) -> "subprocess.Popen[bytes]":
    # A session of its own keeps Ctrl-C from the child, where it would look like a crash.
    return subprocess.Popen(command, start_new_session=True, preexec_fn=die_with_parent, **options)


def stop(process: "subprocess.Popen[bytes]") -> None:
    """Ends the process and whatever it started."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    for pipe in (process.stdin, process.stdout, process.stderr):
        if pipe:
            with suppress(OSError):
                pipe.close()


def cpu_seconds(pid: int) -> float:
    """Zero for a process that is gone."""
    if sys.platform == "linux":
        # The process's own CPU clock, as `clock_getcpuclockid` names it, counts nanoseconds.
        with suppress(OSError):
            return time.clock_gettime(~pid << 3 | 2)
        return 0.0
    import psutil

    with suppress(psutil.Error):
        return float(sum(psutil.Process(pid).cpu_times()[:2]))
    return 0.0


def describe_exit(code: int) -> str:
    if code >= 0:
        return f"exited with code {code}"
    return f"was ended by signal {-code} ({signal.strsignal(-code)})"
