"""The worker's side of the JSON-lines protocol, for any adapter.

An adapter is a module with `ENGINE` (its distribution's name), `note(profile)`, and a class
`Server(profile, vocabulary)` with `parse(case)` and, if the engine builds grammars, `tag(case)`.
"""

import json
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from types import FrameType
from typing import Any, TextIO

from callfuzz.targets.python_engines.events import reply_of
from callfuzz.targets.python_engines.profile import Data, Profile, Refused, Unsupported
from callfuzz.targets.python_engines.vocabulary import Vocabulary

# The CPU time that one answer may take. Checks of growth send long texts to slow parsers.
_SECONDS, _SECONDS_PER_BYTE = 2.0, 1 / 2000


class _OutOfTime(BaseException):
    """No `Exception`, since the engines catch those and carry on."""


def serve(adapter: Any, settings: Data, replies: TextIO) -> None:
    profiles = {entry["family"]: Profile(**entry) for entry in settings["profiles"]}

    @cache
    def server(family: str) -> Any:
        return adapter.Server(profiles[family], Vocabulary(profiles[family], settings["tokenizer"]))

    # A tokenizer or an engine that does not load is a fault of the set-up, and never a finding.
    server(next(iter(profiles)))
    print(json.dumps(_greeting(adapter, settings, profiles)), file=replies, flush=True)
    for line in sys.stdin.buffer:
        request = json.loads(line)
        case, mode = request["case"], settings["targets"][request["target"]]["mode"]
        answer = _tag if mode == "grammar" else _events
        seconds = _SECONDS + _SECONDS_PER_BYTE * len(line)
        try:
            reply = _reply(answer, server(case["family"]), case, seconds)
        except Exception as error:
            reply = {"error": f"cannot serve {case['family']}: {error!r}", "kind": "unsupported"}
        print(json.dumps(reply), file=replies, flush=True)


def _greeting(adapter: Any, settings: Data, profiles: dict[str, Profile]) -> Data:
    path = settings["tokenizer"]
    tokens = f"Token ids come from {Path(path).name if path else 'a tokenizer of single bytes'}."
    targets = {}
    for name, target in settings["targets"].items():
        how = tokens if target["mode"] == "stream" else "The tag applies once reasoning has ended."
        notes = {f: f"{adapter.note(profiles[f])} {how}" for f in target["families"]}
        release = {"engine": adapter.ENGINE, "version": version(adapter.ENGINE)}
        targets[name] = {**target, **release, "notes": notes}
    return {"protocol": 1, "targets": targets}


@contextmanager
def _cpu_limit(seconds: float) -> Iterator[None]:
    """Ends a hang without a restart, whatever the load. One in native code is the supervisor's."""
    modules = len(sys.modules)

    def expire(_signal: int, frame: FrameType | None) -> None:
        nonlocal modules
        before, modules = modules, len(sys.modules)
        # A lazy import is no part of the parse, and one that is cut short would break the engine.
        files = (caller.f_code.co_filename for caller, _ in traceback.walk_stack(frame))
        if before == modules and not any(file.startswith("<frozen importlib") for file in files):
            raise _OutOfTime

    signal.signal(signal.SIGPROF, expire)
    signal.setitimer(signal.ITIMER_PROF, seconds, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _reply(answer: Callable[[Any, Data], Data], server: Any, case: Data, seconds: float) -> Data:
    try:
        with _cpu_limit(seconds):
            return answer(server, case)
    except _OutOfTime:
        return {"error": "was still running at its limit of CPU time", "kind": "timeout"}
    except Unsupported as error:
        return {"error": str(error), "kind": "unsupported"}
    except Refused as error:
        return {"error": str(error), "kind": "refused"}
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in Rust is no `Exception`.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        file = Path(frame.filename)
        said = f"{type(error).__name__}: {error} ({file.name}:{frame.lineno})"
        # Native code has no frames. Any other error raised here means that the API has changed.
        native = isinstance(error, RuntimeError) or not isinstance(error, Exception)
        if file.parent == Path(__file__).parent and not native:
            return {"error": f"the adapter does not fit this engine: {said}", "kind": "unsupported"}
        return {"error": said, "kind": "crash"}


def _tag(server: Any, case: Data) -> Data:
    # Both engines hold a tag back until reasoning ends, so no tag describes such an output.
    return {"tag": None if case["starts_in_reasoning"] else server.tag(case)}


def _events(server: Any, case: Data) -> Data:
    return reply_of(server.parse(case), case)
