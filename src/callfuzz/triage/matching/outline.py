"""The narrowest pattern of a failing case: exactly what cannot be taken out of it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import cast

from callfuzz.case import Case
from callfuzz.corpus.pattern import Need, Part, Pattern, Position
from callfuzz.formats import family_named
from callfuzz.oracles import read
from callfuzz.oracles.mending import UNKNOWN_TOOL
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.properties import property_named
from callfuzz.triage import traits
from callfuzz.triage.matching.alphabet import name_of, pieces_of
from callfuzz.triage.matching.needs import has, with_texts
from callfuzz.triage.matching.ways import is_a_hang, way_of

# What shrinking leaves of a text that does not matter.
_FILLER = re.compile(r"x+")
_PLAIN = re.compile(r"x+|[a-z]|k\d+")
_MOST_PIECES = 60


@dataclass(frozen=True)
class Stretch:
    """Pieces of one text that a failure needs side by side."""

    part: Part
    before: str
    pieces: tuple[str, ...]
    after: str

    @property
    def text(self) -> str:
        return self.before + "".join(self.pieces) + self.after

    @property
    def is_whole(self) -> bool:
        return not (self.before or self.after)


@dataclass(frozen=True)
class Outline:
    case: Case
    mismatch: Mismatch
    # The first needs of the pattern are theirs, in this order.
    stretches: tuple[Stretch, ...]
    pattern: Pattern


def outline(
    case: Case, mismatch: Mismatch, shows: Callable[[Case | None], bool], *, in_full: bool = False
) -> Outline:
    """A lax grammar admits countless texts, so only the request counts, unless `in_full`."""
    # Each trial of a hang costs a whole timeout, so one stands for all on its target.
    if is_a_hang(mismatch) or _says_all(case, mismatch):
        return Outline(case, mismatch, (), Pattern((), frozenset([way_of(mismatch)])))
    plain = case
    for name in reversed(traits.structure_of(case)):
        if traits.has(plain, name) and shows(rest := traits.without(plain, name)):
            plain = cast(Case, rest)
    by_request = _is_too_lax(mismatch) and not in_full
    found = _as_it_stands(plain, mismatch, shows, by_request)
    # Taking one trait out can bring another in, and a pattern must fit the case that it is of.
    needed = (need for need in found.pattern.needs if need.has)
    is_own = plain is case or all(has(case, need) for need in needed)
    return found if is_own else _as_it_stands(case, mismatch, shows, by_request)


def _as_it_stands(
    case: Case, mismatch: Mismatch, shows: Callable[[Case | None], bool], by_request: bool
) -> Outline:
    wrong = frozenset([way_of(mismatch)])
    if by_request or read(case).spelling is None:  # Such text cannot be written anew.
        names = _of_a_lax_grammar(case) if by_request else traits.cause_of(case)
        needs = [Need((name,)) for name in names or (traits.NOTHING_ELSE,)]
        return Outline(case, mismatch, (), Pattern(tuple(needs), wrong))
    # Without odd text this would be drift. The oracle needs that text, and the fault does not.
    if way_of(mismatch) == "calls/lost-call" and traits.has(case, UNKNOWN_TOOL):
        return Outline(case, mismatch, (), Pattern((Need((UNKNOWN_TOOL,)),), wrong))
    case, texts = _needed_texts(case, shows)
    stretches = tuple(s for part, text in texts for s in _stretches(case, part, text, shows))
    parts = {stretch.part for stretch in stretches}
    implied = parts | {"nested" for part in parts if part.startswith("nested")}
    names = tuple(name for name in traits.structure_of(case) if name not in implied)
    if not (stretches or names or read(case).turn.calls):
        names = ("no-calls",)
    needs = [_need(stretch, case) for stretch in stretches]
    # That a lax grammar's turn breaks its schema goes without saying.
    names = tuple(n for n in names if n != "breaks-schema" or not _is_too_lax(mismatch))
    needs += [] if mismatch.cause else (Need((name,)) for name in names)
    return Outline(case, mismatch, stretches, Pattern(tuple(needs), wrong))


def _of_a_lax_grammar(case: Case) -> tuple[str, ...]:
    """Beside a schema's trait, the framing is only that which this grammar happens to want."""
    names = traits.of_request(case)
    is_cause = traits.has(case, traits.UNUSUAL_FRAMING) and not traits.of_schemas(names)
    return (traits.UNUSUAL_FRAMING, *names) if is_cause else names


def _is_too_lax(mismatch: Mismatch) -> bool:
    broken = property_named(mismatch.property)
    return broken.of_grammars and not broken.wants_acceptance


def _says_all(case: Case, mismatch: Mismatch) -> bool:
    """Whether the result names its cause. Of a string, that leaves open which characters."""
    return bool(mismatch.cause) and (mismatch.property != "arguments" or not read(case).spelling)


def _needed_texts(
    case: Case, shows: Callable[[Case | None], bool]
) -> tuple[Case, list[tuple[Part, str]]]:
    """Blanks each text, or each piece of it, that the failure can do without."""
    needed, family = [], family_named(case.family)
    texts = traits.view_of(case).texts
    for part, text in dict.fromkeys((cast(Part, p), t) for p in texts for t in texts[p]):
        if _PLAIN.fullmatch(text) or text not in traits.view_of(case).texts.get(part, ()):
            continue
        blank = with_texts(case, {(part, text): "x" * len(text) or "x"})
        if blank and shows(blank):
            case = blank
            continue
        if blank and set(traits.structure_of(blank)) != set(traits.structure_of(case)):
            continue  # The schema demands it, and it is the schema that the failure needs.
        pieces = pieces_of(text, family)
        for index, piece in enumerate(pieces[: _MOST_PIECES if len(pieces) > 1 else 0]):
            fewer = [*pieces[:index], "x" * len(piece), *pieces[index + 1 :]]
            if fewer != pieces and shows(other := with_texts(case, {(part, text): "".join(fewer)})):
                case, pieces, text = cast(Case, other), fewer, "".join(fewer)
        needed.append((part, text))
    return case, needed


def _stretches(
    case: Case, part: Part, text: str, shows: Callable[[Case | None], bool]
) -> Iterator[Stretch]:
    """The text is parted at its filler, and wherever filler can be put in."""
    pieces, stretch = pieces_of(text, family_named(case.family))[:_MOST_PIECES], 0
    numbers: list[int | None] = []
    for index, piece in enumerate(pieces):
        at = len("".join(pieces[:index]))
        if _FILLER.fullmatch(piece):
            numbers.append(None)
            continue
        follows = bool(numbers) and numbers[-1] is not None
        stretch += not follows or shows(
            with_texts(case, {(part, text): f"{text[:at]}x{text[at:]}"})
        )
        numbers.append(stretch)
    for number, group in groupby(range(len(pieces)), numbers.__getitem__):
        first, *_, last = [*(indices := list(group)), indices[-1]]
        before, own = "".join(pieces[:first]), tuple(pieces[first : last + 1])
        if number is not None:
            yield Stretch(part, before, own, text[len(before) + len("".join(own)) :])


def _need(stretch: Stretch, case: Case) -> Need:
    text = tuple((name_of(piece, family_named(case.family)),) for piece in stretch.pieces)
    return Need(
        parts=(stretch.part,), text=text, at=position(bool(stretch.before), bool(stretch.after))
    )


def position(after_text: bool, before_text: bool) -> Position:
    if after_text:
        return "anywhere" if before_text else "end"
    return "start" if before_text else "whole"
