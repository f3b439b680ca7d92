"""Progress on standard error: one live line on a terminal, and plain lines in a log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.live import Live
from rich.text import Text

from callfuzz.finding import Finding
from callfuzz.reports.terminal import badge, console
from callfuzz.runner.record import Record
from callfuzz.visible import safe

_SECONDS_BETWEEN_LINES = 10


def say(message: str) -> None:
    console(errors=True).print(safe(message))


class RunProgress:
    def __init__(self, record: Record, live: Live | None) -> None:
        self._record, self._live = record, live
        self._out = live.console if live else console(errors=True)
        self._last_line = time.monotonic()
        self._new = sum(finding.is_new() for finding in record.findings)
        self._causes: set[str] = set()

    def __call__(self, finding: Finding | None) -> None:
        if finding and finding.is_new():
            self._new += 1
            if finding.cause not in self._causes:  # Its other targets follow in the summary.
                self._causes.add(finding.cause)
                mark = Text("BROKEN ", "bold red") if finding.change else badge(finding)
                self._out.print(Text.assemble(mark, safe(finding.signature())))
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
    if not out.is_terminal:
        yield RunProgress(record, None)
        return
    with Live(console=out, transient=True, redirect_stdout=False) as live:
        yield RunProgress(record, live)
