"""The C functions of `bridge/bridge.cpp`."""

import ctypes
import json
import weakref
from collections.abc import Sequence
from ctypes import c_bool, c_char_p, c_size_t, c_void_p
from pathlib import Path
from typing import Any

_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "error": (c_char_p,),
    "template": (c_void_p, c_char_p, c_char_p),
    "request": (c_void_p, c_void_p, c_char_p),
    "free": (None, c_void_p),
    "describe": (c_char_p, c_void_p),
    "parse": (c_char_p, c_void_p, c_char_p, c_bool),
    "restart": (None, c_void_p),
    "accept": (c_bool, c_void_p, c_char_p, c_size_t),
    "can_end": (c_bool, c_void_p),
}


class Thrown(Exception):
    """llama.cpp threw an exception, which its server sends to the client as an error."""


class Bridge:
    def __init__(self, path: Path) -> None:
        self._library = ctypes.CDLL(str(path))
        for name, (result, *arguments) in _SIGNATURES.items():
            function = getattr(self._library, f"bridge_{name}")
            function.restype, function.argtypes = result, arguments

    def call(self, name: str, *arguments: object) -> Any:
        result = getattr(self._library, f"bridge_{name}")(*arguments)
        if result is None and _SIGNATURES[name][0]:
            raise Thrown(self.call("error").decode(errors="replace"))
        return result


class Request:
    """The parser and the grammar that llama.cpp derives from a template and a request's body."""

    def __init__(self, bridge: Bridge, template: int, body: str) -> None:
        self._call = bridge.call
        self._pointer = bridge.call("request", template, body.encode())
        weakref.finalize(self, bridge.call, "free", self._pointer)
        about = json.loads(bridge.call("describe", self._pointer))
        self.generation_prompt: str = about["generation_prompt"]
        self.grammar: str = about["grammar"]
        # The special tokens whose text the parser is shown.
        self.preserved_tokens: list[str] = about["preserved_tokens"]

    def parse(self, chunks: Sequence[str], *, streamed: bool) -> Any:
        """The events of the protocol."""
        return json.loads(self._call("parse", self._pointer, json.dumps(chunks).encode(), streamed))

    def restart(self) -> None:
        self._call("restart", self._pointer)

    def accept(self, data: bytes) -> bool:
        return bool(self._call("accept", self._pointer, data, len(data)))

    def can_end(self) -> bool:
        return bool(self._call("can_end", self._pointer))
