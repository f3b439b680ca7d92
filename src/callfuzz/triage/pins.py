"""How a target's result for a saved case stands to what was pinned."""

from collections.abc import Callable
from typing import Literal, TypeAlias

from callfuzz.corpus.entry import Pin
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.result import Outcome, is_unsupported, same_outcome

Standing: TypeAlias = Literal["right", "open", "fixed", "changed", "regressed", "skipped"]


def own_mismatches(found: list[Mismatch]) -> list[Mismatch]:
    """Of a pinned result. A lesser one that names its own cause is another fault's, standing by."""
    return found[:1] + [mismatch for mismatch in found[1:] if not mismatch.cause]


def standing(
    outcome: Outcome, pin: Pin | None, judge: Callable[[Outcome], list[Mismatch]]
) -> Standing:
    if is_unsupported(outcome):
        return "skipped"
    now = judge(outcome)
    as_pinned = pin is not None and same_outcome(outcome, pin.result)
    if pin is None or not pin.is_open:
        # A fixed pin may hold a bystander (see below), but nothing that is wrong besides.
        return "right" if not now or (as_pinned and all(m.cause for m in now)) else "regressed"
    if not now:  # What was pinned may no longer count as wrong, which is no fix.
        return "fixed" if judge(pin.result) else "right"
    if as_pinned:
        return "open"
    # One case can show a second fault that needs nothing from it, such as a leaked separator.
    # Curing either of the two is then no new wrong result.
    before = judge(pin.result)
    if set(now) < set(before) and all(bystander.cause for bystander in before[1:]):
        return "open" if before[0] in now else "fixed"
    return "changed"
