"""The process that holds libFuzzer and the instrumented bridge. `Guide` is its client.

libFuzzer owns the main loop, so this serves requests from inside its mutator. It judges nothing:
whatever happens to it here, no finding and no saved input is lost.
"""

import ctypes
import hashlib
import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import atheris


class _Probe:
    def __init__(self, library: str, folder: Path) -> None:
        self._respond = ctypes.CDLL(library).callfuzz_respond
        self._respond.argtypes, self._respond.restype = [ctypes.c_char_p], None
        self._folder = folder
        self._requests: list[str] = []
        self._runs = 0
        # The last input and its parent.
        self._last: tuple[bytes, bytes] | None = None

    def mutate(self, parent: bytes, limit: int, _seed: int) -> bytes:
        if self._last is None:
            _say(protocol=1)
        else:
            tried, source = self._last
            kept = self._is_kept(tried)
            replaces = kept and not self._is_kept(source)
            _say(kept=kept, replaces=replaces, runs=self._runs, parent=parent.hex())
        while line := sys.stdin.buffer.readline():
            message = json.loads(line)
            data = bytes.fromhex(message["data"])
            if "requests" in message:
                self._requests, self._last = message["requests"], (data, parent)
                self._runs += 1
                return data
            _say(data=atheris.Mutate(data, min(limit, len(data) + 64)).hex())
        os._exit(0)  # libFuzzer would take an exception for a finding.

    def run(self, _data: bytes) -> None:
        requests, self._requests = self._requests, []
        for request in requests:
            self._respond(request.encode())

    def _is_kept(self, data: bytes) -> bool:
        """libFuzzer's only word on that is a file, which it names after the input's digest."""
        return (self._folder / hashlib.sha1(data, usedforsecurity=False).hexdigest()).exists()


def _say(**message: Any) -> None:
    sys.stdout.write(json.dumps(message) + "\n")
    sys.stdout.flush()


def main(runtime: str, library: str, scratch: str, *flags: str) -> None:
    # Each binds to the one before as it loads. Under LD_PRELOAD, libFuzzer would miss the mutator.
    (mutator,) = Path(atheris.__file__).parent.glob("custom_mutator.*.so")
    for path in (mutator, runtime):
        ctypes.CDLL(str(path), ctypes.RTLD_GLOBAL)
    folder = Path(tempfile.mkdtemp(dir=scratch))
    probe = _Probe(library, folder)
    arguments = [sys.argv[0], str(folder), f"-artifact_prefix={scratch}/", *flags]
    atheris.Setup(arguments, probe.run, custom_mutator=probe.mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
