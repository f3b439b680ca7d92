"""Asks libFuzzer which input to mutate next, and whether an input reached new code."""

import importlib.util
import json
import platform
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from callfuzz.errors import UsageError
from callfuzz.extras import how_to_install
from callfuzz.targets.worker import Worker, WorkerCommand

MAX_INPUT_BYTES = 8192
_RUNTIME = "ubsan_with_fuzzer.so"
# For all the requests of one input, each of which the ordinary bridge has answered in time.
_SECONDS = 10.0
_FLAGS = (
    f"-max_len={MAX_INPUT_BYTES}",
    "-mutate_depth=1",  # So that each parent is one of the kept inputs.
    "-reload=0",
    "-verbosity=0",
    "-print_funcs=0",
    # `Worker` keeps the time, since a wait for the next request is no hang. Zero is not "never".
    "-timeout=100000000",
)


def find_runtime() -> Path:
    """The library with libFuzzer in it, which has to be loaded before the instrumented bridge."""
    if sys.platform != "linux":
        reason = f"runs on Linux only, and this is {platform.system()}"
    elif not ((spec := importlib.util.find_spec("atheris")) and spec.origin):
        reason = (
            f"needs Atheris, which is not installed. {how_to_install('atheris')}\n"
            "Atheris supports Python 3.11 to 3.13, and without a wheel it needs Clang to build; "
            f"this is Python {platform.python_version()} on {platform.machine()}"
        )
    elif (runtime := Path(spec.origin).parent.with_name(_RUNTIME)).exists():
        return runtime
    else:
        reason = f"needs {runtime}, which this build of Atheris lacks. Install Atheris from a wheel"
    raise UsageError(f"--fuzzer atheris {reason}. The default fuzzer works without it.")


@dataclass(frozen=True)
class Harness:
    """All that a process needs to start libFuzzer."""

    runtime: Path
    library: Path
    # For libFuzzer's own files.
    scratch: Path
    workers: int = 1
    # By family, the strings in the source of the crates.
    literals: dict[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Feedback:
    # It reached new code, or all that its parent did with fewer bytes.
    kept: bool
    # The input that it makes needless.
    replaced: bytes | None = None
    # libFuzzer died, and has forgotten the inputs before this one.
    restarted: bool = False


class Guide:
    def __init__(self, harness: Harness, seed: str) -> None:
        script = Path(__file__).with_name("probe.py")
        paths = map(str, (script, harness.runtime, harness.library, harness.scratch))
        argv = (sys.executable, "-P", *paths, f"-seed={Random(seed).randrange(1, 2**31)}", *_FLAGS)
        self.worker = Worker(WorkerCommand("Atheris", argv, _SECONDS))
        # The kept input that libFuzzer wants mutated next. Until it has kept one, a stand-in.
        self.parent = b""
        self._runs = 0

    def mutate(self, data: bytes) -> bytes:
        """One of libFuzzer's own mutations, some of which use values that the crates compared."""
        (reply,) = self.worker.ask([json.dumps({"data": data.hex()})])
        return bytes.fromhex(reply["data"]) if "data" in reply else data

    def run(self, data: bytes, requests: Sequence[str]) -> Feedback:
        """Credits the input with whatever the bridge's requests reach."""
        (reply,) = self.worker.ask([json.dumps({"data": data.hex(), "requests": requests})])
        expected, self._runs = self._runs + 1, reply.get("runs", 0)
        parent, self.parent = self.parent, bytes.fromhex(reply.get("parent", ""))
        if self._runs != expected:
            return Feedback(kept=False, restarted=True)
        return Feedback(reply["kept"], parent if reply["replaces"] else None)
