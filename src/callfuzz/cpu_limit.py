"""A limit on CPU time, for the work that a user's schema can make endless."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NoReturn

from callfuzz.errors import UsageError

SECONDS = 4.0
# On the thread's own CPU clock.
_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)


class TooSlow(BaseException):
    """Not an `Exception`, so that no library on the way takes it for a failure of its own.

    Its text, if it has one, names the part of the schema that is to blame.
    """


def _give_up(*_: object) -> NoReturn:
    raise TooSlow


@contextmanager
def cpu_limit(seconds: float = SECONDS) -> Iterator[None]:
    """Raises `TooSlow`. Inside another limit it adds nothing.

    A signal stops any Python code, but reaches the main thread alone. Others stop at `check_time`.
    """
    if _deadline.get() is not None:
        yield
        return
    token = _deadline.set(time.thread_time() + seconds)
    if is_main := threading.current_thread() is threading.main_thread():
        previous = signal.signal(signal.SIGVTALRM, _give_up)
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        try:
            if is_main:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
                signal.signal(signal.SIGVTALRM, previous)
        finally:
            _deadline.reset(token)


def seconds_left() -> float:
    deadline = _deadline.get()
    return SECONDS if deadline is None else max(deadline - time.thread_time(), 0.001)


def check_time(spent_elsewhere: float = 0.0) -> None:
    """Raises if the limit is past. CPU time that another process spent on the work counts too."""
    if (deadline := _deadline.get()) is None:
        return
    if spent_elsewhere:
        _deadline.set(deadline := deadline - spent_elsewhere)
    if time.thread_time() > deadline:
        raise TooSlow


@contextmanager
def refused_if_slow(subject: str) -> Iterator[None]:
    """Past the limit, a usage error. A caller with a `cpu_limit` of its own gets `TooSlow`."""
    if _deadline.get() is not None:
        yield
        return
    try:
        with cpu_limit(SECONDS):
            yield
    except TooSlow as error:
        cause = str(error) or "look for a `$ref` that is reached in very many ways"
        raise UsageError(
            f"{subject} takes longer than the limit of {SECONDS:g} s of CPU time: {cause}"
        ) from None
