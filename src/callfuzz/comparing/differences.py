"""Whether the head and the base differ on a case, in what, and which of them is more right."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from callfuzz import exact_json
from callfuzz.case import Case
from callfuzz.oracles import read
from callfuzz.oracles.arguments import compare_arguments, parse_arguments
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.result import Acceptance, Failure, Outcome, Result, same_outcome

# Symptoms that harm a client less than their property suggests, from the least.
_MINOR = {
    **dict.fromkeys(("trimmed", "lost-whitespace", "added-whitespace", "leaked-framing"), 1),
    **dict.fromkeys(("rounded", "decoded"), 2),
    "invalid-json": 4,
}
# A crash ends the request. A wrong call that still runs is worse than a lost one.
_HARM = {"no-crash": 7, "arguments": 6, "reasoning": 3, "content": 3, "deltas": 4, "chunking": 4}
_LOST_CALL = 5


def harm(mismatches: Sequence[Mismatch]) -> int:
    """Of the worst of them to a client. Zero for none."""
    each = (_MINOR.get(m.symptom) or _HARM.get(m.property, _LOST_CALL) for m in mismatches)
    return max(each, default=0)


def identical(left: Outcome, right: Outcome) -> bool:
    """As `same_outcome`, but key order, the spelling of numbers and the delivery count."""
    if isinstance(left, Result) and isinstance(right, Result):
        if left == right:
            return not left.delivery or not right.delivery or left.delivery == right.delivery
        return _canonical(left) == _canonical(right)
    return same_outcome(left, right)


@lru_cache(maxsize=256)
def _canonical(result: Result) -> Result:
    calls = list(result.calls)
    for index, call in enumerate(calls):
        with suppress(RecursionError):
            if (arguments := parse_arguments(call.arguments)) is not None:
                calls[index] = replace(call, arguments=exact_json.dumps(arguments, compact=True))
    return replace(result, calls=tuple(calls))


@dataclass(frozen=True)
class Difference:
    """Two outcomes of one case, and what is wrong with each."""

    case: Case
    head: Outcome
    base: Outcome
    in_head: Sequence[Mismatch]
    in_base: Sequence[Mismatch]

    @property
    def added(self) -> list[Mismatch]:
        return _without(self.in_head, self.in_base)

    @property
    def gone(self) -> list[Mismatch]:
        return _without(self.in_base, self.in_head)

    @property
    def is_mixed(self) -> bool:
        """The base was wrong already, so its fault may have hidden what the head now shows."""
        return bool(self.added and self.in_base)

    @property
    def change(self) -> Literal["broken", "changed", "fixed"]:
        if self.added and self.gone:
            # Half a cure gives one cause another symptom, and that is no new harm.
            half_cured = {m.property for m in self.gone if "+".join(m.cause) == self.shape}
            new = [m for m in self.added if m.property not in half_cured]
            return "broken" if harm(new) > harm(self.in_base) else "changed"
        if self.added:
            return "broken"
        # Turning a whole turn down cures nothing, even where the oracle cannot object to it.
        declines = isinstance(self.head, Failure) and read(self.case).is_whole
        return "fixed" if self.gone and not declines else "changed"

    @property
    def shape(self) -> str:
        """What differs, in a word or two that need no oracle."""
        head, base = self.head, self.base
        if isinstance(head, Failure):
            return "no-grammar" if head.kind == "unsupported" else f"now-{head.kind}"
        if isinstance(base, Failure):
            return "now-a-grammar" if base.kind == "unsupported" else f"no-longer-{base.kind}"
        if isinstance(head, Acceptance):
            return "now-accepted" if head.accepts else "now-rejected"
        assert isinstance(base, Result)
        if head == base and head.delivery and base.delivery:
            if head.delivery.finish_reasons != base.delivery.finish_reasons:
                return "other-finish-reason"
            return "sent-later" if head.delivery.delay > base.delivery.delay else "sent-earlier"
        if len(head.calls) != len(base.calls):
            return "fewer-calls" if len(head.calls) < len(base.calls) else "more-calls"
        for ours, theirs in zip(_canonical(head).calls, _canonical(base).calls, strict=True):
            if ours.name != theirs.name:
                return "other-name"
            if ours != theirs:
                return _in_arguments(ours.arguments, theirs.arguments)
        parts = [n for n, part in vars(head).items() if n != "calls" and part != vars(base)[n]]
        return "other-" + parts[0].replace("_", "-")


def _without(these: Sequence[Mismatch], those: Sequence[Mismatch]) -> list[Mismatch]:
    kinds = {mismatch.kind() for mismatch in those}
    return [mismatch for mismatch in these if mismatch.kind() not in kinds]


def _in_arguments(head: str, base: str) -> str:
    """Where one side is the other trimmed or rounded, it has the name that this fault has."""
    ours, theirs = parse_arguments(head), parse_arguments(base)
    if ours is None or theirs is None:
        return "other-arguments"
    if ours.keys() != theirs.keys():
        counts = {1: "more-arguments", -1: "fewer-arguments", 0: "other-keys"}
        return counts[(len(ours) > len(theirs)) - (len(ours) < len(theirs))]
    for found in (compare_arguments("", ours, base), compare_arguments("", theirs, head)):
        if (first := next(found, None)) and first.cause:
            return "+".join(first.cause)
    return "other-arguments"
