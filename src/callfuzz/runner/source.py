"""A source of work. Runs differ in this, and share the pool, the pipeline and the record."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from callfuzz.exact_json import JsonObject
from callfuzz.finding import Finding
from callfuzz.runner.events import Done
from callfuzz.runner.plan import Unit


class Stage(NamedTuple):
    """Units that may run side by side. The next stage is asked for once they are done."""

    units: Iterator[Unit]
    # By the run's own clock, when it ends even if units are left.
    until: float | None = None


class Source(Protocol):
    def stages(self) -> Iterator[Stage]: ...

    def finish(self, done: Done) -> None: ...

    def reward(self, finding: Finding) -> None:
        """Told of each new finding."""

    def state(self) -> JsonObject | None:
        """What it needs in order to resume or report, beyond the record and the units done."""
