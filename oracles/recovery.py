"""The property `recovery`: on cut-off or broken output, finished calls stay and none is made up.

No format says how to recover, so any call or value that the text bears out is allowed.
"""

import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from functools import partial

from callfuzz import exact_json
from callfuzz.case import Case
from callfuzz.exact_json import Json
from callfuzz.formats import family_named
from callfuzz.oracles.arguments import compare_arguments, parse_arguments
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.oracles.prose import has_words, sure_prose
from callfuzz.oracles.verdict import Verdict
from callfuzz.policy import Policy
from callfuzz.result import Call, Result
from callfuzz.visible import quoted, safe

_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:[eE][+-]?\d{1,4})?")


def _mismatch(verdict: Verdict, symptom: str, detail: str) -> Mismatch:
    damage = "cut-off" if verdict.status == "truncated" else "broken"
    return Mismatch("recovery", symptom, f"in {damage} output, {detail}", (damage, symptom))


def _runnable(result: Result) -> list[Call]:
    """A call whose arguments do not parse cannot be run, so it harms nobody."""
    return [call for call in result.calls if parse_arguments(call.arguments) is not None]


def _compare_finished(verdict: Verdict, result: Result) -> Iterator[Mismatch]:
    """The calls that were finished before the damage."""
    runnable = _runnable(result)
    for index, finished in enumerate(verdict.turn.calls):
        if index >= len(runnable) or runnable[index].name != finished.name:
            detail = f"the finished call to {safe(finished.name)} is lost"
            yield _mismatch(verdict, "lost-call", detail)
            return
        ambiguous, text = verdict.ambiguous_keys(index), runnable[index].arguments
        for change in compare_arguments(finished.name, finished.arguments, text, ambiguous):
            yield change if change.cause else _mismatch(verdict, "changed-call", change.detail)


def compare_earlier_prose(
    case: Case, verdict: Verdict, result: Result, policy: Policy
) -> Iterator[Mismatch]:
    """The reasoning and content before the damage. Whatever a parser adds to them is allowed."""
    family = family_named(case.family)
    if case.tool_choice == "none" or (policy.lacks_reasoning and verdict.turn.reasoning):
        return
    reasoning, content = (
        sure_prose(text, family)
        for text in (verdict.turn.reasoning or "", "".join(verdict.prose[:1]))
    )
    for name, words in (("reasoning", reasoning), ("content", content)):
        if not has_words(result.reasoning + result.content, words):
            yield _mismatch(verdict, "lost-text", f"the {name} {quoted(words)} does not arrive")
            return
    # A model that stops by itself without closing its reasoning may have given its answer there.
    if case.finish == "length" and not has_words(result.reasoning, reasoning):
        detail = f"the reasoning {quoted(reasoning)} arrives as content"
        yield _mismatch(verdict, "leaked-reasoning", detail)


def compare_recovery(case: Case, verdict: Verdict, result: Result) -> Iterator[Mismatch]:
    cut_off = verdict.status == "truncated"
    # Output that ended by itself and still reads as unfinished has lost a closer somewhere, and
    # may hold more calls after it.
    hit_limit = cut_off and case.finish == "length"
    mismatch, runnable = partial(_mismatch, verdict), _runnable(result)
    for found in _compare_finished(verdict, result):
        yield found
        if found.symptom == "lost-call":
            return
    # Whatever runs into the end of cut-off text may have been meant to go on.
    evidence = case.text.rstrip()[:-1] if cut_off and verdict.open_call else case.text
    recovered = runnable[len(verdict.turn.calls) :]
    counts = Counter(call.name for call in runnable)
    for position, call in enumerate(recovered):
        if (
            (hit_limit and position)
            or not call.name
            or case.text.count(call.name) < counts[call.name]
        ):
            yield mismatch("invented-call", f"a call to {quoted(call.name)} is made up")
        for value in _unfounded(call, verdict, evidence, hit_limit):
            unfinished = cut_off and _is_spelled(value, case.text)
            shown = quoted(value) if isinstance(value, str) else exact_json.dumps(value)
            if unfinished:
                yield mismatch("partial-value", f"the unfinished value {shown} is passed on")
            else:
                yield mismatch("invented-value", f"the value {shown} is made up")


def _unfounded(call: Call, verdict: Verdict, evidence: str, hit_limit: bool) -> Iterator[Json]:
    read = verdict.open_call.arguments if verdict.open_call else {}
    for key, argument in (parse_arguments(call.arguments) or {}).items():
        if key in read:
            continue  # Finished, so whether it is right is the business of `arguments`.
        for value in exact_json.nodes(argument):
            if isinstance(value, dict | list):
                continue
            if (hit_limit and value == "") or not _is_spelled(value, evidence):
                yield value


def _is_spelled(value: Json, text: str) -> bool:
    if isinstance(value, str):
        escaped = (exact_json.dumps(value, ascii_only=flag)[1:-1] for flag in (False, True))
        return value in text or any(spelling in text for spelling in escaped)
    if exact_json.is_number(value):
        return any(float(number) == float(Decimal(value)) for number in _NUMBER.findall(text))
    return exact_json.dumps(value) in text.lower() or (value is None and "None" in text)
