"""Progress on standard error: one live line on a terminal, and plain lines in a log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from rich.console import Console
from rich.live import Live
from rich.text import Text

from callfuzz.finding import Finding
from callfuzz.reports.terminal import badge, console, show_line
from callfuzz.runner.record import Record

_SECONDS_BETWEEN_LINES = 10


def say(message: str) -> None:
    show_line(console(errors=True), message)


class RunProgress:
    def __init__(self, record: Record, out: Console, live: Live | None) -> None:
        self._record, self._out, self._live = record, out, live
        self._last_line = time.monotonic()
        self._new = sum(finding.is_new() for finding in record.findings)
        self._causes: set[str] = set()

    def __call__(self, finding: Finding | None) -> None:
        if finding and finding.is_new():
            self._new += 1
            if finding.cause not in self._causes:  # Its other targets follow in the summary.
                self._causes.add(finding.cause)
                mark = ("BROKEN ", "bold red") if finding.change else badge(finding)
                show_line(self._out, mark, finding.signature())
        if self._live:
            self._live.update(Text(self._status()))
        elif time.monotonic() - self._last_line > max(
            _SECONDS_BETWEEN_LINES, self._record.seconds / 10
        ):
            self._last_line = time.monotonic()
            self._out.print(self._status())

    def _status(self) -> str:
        record, plan = self._record, self._record.plan
        seconds = f"{record.seconds:.0f}" + (f"/{plan.seconds:.0f}" if plan.seconds else "")
        cases = f"{record.tally.cases:,}" + (f"/{plan.cases:,}" if plan.cases else "")
        if record.status:
            return f"{record.seconds:.0f} s, {record.status}"
        found = "broken" if plan.against else "new findings"
        return f"{seconds} s, {cases} cases, {self._new} {found}"


@contextmanager
def run_progress(record: Record) -> Iterator[RunProgress]:
    out = console(errors=True)
    live = Live(console=out, transient=True, redirect_stdout=False) if out.is_terminal else None
    with live or nullcontext():
        yield RunProgress(record, out, live)
