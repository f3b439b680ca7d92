"""What a target returns for a case."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeAlias

from callfuzz import exact_json, records
from callfuzz.errors import choose, expect, required
from callfuzz.exact_json import Json, JsonObject

FAILURE_KINDS = ("refused", "crash", "timeout", "unsupported")
# Where an engine is installed differs by machine, and is nobody's business in a shared corpus.
_INSTALL_FOLDER = re.compile(r"/\S*/(registry/src/[^/\s]+|site-packages)/")


@dataclass(frozen=True)
class Call:
    name: str
    arguments: str


@dataclass(frozen=True)
class Delivery:
    """What a client can tell about a stream, beyond what it adds up to."""

    # For each byte that was sent, the number of chunks that had been read by then, summed.
    delay: int
    finish_reasons: tuple[str, ...] = ()


@dataclass(frozen=True)
class Result:
    """A parser's result."""

    reasoning: str = ""
    content: str = ""
    calls: tuple[Call, ...] = ()
    # The rules of streaming that its deltas broke, such as `renamed-call`.
    delta_errors: tuple[str, ...] = ()
    # The rest comes only from a server.
    finish_reason: str = ""
    # The rules of the chat completion protocol that it broke, such as `half-call`.
    protocol_errors: tuple[str, ...] = ()
    # The response to the same request without streaming, if that says something else.
    unstreamed: "Result | None" = None
    # What the model wrote in place of the case's text, which the server's grammar rules out.
    written: str = ""
    # The calls in the next prompt, once sent back as history, if not as the model would write them.
    history: str = ""
    # No delivery is more right than another, so only `--against` looks at it. It is not saved.
    delivery: Delivery | None = field(default=None, compare=False, repr=False)

    def to_json(self) -> JsonObject:
        calls = [{"name": call.name, "arguments": call.arguments} for call in self.calls]
        rest = {
            "delta_errors": list(self.delta_errors),
            "finish_reason": self.finish_reason,
            "protocol_errors": list(self.protocol_errors),
            "unstreamed": self.unstreamed and self.unstreamed.to_json(),
            "written": self.written,
            "history": self.history,
        }
        present = {key: value for key, value in rest.items() if value}
        return {"reasoning": self.reasoning, "content": self.content, "calls": calls, **present}


@dataclass(frozen=True)
class Acceptance:
    """A grammar's result."""

    accepts: bool
    # The grammar took all of the text, and can neither end nor go on.
    dead_end: bool = False

    def to_json(self) -> JsonObject:
        return {"accepts": self.accepts, **({"dead_end": True} if self.dead_end else {})}


@dataclass(frozen=True)
class Failure:
    kind: str
    error: str

    def to_json(self) -> JsonObject:
        return {"error": self.error, "kind": self.kind}


Outcome: TypeAlias = Result | Acceptance | Failure


def outcome_from_json(data: Json) -> Outcome:
    data = expect(data, dict, "a result")
    if "error" in data:
        return failure_from_json(data)
    return records.read(Acceptance, data) if "accepts" in data else result_from_json(data)


def failure_from_json(data: JsonObject) -> Failure:
    failure = records.read(Failure, data)
    kind = choose("kind of error", failure.kind, FAILURE_KINDS)
    return Failure(kind, _INSTALL_FOLDER.sub("", failure.error))


def result_from_json(data: JsonObject) -> Result:
    required(data, "calls", list)
    return records.read(Result, data)


def is_unsupported(outcome: Outcome) -> bool:
    return isinstance(outcome, Failure) and outcome.kind == "unsupported"


def same_calls(
    left: tuple[Call, ...],
    right: tuple[Call, ...],
    *,
    same: Callable[[Json, Json], bool] = exact_json.same_as_read,
) -> bool:
    """To a client, unless `same` is stricter."""
    return len(left) == len(right) and all(map(partial(_same_call, same), left, right))


def _same_call(same: Callable[[Json, Json], bool], left: Call, right: Call) -> bool:
    if left.name != right.name or left == right:
        return left == right
    try:
        return same(exact_json.loads(left.arguments), exact_json.loads(right.arguments))
    except ValueError:
        return False


def same_outcome(left: Outcome, right: Outcome) -> bool:
    """Equal but for what changes harmlessly between releases: JSON spacing and error wording."""
    if isinstance(left, Result) and isinstance(right, Result):
        if left.unstreamed and right.unstreamed and same_outcome(left.unstreamed, right.unstreamed):
            right = replace(right, unstreamed=left.unstreamed)
        has_same_calls = same_calls(left.calls, right.calls, same=exact_json.same)
        return has_same_calls and left == replace(right, calls=left.calls)
    if isinstance(left, Failure) and isinstance(right, Failure):
        return left.kind == right.kind and (
            left.kind != "crash" or crash_site(left) == crash_site(right)
        )
    return left == right


def crash_site(failure: Failure) -> str:
    """The source file that a crash names, without its folder or line, which both move."""
    # A name without a line may be model output that the error repeats.
    files = re.findall(r'(\w+)\.(?:rs|cc|py)(?::\d|", line )', failure.error)
    return str(files[-1]) if files else ""
