"""The worker for llama.cpp's parser and grammar: `python -m … LIBRARY TEMPLATES`."""

import json
import sys
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from callfuzz import schemas
from callfuzz.formats import FAMILIES
from callfuzz.targets import walking
from callfuzz.targets.llama_cpp import build
from callfuzz.targets.llama_cpp.binding import Thrown
from callfuzz.targets.llama_cpp.engine import LLAMA_CPP
from callfuzz.targets.llama_cpp.models import MODELS
from callfuzz.targets.llama_cpp.server import Server
from callfuzz.targets.python_engines.events import reply_of
from callfuzz.targets.python_engines.profile import Data, Refused, Unsupported
from callfuzz.turn import Invocation

# The one error that the parser raises on purpose.
_NO_MATCH = "The model produced output that does not match"
_OF_THE_OUTPUT = ("chunks", "finish", "tokenization")


def _parse(server: Server, case: Data) -> Data:
    """The server always applies its grammar, so its parser meets no other text."""
    text = "".join(case["chunks"])
    try:
        match = _match(server, _tag_of(case), text, case["finish"] == "length")
    except Refused as error:
        raise Unsupported(f"the server refuses the request: {error}") from None
    if not match["accepts"]:
        raise Unsupported("its grammar rules this output out")
    try:
        return reply_of(server.start(case, text).parse(case["chunks"], case["finish"]), case)
    except Thrown as error:
        kind = "refused" if str(error).startswith(_NO_MATCH) else "crash"
        # Later lines only repeat the output.
        return {"error": str(error).partition("\n")[0], "kind": kind}


def _tag_of(case: Data) -> str:
    """The request itself, since the prompt that goes with it depends on the output."""
    return json.dumps({key: value for key, value in case.items() if key not in _OF_THE_OUTPUT})


def _tag(server: Server, case: Data) -> Data:
    try:
        has_grammar = bool(server.start(case, "").request.grammar)
    except Refused:
        has_grammar = True  # It has no fallback, so the refusal counts against the grammar.
    return {"tag": _tag_of(case) if has_grammar else None}


@lru_cache(maxsize=64)
def _match(server: Server, tag: str, text: str, may_go_on: bool) -> Data:
    """Kept, because a text is matched as a gate and again for each way in which it is chunked."""
    request = json.loads(tag)
    if _uses_unwritable_key(request, text):
        raise Unsupported("only a parser that knows the tool can tell where this key ends")
    generation = server.start(request, text)
    if not generation.accept_text(text):
        return {"accepts": False}
    if may_go_on or generation.can_end():
        return {"accepts": True}
    return {"accepts": False, "dead_end": generation.is_stuck()}


def _uses_unwritable_key(request: Data, text: str) -> bool:
    """llama.cpp's parser does know it, so it is no fault that the oracle cannot read the call."""
    family = FAMILIES[request["family"]]
    probes: list[Data] = []
    for root in (tool.get("parameters") for tool in request["tools"]):
        probes += ({key: 1} for key in _keys_in(text, schemas.alternatives(root, root)))
        probes += ({"a": {key: 1}} for key in _keys_in(text, schemas.reachable(root)))
    return not all(family.can_write(Invocation("f", arguments)) for arguments in probes)


def _keys_in(text: str, objects: Iterable[Data]) -> list[str]:
    return [key for schema in objects for key in schema.get("properties", ()) if key in text]


def _respond(server: Server, request: Data) -> Data:
    try:
        if "case" in request:
            answer = _tag if LLAMA_CPP.targets[request["target"]].is_grammar else _parse
            return answer(server, request["case"])
        if "pieces" in request:
            generation = server.start(json.loads(request["tag"]), "".join(request["pieces"]))
            return {"text": walking.follow(generation, request["pieces"], request["endings"])}
        return _match(server, request["tag"], request["text"], request.get("may_go_on", False))
    except Unsupported as error:
        return {"error": str(error), "kind": "unsupported"}
    except Refused as error:
        return {"error": str(error), "kind": "refused"}


def _note(family: str) -> str:
    first, *others = (f"models/templates/{name}.jinja" for name in MODELS[family].templates)
    rest = "".join(f" In reasoning, the template is {name}." for name in others)
    return f"As llama-server serves it with --chat-template-file {first}.{rest}"


def main() -> None:
    server = Server(*map(Path, sys.argv[1:]))
    notes = {family: _note(family) for family in MODELS}
    about = {"version": build.version(), "families": list(MODELS), "notes": notes}
    targets = {
        name: {"mode": "grammar" if t.is_grammar else "stream", "engine": t.package, **about}
        for name, t in LLAMA_CPP.targets.items()
    }
    print(json.dumps({"protocol": 1, "targets": targets}), flush=True)
    for line in sys.stdin.buffer:
        print(json.dumps(_respond(server, json.loads(line))), flush=True)


if __name__ == "__main__":
    main()
