"""Whether a pattern is why a case fails: the case fits it, and passes without it."""

from collections.abc import Callable
from typing import NamedTuple

from callfuzz.case import Case
from callfuzz.corpus.pattern import Pattern
from callfuzz.oracles import read
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.properties import property_named
from callfuzz.triage import traits
from callfuzz.triage.in_place import in_framing_of
from callfuzz.triage.matching.needs import fits, is_ordinary, needs_markup, without
from callfuzz.triage.matching.ways import ANY_PARSE, goes_wrong_as
from callfuzz.triage.rewriting import in_usual_framing


class Attribution(NamedTuple):
    is_cause: bool
    # The case less something that the pattern needs, to be judged again.
    rest: Case | None


def attribute(
    pattern: Pattern,
    case: Case,
    mismatch: Mismatch,
    shows: Callable[[Case], bool],
    *,
    is_shrunk: bool = False,
) -> Attribution | None:
    """None if the pattern has no bearing on the case. `shows` looks for the mismatch in another."""
    if not goes_wrong_as(mismatch, pattern.wrong):
        return None
    # A result that gives its own cause away is taken at its word where the text cannot be varied.
    if not pattern.needs or (mismatch.cause and read(case).spelling is None):
        return Attribution(True, None)
    if not fits(case, pattern):
        return None
    telling = [need for need in pattern.needs if not is_ordinary(need)] or pattern.needs
    rests = list(filter(None, (without(case, need) for need in telling)))
    if not _is_about_framing(pattern) and not without_framing(case, mismatch, shows):
        # Taking anything out writes the turn anew, which would cure it whatever was taken out.
        rests = list(filter(None, (in_framing_of(case, rest) for rest in rests)))
        if not rests or all(map(is_ordinary, telling)):
            return None
    for rest in rests:
        if shows(rest):
            return Attribution(False, rest)
    if rests:
        return Attribution(True, rests[0])
    # Nothing can be taken out, so the case must need nothing else.
    named = {name for need in pattern.needs for name in need.has}
    of_grammar = property_named(mismatch.property).of_grammars
    is_all = is_shrunk and named.issuperset(
        traits.of_request(case) if of_grammar else traits.structure_of(case)
    )
    return Attribution(True, None) if is_all else None


def _is_about_framing(pattern: Pattern) -> bool:
    return any(traits.UNUSUAL_FRAMING in need.has for need in pattern.needs)


def without_framing(case: Case, mismatch: Mismatch, shows: Callable[[Case], bool]) -> Case | None:
    """None if the failure needs unusual framing. The case itself if that is not in question."""
    if mismatch.cause or not traits.has(case, traits.UNUSUAL_FRAMING):
        return case
    return next(filter(shows, filter(None, in_usual_framing(case))), None)


def spoils_any_parse(pattern: Pattern, case: Case) -> bool:
    """Whether the case fits a pattern of a marker that throws the whole parse off."""
    return ANY_PARSE in pattern.wrong and needs_markup(pattern, case.family) and fits(case, pattern)


def breadth(pattern: Pattern) -> tuple[int, int, bool]:
    """Of two patterns that both explain a failure, the narrower names it."""
    telling = sum(not is_ordinary(need) for need in pattern.needs)
    return -telling, -len(pattern.needs), any("*" in way for way in pattern.wrong)
