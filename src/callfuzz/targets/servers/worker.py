"""The worker of a server, in that server's interpreter. It relays requests and reads no reply.

An adapter is a module with `PACKAGE` (its distribution's name) and a class `Frontend(script, home,
variables)`, which has `knows(model)` and `port(model)`. The second starts what the model needs.
"""

import http.client
import json
import os
import sys
import tempfile
import traceback
from importlib.metadata import version
from typing import Any, TextIO

from callfuzz.targets.servers.scripted import Script, exchange

_LOG_KEPT = 1500


class _Log:
    """Takes the server's output, which has a line for each request, and the message of a panic."""

    def __init__(self) -> None:
        self.original = os.fdopen(os.dup(2), "w")
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        for descriptor in (1, 2):
            os.dup2(self._file.fileno(), descriptor)

    def clear(self) -> None:
        self._file.seek(0)  # The server shares this offset.
        self._file.truncate()

    def cause(self) -> str:
        """From the first panic on, or else the end."""
        self._file.seek(0)
        text = self._file.read().decode(errors="replace")
        _, panic, rest = text.partition("panicked at ")
        return (panic + "\n".join(rest.splitlines()[:2]))[:_LOG_KEPT] or text[-_LOG_KEPT:].strip()


def serve(adapter: Any, settings: dict[str, Any], replies: TextIO) -> None:
    log, script, models = _Log(), Script(), settings["models"]
    try:
        frontend = adapter.Frontend(script, settings["home"], settings["variables"])
        known = [name for name, model in models.items() if frontend.knows(model)]
        if not known:
            raise LookupError("this release has none of the parsers that callfuzz knows")
        frontend.port(models[known[0]])
        greeting = {"version": version(adapter.PACKAGE), "models": known}
        print(json.dumps({"protocol": 1, **greeting}), file=replies, flush=True)
        for line in sys.stdin.buffer:
            request = json.loads(line)
            log.clear()
            try:
                port = frontend.port(models[request["model"]])
            except Exception as error:
                reply: dict[str, Any] = {"not_started": f"{error}\n{log.cause()}".strip()}
            else:
                reply = _relay(request, port, script, log)
            print(json.dumps(reply), file=replies, flush=True)
    except Exception as error:
        said = "".join(traceback.format_exception_only(error))
        print(log.cause(), said, sep="\n", file=log.original, flush=True)
        os._exit(1)
    os._exit(0)  # A frontend's threads would hold up an ordinary exit.


def _relay(request: dict[str, Any], port: int, script: Script, log: _Log) -> dict[str, Any]:
    vars(script).update(vars(Script(request["steps"], request["finish"])))
    try:
        status, text = exchange(port, "/v1/chat/completions", request["body"])
        reply = {"status": status, "text": text}
    except (OSError, http.client.HTTPException) as error:
        reply = {"error": f"the server sent no response: {error} {log.cause()}", "kind": "crash"}
    if (cause := log.cause()).startswith("panicked at "):
        reply["panic"] = cause
    return reply | {name: getattr(script, name) for name in request["report"]}
