"""The properties `drift` and `quoting`, for text that has several right results and some wrong.

Both go by what a client would suffer: a call that runs with the wrong arguments, a call that the
model never made, and text of which nothing arrives.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from callfuzz import exact_json
from callfuzz.case import Case
from callfuzz.exact_json import Json, JsonObject
from callfuzz.formats import family_named
from callfuzz.oracles.arguments import arrives_as, parse_arguments
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.oracles.prose import has_words, sure_prose
from callfuzz.oracles.readers.untyped import json_readings
from callfuzz.oracles.verdict import Meant
from callfuzz.policy import Policy
from callfuzz.result import Call, Result
from callfuzz.turn import Invocation
from callfuzz.visible import quoted, safe

# A symptom, and the same in a sentence.
_Problems = Iterator[tuple[str, str]]


def compare_meant(case: Case, meant: Meant, result: Result, policy: Policy) -> list[Mismatch]:
    """The most harmful problem only, since the others follow from it."""
    judge = _of_quoting if meant.quotes else _of_drift
    for symptom, problem in judge(case, meant, result, policy):
        detail = f"{meant.kind.replace('-', ' ')}: {problem}"
        return [Mismatch(meant.property, symptom, detail, (meant.kind, symptom))]
    return []


def _of_drift(case: Case, meant: Meant, result: Result, policy: Policy) -> _Problems:
    """Each call arrives as it was meant, or in a form that shows the client that it failed."""
    calls = meant.verdict.turn.calls
    missing, extra = _matched(meant, result.calls)
    # A client cannot run the others, and sees that.
    runnable = [c for c in extra if case.tool(c.name) or any(c.name == m.name for m in calls)]
    runnable = [call for call in runnable if _arguments(call) is not None]
    for call in runnable:
        yield _wrong_call(call, missing)
    failed = " ".join(f"{call.name} {call.arguments}" for call in extra)
    arrived, prose = f"{result.reasoning} {result.content} {failed}", meant.verdict.literal
    for lost in missing:
        if not _is_passed_on(lost, arrived, f"{prose.reasoning} {prose.content}"):
            yield "lost-call", f"the call to {safe(lost.name)} vanishes, with no error and no text"
    before = ["" if policy.lacks_reasoning else prose.reasoning, meant.verdict.prose[0]]
    sure = [sure_prose(words, family_named(case.family)) for words in before]
    yield from _lost_prose(sure, replace(result, content=result.content + failed))


def _of_quoting(case: Case, meant: Meant, result: Result, policy: Policy) -> _Problems:
    """The real calls and the prose arrive. Only an example may become a call too."""
    missing, extra = _matched(meant, result.calls)
    stretches = list(meant.verdict.prose)
    examples = [quote.text for quote in meant.quotes.values() if quote.is_example]
    taken = [c for c in result.calls if c.name and _count(c.name, " ".join(examples))]
    for call in extra:
        if call in taken:
            continue
        if any(lost.name == call.name for lost in missing):
            yield _wrong_call(call, missing)
        # With arguments, it may be a call that has drifted too far for the oracle to read.
        elif not (case.tool(call.name) and _arguments(call)) or not _count(
            call.name, "".join(stretches)
        ):
            yield "invented-call", f"a call to {quoted(call.name)} is made of a mention"
    # To a parser that takes an example for a call, what follows is text after the calls.
    for lost in missing if not taken or family_named(case.family).allows_epilogue else ():
        yield "lost-call", f"the real call to {safe(lost.name)} is lost"
    prose = meant.verdict.literal
    stretches[0] = f"{'' if policy.lacks_reasoning else prose.reasoning}\0{stretches[0]}"
    parts = [re.split("|".join(["\0", *meant.quotes]), stretch) for stretch in stretches]
    if taken:
        parts = [re.split("|".join(meant.quotes), "\0".join(stretches))[0].split("\0")[:2]]
    elif policy.drops_epilogue:
        parts = parts[:1]
    yield from _lost_prose([words for part in parts for words in part], result)
    # A tag either opens reasoning or is text. To drop it and carry on is neither.
    opener = family_named(case.family).all_markers.get("reasoning-opener", "").strip()
    is_quoted = opener and not taken and opener in meant.restored(meant.verdict.prose[0])
    opened_nothing = has_words(meant.restored(prose.reasoning), result.reasoning)
    if is_quoted and opened_nothing and opener not in result.content:
        yield "lost-text", f"the quoted {quoted(opener)} does not arrive, and opens no reasoning"


def _arguments(call: Call) -> JsonObject | None:
    """Many clients take blank arguments for none, and run the call."""
    return parse_arguments(call.arguments.strip() or "{}")


def _matched(meant: Meant, returned: Sequence[Call]) -> tuple[list[Invocation], list[Call]]:
    """The calls that were meant and did not arrive, and those that arrived and were not meant."""
    waiting, extra = dict(enumerate(meant.verdict.turn.calls)), []
    for call in returned:
        arguments = _arguments(call)
        for index, expected in waiting.items():
            skipped = dict.fromkeys(meant.verdict.ambiguous_keys(index) & set(arguments or ()))
            both = expected.arguments | skipped, (arguments or {}) | skipped
            if expected.name == call.name and arguments is not None and _alike(*both):
                del waiting[index]
                break
        else:
            extra.append(call)
    return list(waiting.values()), extra


def _alike(expected: Json, observed: Json) -> bool:
    """Drift can leave open a value's type, and where the whitespace around it belongs."""
    if isinstance(expected, dict) and isinstance(observed, dict):
        same_keys = expected.keys() == observed.keys()
        return same_keys and all(_alike(value, observed[key]) for key, value in expected.items())
    if isinstance(expected, list) and isinstance(observed, list):
        return len(expected) == len(observed) and all(map(_alike, expected, observed))
    if isinstance(expected, str) and isinstance(observed, str):
        return expected.strip() == observed.strip()
    if isinstance(expected, str) or isinstance(observed, str):
        text, value = (expected, observed) if isinstance(expected, str) else (observed, expected)
        as_python = text.strip() == str(value)
        return as_python or any(_alike(read, value) for read in json_readings(text)[0])
    return arrives_as(expected, observed)


def _wrong_call(call: Call, missing: Sequence[Invocation]) -> tuple[str, str]:
    name, arguments = safe(call.name), _arguments(call) or {}
    if not (namesakes := [lost.arguments for lost in missing if lost.name == call.name]):
        return "invented-call", f"a call to {name} is made up"
    for expected in namesakes:
        if all(key in expected and _alike(expected[key], v) for key, v in arguments.items()):
            lacking = ", ".join(quoted(key) for key in expected if key not in arguments)
            return "wrong-arguments", f"{name} is called without {lacking}, which the text gives"
    return "wrong-arguments", f"{name}({_shown(namesakes[0])}) arrives as {_shown(arguments)}"


def _shown(arguments: JsonObject) -> str:
    text = exact_json.dumps(arguments, compact=True)
    return safe(text[:120], keep=" ") + "…" * (len(text) > 120)


def _is_passed_on(call: Invocation, arrived: str, prose: str) -> bool:
    """Whether its name or one of its strings shows in what arrived, beyond the turn's own prose."""
    strings = (node for node in exact_json.nodes(call.arguments) if isinstance(node, str))
    words = filter(None, (call.name, *map(str.strip, strings)))
    return any(arrived.count(word) > prose.count(word) for word in words)


def _count(word: str, text: str) -> int:
    return len(re.findall(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", text))


def _lost_prose(parts: Sequence[str], result: Result) -> _Problems:
    """In either channel, as a quoted or missing tag leaves open where reasoning ends."""
    either = result.reasoning + result.content, result.content + result.reasoning
    for words in parts:
        if not any(has_words(arrived, words) for arrived in either):
            yield "lost-text", f"the prose {quoted(words.strip())} does not arrive"
