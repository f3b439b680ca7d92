"""The neighbours of a case: the same text, with one thing about it varied.

A fix that holds on a saved case and not on its neighbours is half a fix.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from random import Random
from typing import NamedTuple, TypeAlias

from callfuzz import exact_json
from callfuzz.case import SURROGATE, Case
from callfuzz.exact_json import Json, Number
from callfuzz.formats import FAMILIES, family_named
from callfuzz.formats.family import NATIVE, Family, any_of, split
from callfuzz.oracles import read
from callfuzz.triage.rewriting import (
    cut_alike,
    splits_a_token,
    with_arguments,
    with_strings,
    with_text,
    with_turn,
)

Variants: TypeAlias = Iterator[Case | None]

# A parser that mishandles one member of a class is likely to mishandle the others.
CLASSES: dict[str, Sequence[str]] = {
    "whitespace": (" ", "\n", "\t", "\r\n", "\r", "\n\n", "  ", "\xa0", "\u2028", "\u3000"),
    "entity": ("&lt;", "&gt;", "&amp;", "&quot;", "&apos;", "&#39;", "&#x27;"),
    "quote": ('"', "'", "`"),
    "escape": ("\\", '\\"', "\\n", "\\\\", "\\u0041"),
    "bracket": (*"{}[]()",),
    "angle-bracket": ("<", ">", "</", "<b>"),
    "punctuation": (*",:;=/|&$@#%*?!+",),
    "control": ("\x00", "\x1b", "\x7f", "\x0c"),
    "non-ascii": ("é", "日本語", "\U0001f600", "｜", "\u202e"),
}
_WORD_CLASSES = (
    ("null", "Null", "NULL", "None", "none"),
    ("true", "false", "True", "False"),
    ("1", "007", "1.0", "-1", "1e3"),
    ("[]", "{}", "[1]", '{"k": 1}'),
)
_BIG_INTEGERS = (2**53 + 1, 2**63, -(2**63) - 1, 2**64 + 1, 10**30 + 1)
_DECIMALS = ("0.1", "-0.5", "1.10", "2.5e-7", "0.12345678901234567891", "123456789012345678.5")
_MOST_SINGLE_CUTS = 12


class Neighbour(NamedTuple):
    # What was varied, such as `chunking`.
    kind: str
    case: Case


def neighbours(case: Case, seed: int = 0, families: Sequence[str] = ()) -> Iterator[Neighbour]:
    """Distinct, and taking turns among the kinds, so that the first few cover them all.

    The case is also written in each of `families`. Combinations of two kinds come last.
    """
    random, seen = Random(f"{seed}/{case.text}"), {case}
    kinds: dict[str, Callable[[Case], Variants]] = {
        "chunking": lambda case: _chunkings(case, random),
        "character": _class_members,
        "position": _positions,
        "nesting": _nestings,
        "context": in_context,
        "family": lambda case: (in_family(case, name) for name in families),
    }

    def varied(start: Case, kind: str) -> list[Neighbour]:
        found = [other for other in kinds[kind](start) if other and _is_like(other, case)]
        random.shuffle(found)
        return [Neighbour(kind, other) for other in found]

    def fresh(found: Sequence[Neighbour | None]) -> Iterator[Neighbour]:
        for neighbour in filter(None, found):
            if neighbour.case not in seen:
                seen.add(neighbour.case)
                yield neighbour

    single = [n for turn in zip_longest(*(varied(case, kind) for kind in kinds)) for n in turn if n]
    yield from fresh(single)
    for first in single:
        if first.kind != "chunking":
            others = [kind for kind in ("character", "position") if kind != first.kind]
            for kind in ("chunking", random.choice(others)):
                second = varied(first.case, kind)[:1]
                yield from fresh([Neighbour(f"{first.kind} and {kind}", n.case) for n in second])


def siblings(family: str) -> list[str]:
    """The other families of the same format, which engines serve with the same code."""
    own = family_named(family)
    return [f.name for f in FAMILIES.values() if f.reader == own.reader and f is not own]


def in_family(case: Case, name: str) -> Case | None:
    """The same turn in another format, with that format's markers for those in its strings."""
    old, new, verdict = family_named(case.family), family_named(name), read(case)
    swaps = {
        m: new.all_markers[role] for role, m in old.all_markers.items() if role in new.all_markers
    }
    pattern = any_of(list(swaps))

    def swapped(value: Json) -> Json:
        return (
            pattern.sub(lambda found: swaps[found[0]], value) if isinstance(value, str) else value
        )

    if verdict.turn.reasoning is not None and not new.reasoning:
        return None
    opening = ""
    if new.reasoning and new.reasoning.always and not case.starts_in_reasoning:
        case, opening = replace(case, starts_in_reasoning=True), new.reasoning.closer
    if not verdict.is_whole or verdict.spelling is None:
        text = opening + swapped(case.text)
        return cut_alike(case, new, text) if old.reader == new.reader else None
    calls = tuple(
        replace(c, arguments=exact_json.transform(c.arguments, swapped)) for c in verdict.turn.calls
    )
    if not all(map(new.can_write, calls)):
        return None
    text = new.write(
        replace(verdict.turn, calls=calls),
        verdict.spelling or NATIVE,
        in_reasoning=case.starts_in_reasoning,
    )
    return None if SURROGATE.search(text) else cut_alike(case, new, text)


def _is_like(other: Case, case: Case) -> bool:
    """The oracle must be as sure of a neighbour as of the case."""
    now, was = read(other), read(case)
    return now.status == was.status and len(now.errors) <= len(was.errors)


def _chunkings(case: Case, random: Random) -> Variants:
    family, text = family_named(case.family), case.text
    cuts = list(range(1, len(text))) if splits_a_token(case) else family.legal_cuts(text)
    edges = {
        edge + step
        for m in family.markup.finditer(text)
        for edge in m.span()
        for step in (-1, 0, 1)
    }
    at_markers = [cut for cut in cuts if cut in edges]
    some = random.sample(at_markers, min(len(at_markers), _MOST_SINGLE_CUTS))
    for chosen in ([], cuts, cuts[::2], cuts[1::3], cuts[3::7], at_markers, *([c] for c in some)):
        yield replace(case, chunks=split(text, chosen))


def _classes(family: Family) -> Iterator[Sequence[str]]:
    markers = family.all_markers
    yield [marker for role, marker in markers.items() if "closer" in role]
    yield [marker for role, marker in markers.items() if "closer" not in role]
    yield from CLASSES.values()


def _class_members(case: Case) -> Variants:
    """Each odd part of a string, a key or the prose gives way to the others of its class."""
    family, turn = family_named(case.family), read(case).turn
    nodes = [node for call in turn.calls for node in exact_json.nodes(call.arguments)]
    strings = [node for node in nodes if isinstance(node, str)]
    keys = [key for node in nodes if isinstance(node, dict) for key in node]
    for members in _classes(family):
        pattern = any_of(members)
        # A marker's own characters are no members of another class.
        whole = re.compile(
            f"{pattern.pattern}|({family.markup.pattern})"
            if members and family.markup.fullmatch(members[0])
            else f"({family.markup.pattern})|{pattern.pattern}"
        )
        for member in members:

            def swap(text: str, member: str = member, whole: re.Pattern[str] = whole) -> str:
                return whole.sub(lambda found: found[1] or member, text)

            if any(swap(text) != text for text in strings):
                yield with_strings(case, swap)
            if any(swap(key) != key for key in keys):
                yield with_strings(case, keys=swap)
            prose = {
                k: swap(v) for k, v in vars(turn).items() if isinstance(v, str) and swap(v) != v
            }
            if prose:
                yield with_turn(case, replace(turn, **prose))  # type: ignore[arg-type]
    for words in _WORD_CLASSES:
        for word in words if set(strings) & set(words) else ():
            yield _with_values(case, partial(_instead, word, words.__contains__))
    for number in (*_BIG_INTEGERS, *map(Number, _DECIMALS)):
        yield _with_values(case, partial(_instead, number, partial(_is_odd_like, number=number)))


def _instead(new: Json, applies: Callable[[Json], bool], value: Json) -> Json:
    return new if applies(value) else value


def _is_odd_like(value: Json, number: Json) -> bool:
    if isinstance(number, int):
        return isinstance(value, int) and abs(value) >= 2**53
    return isinstance(value, Number)


def _with_values(case: Case, change: Callable[[Json], Json]) -> Case | None:
    return with_arguments(
        case, lambda given: {k: exact_json.transform(v, change) for k, v in given.items()}
    )


def _positions(case: Case) -> Variants:
    """What a string holds moves to its start, its end and its middle, and comes twice."""
    for shape in ("{0}x", "x{0}", "x{0}x", "{0}x{0}", "{0}{0}", "one two\n{0}\nthree"):

        def moved(text: str, shape: str = shape) -> str:
            odd = text.strip("x")
            return shape.format(odd) if odd else text

        yield with_strings(case, moved)


def _nestings(case: Case) -> Variants:
    wrappers: tuple[Callable[[Json], Json], ...] = (
        lambda value: [value],
        lambda value: {"k": value},
        lambda value: [{"k": [value]}],
        lambda value: (
            next(iter(value.values() if isinstance(value, dict) else value), value)
            if isinstance(value, dict | list)
            else value
        ),
    )
    for wrap in wrappers:
        yield with_arguments(case, lambda given, wrap=wrap: {k: wrap(v) for k, v in given.items()})  # type: ignore[misc]


def in_context(case: Case) -> Variants:
    """Other arguments, calls and prose come before and after."""
    family, turn = family_named(case.family), read(case).turn
    if not read(case).is_whole:
        yield with_text(case, "Hello." + case.text) if family.allows_content else None
        return
    yield with_arguments(case, lambda given: {"before": "x"} | given)
    yield with_arguments(case, lambda given: given | {"after": "x"})
    yield with_arguments(case, lambda given: given | {f"{key}2": v for key, v in given.items()})
    if (
        turn.calls
        and family.allows_parallel
        and case.parallel_tool_calls
        and case.tool_choice in ("auto", "required")
    ):
        plain = replace(turn.calls[0], arguments=dict.fromkeys(turn.calls[0].arguments, "x"))
        for calls in ((plain, *turn.calls), (*turn.calls, plain), turn.calls * 2):
            yield with_turn(case, replace(turn, calls=calls))
    if family.allows_content and not case.forces_call and not turn.content:
        for content in ("Hello.", "Hello.\n", "Hello.\n\n"):
            yield with_turn(case, replace(turn, content=content))
    if family.reasoning and family.reasoning.opened_by != "model" and turn.reasoning is None:
        yield with_turn(case, replace(turn, reasoning="Hm."), starts_in_reasoning=True)
