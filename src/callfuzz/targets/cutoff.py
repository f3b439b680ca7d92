"""The moment from which a run that is out of time no longer waits for its engines."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field


class CutOff(BaseException):
    """Not an `Exception`, so that nothing on the way takes it for a fault."""


@dataclass(frozen=True)
class _Cutoff:
    moment: float
    allowance: float | None
    first_asked: dict[object, float] = field(default_factory=dict)


_cutoff: ContextVar[_Cutoff | None] = ContextVar("cutoff", default=None)


@contextmanager
def cut_off_at(moment: float | None, *, allowance: float | None = None) -> Iterator[None]:
    """From that moment of `time.monotonic`, a request to a worker raises `CutOff`.

    With an `allowance` it is gentle, and raises nothing. Each worker has that many seconds more,
    and then its full time for the request in hand, since only that shows a hang. The requests
    behind it are answered as `unsupported`.
    """
    token = _cutoff.set(None if moment is None else _Cutoff(moment, allowance))
    try:
        yield
    finally:
        _cutoff.reset(token)


def is_gentle() -> bool:
    return (cutoff := _cutoff.get()) is not None and cutoff.allowance is not None


def check(worker: object, *, between_requests: bool) -> None:
    if (cutoff := _cutoff.get()) is None:
        return
    now, moment = time.monotonic(), cutoff.moment
    if cutoff.allowance is not None:
        moment = max(moment, cutoff.first_asked.setdefault(worker, now)) + cutoff.allowance
    if now > moment and (between_requests or cutoff.allowance is None):
        raise CutOff
