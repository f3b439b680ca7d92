"""The properties that a parser is held to."""

from collections.abc import Callable, Iterator
from functools import lru_cache

from callfuzz.case import Case
from callfuzz.formats import family_named
from callfuzz.oracles.arguments import compare_arguments
from callfuzz.oracles.meant_properties import compare_meant
from callfuzz.oracles.mismatch import Mismatch, by_harm
from callfuzz.oracles.prose import compare_prose
from callfuzz.oracles.recovery import compare_earlier_prose, compare_recovery
from callfuzz.oracles.requests import broken_rule
from callfuzz.oracles.verdict import Verdict
from callfuzz.policy import Policy
from callfuzz.result import Call, Failure, Outcome, Result, crash_site, same_calls
from callfuzz.turn import Turn
from callfuzz.visible import quoted

# A server drops such calls or never parses them, so no one result is right.
FORBIDDEN_CALLS = ("call-under-none", "other-than-named-tool", "too-many-calls")


def judge_stream(
    case: Case, verdict: Verdict, outcome: Outcome, policy: Policy, whole: Callable[[], Outcome]
) -> list[Mismatch]:
    """`judge_parser`, and `judge_chunking`. `whole` parses the text in one chunk."""
    found = judge_parser(case, verdict, outcome, policy)
    has_one_reading = not verdict.meant and found
    if has_one_reading or verdict.status != "ambiguous" or len(case.chunks) < 2:
        return found
    if not (chunking := judge_chunking(verdict, outcome, whole(), policy)):
        return found
    # What goes wrong only in these chunks is that same fault.
    in_one_chunk = {mismatch.kind() for mismatch in judge_parser(case, verdict, whole(), policy)}
    return chunking + [mismatch for mismatch in found if mismatch.kind() in in_one_chunk]


def judge_parser(case: Case, verdict: Verdict, outcome: Outcome, policy: Policy) -> list[Mismatch]:
    """Every property that the outcome breaks, the most harmful first."""
    if isinstance(outcome, Failure):
        return list(_failure(verdict, outcome))
    assert isinstance(outcome, Result)
    meant = verdict.meant
    if broken_rule(case, (meant.verdict if meant else verdict).turn) in FORBIDDEN_CALLS:
        return []
    if case.tool_choice == "none" and len(verdict.prose) > 1:
        return []  # Nor does it parse a block that holds no call.
    has_literal_reading = not verdict.markup_in_prose and not verdict.hidden_text
    if meant is None:
        return _judge_literally(case, verdict, outcome, policy) if has_literal_reading else []
    if case.tool_choice == "none" or meant.verdict.hidden_text:
        return []
    if (
        has_literal_reading
        and verdict.is_whole
        and not _judge_literally(case, verdict, outcome, policy)
    ):
        return []  # The other fair reading.
    return compare_meant(case, meant, outcome, policy)


def _judge_literally(
    case: Case, verdict: Verdict, outcome: Result, policy: Policy
) -> list[Mismatch]:
    if not verdict.is_whole:
        found = by_harm(list(compare_recovery(case, verdict, outcome)))
        return found or list(compare_earlier_prose(case, verdict, outcome, policy))
    family = family_named(case.family)
    if policy.idle_under_none and case.tool_choice == "none" and family.write(Turn()):
        return []
    calls = _compare_calls(verdict, outcome.calls)
    if any(mismatch.property == "calls" for mismatch in calls):
        # A call that was lost or invented spoils the prose and the other calls' indices too.
        return list(calls)
    prose = compare_prose(verdict, outcome, family, policy)
    return by_harm([*calls, *_deltas(verdict, outcome), *prose])


def judge_chunking(
    verdict: Verdict, chunked: Outcome, whole: Outcome, policy: Policy
) -> list[Mismatch]:
    """Where the oracle cannot say what is right, chunking must still make no difference."""
    if not isinstance(chunked, Result) or not isinstance(whole, Result):
        return []
    if verdict.hidden_text:
        return []  # Whatever made chunks matter there shows under its own name in clear text.
    if not same_calls(chunked.calls, whole.calls):
        part = "calls"
    elif not _same_prose(chunked, whole, policy):
        part = "prose"
    else:
        return []
    detail = f"how this ambiguous text is chunked changes its {part}"
    return [Mismatch("chunking", "depends-on-chunks", detail, (verdict.reason,))]


def _same_prose(chunked: Result, whole: Result, policy: Policy) -> bool:
    shorter, longer = sorted(("".join(r.content.split()) for r in (chunked, whole)), key=len)
    may_stop_short = policy.drops_epilogue and bool(whole.calls)
    same_content = longer.startswith(shorter) if may_stop_short else shorter == longer
    return same_content and "".join(chunked.reasoning.split()) == "".join(whole.reasoning.split())


def _failure(verdict: Verdict, failure: Failure) -> Iterator[Mismatch]:
    error = quoted(failure.error, limit=300)
    if failure.kind in ("crash", "timeout"):
        site = crash_site(failure)
        symptom = f"{failure.kind}-in-{site}" if site else failure.kind
        yield Mismatch("no-crash", symptom, f"{failure.kind}: {error}")
    elif failure.kind == "refused" and verdict.status == "valid" and not verdict.meant:
        yield Mismatch("calls", "refused", f"valid output is refused: {error}")


@lru_cache(maxsize=64)
def _compare_calls(verdict: Verdict, calls: tuple[Call, ...]) -> tuple[Mismatch, ...]:
    """Kept, because most targets return the same calls."""
    return tuple(_calls(verdict, calls))


def _calls(verdict: Verdict, calls: tuple[Call, ...]) -> Iterator[Mismatch]:
    names = [call.name for call in verdict.turn.calls]
    arrived = [call.name for call in calls]
    if names != arrived:
        if len(names) != len(arrived):
            symptom = "lost-call" if len(arrived) < len(names) else "invented-call"
        else:
            symptom = "reordered-calls" if sorted(names) == sorted(arrived) else "wrong-name"
        expected, observed = (", ".join(map(quoted, side)) or "none" for side in (names, arrived))
        yield Mismatch("calls", symptom, f"calls: expected {expected}; got {observed}")
        return
    for index, (call, parsed) in enumerate(zip(verdict.turn.calls, calls, strict=True)):
        ambiguous = verdict.ambiguous_keys(index)
        yield from compare_arguments(call.name, call.arguments, parsed.arguments, ambiguous)


def _deltas(verdict: Verdict, result: Result) -> Iterator[Mismatch]:
    for error in result.delta_errors:
        if error == "repeated-id" and verdict.spelling is None:
            continue  # Some formats have the model write the ids, and only our writer's differ.
        yield Mismatch("deltas", error, f"the call deltas are unsound: {error.replace('-', ' ')}")
