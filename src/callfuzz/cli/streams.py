"""Standard output and error, for a command whose reader may leave early, as `head` does.

The command then finishes its work unheard, so that its exit code still tells what it found. Left
alone, both Click and Rich would exit with 1, which is the code for a finding.
"""

import io
import os
from typing import Any, TextIO

from callfuzz.errors import UsageError


class _Stream(io.FileIO):
    holds_result = False

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self.fileno())
            if self.holds_result and not isinstance(error, BrokenPipeError):
                raise UsageError(f"standard output cannot be written: {error.strerror}") from None
            return len(data)


def reopened(stream: TextIO | None, *, holds_result: bool) -> TextIO:
    """Python has None for a stream that was closed from the start."""
    raw = _Stream(stream.fileno(), "w", closefd=False) if stream else _Stream(os.devnull, "w")
    raw.holds_result = holds_result
    encoding = stream.encoding if stream else "utf-8"
    return io.TextIOWrapper(
        io.BufferedWriter(raw), encoding, errors="backslashreplace", line_buffering=True
    )
