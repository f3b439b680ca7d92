"""The properties `content` and `reasoning`: prose is kept, and no framing or markup leaks."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from callfuzz.formats.family import Family
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.oracles.verdict import Verdict
from callfuzz.policy import Policy
from callfuzz.result import Result
from callfuzz.visible import quoted

_BRACKET = re.compile(r"[<\[\]{`｜]")


def compare_prose(
    verdict: Verdict, result: Result, family: Family, policy: Policy
) -> Iterator[Mismatch]:
    reasoning, content = verdict.turn.reasoning or "", "".join(verdict.prose)
    if (reasoning, content) == (result.reasoning, result.content):
        return
    if policy.lacks_reasoning and verdict.turn.reasoning is not None:
        return
    if not _keeps([reasoning], result.reasoning, policy.trims_reasoning):
        yield _mismatch("reasoning", reasoning, result.reasoning, family)
    if _keeps_content(verdict.prose, result.content, policy):
        return
    if policy.drops_partial_marker and _lost_a_partial_marker(content, result.content, family):
        return
    first, *rest = verdict.prose or [""]
    if verdict.turn.calls and _keeps_content(
        [first + family.separator, *rest], result.content, policy
    ):
        detail = f"the separator {quoted(family.separator)} before the calls comes back as content"
        yield Mismatch("content", "leaked-framing", detail, ("separator",))
    else:
        yield _mismatch("content", content, result.content, family)


def _lost_a_partial_marker(expected: str, observed: str, family: Family) -> bool:
    markers = (*family.all_markers.values(), *family.special_tokens)
    lost = expected.removeprefix(observed)
    return expected.startswith(observed) and any(marker.startswith(lost) for marker in markers)


def _keeps_content(stretches: Sequence[str], observed: str, policy: Policy) -> bool:
    kept = [stretches]
    if policy.drops_epilogue:
        kept += [stretches[:count] for count in range(1, len(stretches))]
        kept += [(stretches[0], stretches[-1])] if len(stretches) > 2 else []
    return any(_keeps(option, observed, policy.trims_content) for option in kept)


def _keeps(stretches: Sequence[str], observed: str, may_trim: bool) -> bool:
    """Whether `observed` is the stretches, less any of their outer whitespace if that may go."""
    if observed == "".join(stretches) or not may_trim:
        return observed == "".join(stretches)
    spare = ""
    for stretch in stretches:
        if not (words := stretch.strip()):
            spare += stretch
            continue
        gap, observed = _leading_whitespace(observed), observed.lstrip()
        if not _is_within(gap, spare + _leading_whitespace(stretch)):
            return False
        if not observed.startswith(words):
            return False
        observed, spare = observed[len(words) :], stretch[len(stretch.rstrip()) :]
    return _is_within(observed, spare)


def _leading_whitespace(text: str) -> str:
    return text[: len(text) - len(text.lstrip())]


def _is_within(part: str, whole: str) -> bool:
    remaining = iter(whole)
    return all(character in remaining for character in part)


def _mismatch(name: str, expected: str, observed: str, family: Family) -> Mismatch:
    words, arrived = "".join(expected.split()), "".join(observed.split())
    if family.markup.search(observed):
        symptom = "leaked-markup"
    elif words == arrived:
        symptom = "added-whitespace" if len(observed) > len(expected) else "lost-whitespace"
    else:
        symptom = "lost-text" if _is_within(arrived, words) else "added-text"
    return Mismatch(name, symptom, f"{name} {quoted(expected)} arrives as {quoted(observed)}")


def has_words(observed: str, words: str) -> bool:
    """Whether all but the whitespace of `words` is in the text, in order."""
    return _is_within("".join(words.split()), observed)


def sure_prose(text: str, family: Family) -> str:
    """The text up to anything that may be, or begin, the markup of a damaged call."""
    text = _BRACKET.split(text, maxsplit=1)[0]
    return text.removesuffix(max(filter(text.endswith, _starts(family)), key=len, default=""))


@cache
def _starts(family: Family) -> set[str]:
    """Of its markers, as far as they have no bracket."""
    markers = (*family.all_markers.values(), *family.special_tokens)
    return {_BRACKET.split(marker[:size])[0] for marker in markers for size in range(len(marker))}
