"""A schema's patterns, in ECMAScript's dialect as JSON Schema demands.

`regress` backtracks in native code, where nothing can interrupt it. So it runs in a process of its
own, which the kernel ends at the limit of CPU time, and which otherwise ends with its input.
"""

import atexit
import json
import os
import re
import signal
import subprocess
import sys
import threading
import warnings
from contextlib import suppress
from functools import lru_cache
from typing import cast

from callfuzz import cpu_limit

_PROPERTY = re.compile(r"\\[pP]\{[^}]*\}")
_PIECE = re.compile(rf"{_PROPERTY.pattern}|\\u\{{\w+\}}|\\.|\(\?<(?![=!])|.", re.DOTALL)
_SOME_CHARACTERS = "".join(map(chr, range(32, 127))) + "éÉßñΩωжЖאع٣कあカ字한\u0301€—😀"


def matches(pattern: str, text: str, *, whole: bool = False) -> bool | None:
    """Anywhere in the text, unless `whole`. None for a pattern that cannot be read."""
    found = _find(pattern, text, whole)
    return None if found is None else found is not False


def first_match(pattern: str, text: str) -> str | None:
    found = _find(pattern, text, False)
    return found if isinstance(found, str) else None


def approximation(pattern: str) -> re.Pattern[str] | None:
    """Near enough in Python's dialect to draw strings from, which `matches` must then confirm."""
    if matches(pattern, "") is None:
        return None
    pieces, in_class = [], False
    with suppress(re.error, Warning, ValueError, OverflowError, RecursionError):
        for piece in _PIECE.findall(pattern):
            in_class = piece == "[" or (in_class and piece != "]")
            if _PROPERTY.fullmatch(piece):
                members = re.escape("".join(c for c in _SOME_CHARACTERS if matches(piece, c)))
                piece = members if in_class else f"[{members}]"
            elif piece.startswith("\\u{"):
                piece = re.escape(chr(int(piece[3:-1], 16)))
            pieces.append("(?P<" if piece == "(?<" and not in_class else piece)
        with warnings.catch_warnings(action="error"):
            return re.compile("".join(pieces), re.ASCII)  # JSON Schema's `\d` and `\w` are ASCII.
    return None


@lru_cache(maxsize=2048)
def _find(pattern: str, text: str, whole: bool) -> str | bool | None:
    """What was matched, or False."""
    with cpu_limit.refused_if_slow("a schema"):
        if not (
            reply := _matcher.ask(json.dumps([cpu_limit.seconds_left(), pattern, text, whole]))
        ):
            raise cpu_limit.TooSlow(f"its pattern {pattern[:80]!r} backtracks on {text[:60]!r}")
        found, seconds = json.loads(reply)
        cpu_limit.check_time(seconds)
    return cast(str | bool | None, found)


class _Matcher:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[str] | None = None

    def ask(self, request: str) -> str:
        """Nothing if it ran out of time or memory."""
        with self._lock:
            for _ in range(2):  # Someone may have killed it since the last request.
                try:
                    if reply := self._exchange(request):
                        return reply
                except BaseException:
                    self.close()  # Its reply would be taken for that to the next request.
                    raise
                if (code := self.close()) == -signal.SIGPROF:
                    break
            if code > 0:
                raise RuntimeError(f"the process that matches patterns exited with code {code}")
            return ""

    def _exchange(self, request: str) -> str:
        self._process = process = self._process or subprocess.Popen(
            (sys.executable, "-P", "-m", "callfuzz.pattern_worker"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            encoding="ascii",
            start_new_session=True,
        )
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):
            print(request, file=process.stdin, flush=True)
        if not (reply := process.stdout.readline()):
            process.wait()
        return str(reply)

    def close(self) -> int:
        process, self._process = self._process, None
        if process is None:
            return 0
        with suppress(BrokenPipeError), process:
            process.kill()
        return process.wait()


def _start_anew() -> None:
    global _matcher
    _matcher = _Matcher()


_matcher = _Matcher()
os.register_at_fork(after_in_child=_start_anew)
atexit.register(lambda: _matcher.close())
