"""The process that matches patterns for `patterns.py`: a line of JSON in, and one out."""

import json
import re
import signal
import sys
import time
import warnings
from contextlib import suppress
from functools import lru_cache

import regress

# Browsers take `\_` and `[\w-.]`, so schemas have them, but Unicode mode is stricter.
_LAX = re.compile(r"(\\[dswDSW])-|-(?=\\[dswDSW])|\\([\W_])|\\.", re.ASCII | re.DOTALL)
_SURROGATE = re.compile("[\ud800-\udfff]")


def _strictly(lax: re.Match[str]) -> str:
    if lax[2]:
        return f"\\u{{{ord(lax[2]):x}}}"
    return (lax[1] or "") + "\\x2d" if lax[0].endswith("-") else lax[0]


@lru_cache(maxsize=512)
def _compiled(pattern: str, whole: bool) -> regress.Regex | re.Pattern[str] | None:
    """Python's dialect is for what ECMAScript cannot read, such as `(?P<name>` from pydantic."""
    with suppress(regress.RegressError, UnicodeError):
        strict = _LAX.sub(_strictly, pattern)
        regex = regress.Regex(strict, "u")
        return regress.Regex(f"^(?:{strict})$", "u") if whole else regex
    refusals = (re.error, Warning, ValueError, OverflowError, RecursionError)
    with suppress(*refusals), warnings.catch_warnings(action="error"):
        return re.compile(pattern, re.ASCII)
    return None


def _find(pattern: str, text: str, whole: bool) -> str | bool | None:
    if (regex := _compiled(pattern, whole)) is None:
        return None
    if isinstance(regex, re.Pattern):
        match = regex.fullmatch(text) if whole else regex.search(text)
        return match[0] if match else False
    found = regex.find(text := _SURROGATE.sub("\ufffd", text))
    return text.encode()[found.range()].decode() if found else False


def main() -> None:
    for line in sys.stdin.buffer:
        seconds, *request = json.loads(line)
        signal.setitimer(signal.ITIMER_PROF, seconds)  # With no handler, it ends the process.
        started = time.thread_time()
        found = _find(*request)
        print(json.dumps([found, time.thread_time() - started]), flush=True)


if __name__ == "__main__":
    main()
