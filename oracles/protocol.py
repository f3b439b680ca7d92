"""The properties that only a server can break."""

from collections.abc import Iterator

from callfuzz.case import Case
from callfuzz.formats import family_named
from callfuzz.formats.family import NATIVE
from callfuzz.oracles.arguments import compare_arguments, parse_arguments
from callfuzz.oracles.mismatch import Mismatch, by_harm
from callfuzz.oracles.oracle import read
from callfuzz.oracles.verdict import Verdict
from callfuzz.result import Outcome, Result, same_calls
from callfuzz.turn import Invocation, Turn
from callfuzz.visible import quoted

_BROKEN_RULES = {
    "cut-off-not-reported": "the output hit the token limit, and the finish reason is not `length`",
    "wrong-finish-reason": "the finish reason does not agree with the calls",
    "finish-reason-sent-twice": "the stream has two finish reasons",
    "delta-after-finish-reason": "the stream goes on after its finish reason",
    "missing-id": "a call's first delta has no id",
    "changed-id": "a call's id changes between its deltas",
    "half-call": "the client is left with half a call, and is not told to drop it",
    "call-under-none": "a call arrives although the choice is none",
    "other-than-named-tool": "a call to another tool than the named one arrives",
    "too-many-calls": "several calls arrive although parallel calls are off",
    "history-refused": "the server refuses its own calls when they come back as history",
}


def judge_server(case: Case, verdict: Verdict, outcome: Outcome) -> list[Mismatch]:
    """For a result that is otherwise right, since a wrong call breaks these rules by the way."""
    if not isinstance(outcome, Result):
        return []
    broken = {error: _BROKEN_RULES.get(error, error) for error in outcome.protocol_errors}
    if other := outcome.unstreamed:
        if not same_calls(outcome.calls, other.calls):
            broken["unstreamed-calls"] = "without streaming, the response has other calls"
        else:
            broken["unstreamed-response"] = "without streaming, the response differs"
    # Damaged text has no traits to tell one fault from another.
    is_plain = verdict.status == "valid"
    found = [
        Mismatch("protocol", symptom, detail, () if is_plain else ("damaged", symptom))
        for symptom, detail in broken.items()
    ]
    return found + by_harm(list(_history(case, outcome))) if is_plain and outcome.history else found


def _history(case: Case, result: Result) -> Iterator[Mismatch]:
    """The next prompt must hold the calls that the client sent back."""
    family = family_named(case.family)
    sent = [Invocation(call.name, parse_arguments(call.arguments) or {}) for call in result.calls]
    before, _, after = family.write(Turn(tuple(sent))).partition(family.write_calls(sent, NATIVE))
    verdict = read(Case(case.family, case.tools, (before + result.history + after,)))
    rendered = verdict.result.calls
    if not verdict.is_whole or [c.name for c in rendered] != [c.name for c in sent]:
        detail = f"sent back as history, the calls become {quoted(result.history, limit=300)}"
        yield Mismatch("history", "unreadable", detail)
        return
    for index, (call, shown) in enumerate(zip(sent, rendered, strict=True)):
        unclear = verdict.ambiguous_keys(index)
        for change in compare_arguments(call.name, call.arguments, shown.arguments, unclear):
            cause = change.cause and ("history", *change.cause)
            yield Mismatch("history", change.symptom, f"in the next prompt, {change.detail}", cause)
