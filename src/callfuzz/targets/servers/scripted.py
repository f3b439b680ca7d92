"""One exchange with a frontend whose model follows a script. Needs only the standard library."""

import http.client
import socket
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any

LOOPBACK = "127.0.0.1"
_START_SECONDS = 30.0


@dataclass
class Script:
    """What the model writes for the next request, and what it was given with that request."""

    steps: list[list[int]] = field(default_factory=list)
    finish: str = "stop"
    prompt: list[int] = field(default_factory=list)
    # One of `structural_tag`, `json` and `regex`, or nothing.
    constraint: dict[str, Any] = field(default_factory=dict)
    # The constraint holds from the first token, and does not wait for reasoning to end.
    covers_reasoning: bool = False


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return int(probe.getsockname()[1])


def exchange(port: int, path: str, body: str | None = None) -> tuple[int, str]:
    """The status and all that arrived. A stream that is cut gives its first part."""
    # On a kept connection, each stream would wait 40 ms for a delayed acknowledgement.
    headers = {"Content-Type": "application/json", "Connection": "close"}
    with closing(http.client.HTTPConnection(LOOPBACK, port)) as connection:
        connection.request("POST" if body else "GET", path, body and body.encode(), headers)
        response = connection.getresponse()
        try:
            data = response.read()
        except http.client.IncompleteRead as cut:
            data = cut.partial
        return response.status, data.decode()


def wait_for_model(port: int, name: str, check_alive: Callable[[], None]) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while time.monotonic() < deadline:
        check_alive()
        with suppress(ConnectionError):
            if f'"{name}"' in exchange(port, "/v1/models")[1]:
                return
        time.sleep(0.02)
    raise TimeoutError(f"the server did not list {name} within {_START_SECONDS:g} s")
