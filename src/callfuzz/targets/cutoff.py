"""The moment from which a run that is out of time no longer waits for its engines."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_cutoff: ContextVar[tuple[float, bool] | None] = ContextVar("cutoff", default=None)


class CutOff(BaseException):
    """Not an `Exception`, so that nothing on the way takes it for a fault."""


@contextmanager
def cut_off_at(moment: float | None, *, gently: bool = False) -> Iterator[None]:
    """From that moment of `time.monotonic`, a request to a worker raises `CutOff`.

    `gently`, nothing is raised. The request in hand gets its full time, since only that shows a
    hang, and those behind it are answered as `unsupported`.
    """
    token = _cutoff.set(None if moment is None else (moment, gently))
    try:
        yield
    finally:
        _cutoff.reset(token)


def is_gentle() -> bool:
    return bool((cutoff := _cutoff.get()) and cutoff[1])


def check(*, between_requests: bool) -> None:
    if (cutoff := _cutoff.get()) is None:
        return
    moment, gently = cutoff
    if time.monotonic() > moment and (between_requests or not gently):
        raise CutOff
