"""A limit on CPU time, for the work that a user's schema can make endless."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn


class TooSlow(BaseException):
    """Not an `Exception`, so that no library on the way takes it for a failure of its own."""


def _give_up(*_: object) -> NoReturn:
    raise TooSlow


@contextmanager
def cpu_limit(seconds: float) -> Iterator[None]:
    """A signal, because nothing else stops a regular expression that backtracks. Not nestable."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGVTALRM, _give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
