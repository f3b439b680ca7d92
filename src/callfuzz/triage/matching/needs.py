"""Whether a case has what a pattern needs, and the case without it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, lru_cache

from callfuzz.case import Case
from callfuzz.corpus.pattern import Need, Part, Pattern, Position
from callfuzz.formats import family_named
from callfuzz.formats.family import Family
from callfuzz.triage import traits
from callfuzz.triage.matching.alphabet import regex_of, samples_of
from callfuzz.triage.rewriting import with_strings, with_tool_names, with_turn

_AT = {
    "anywhere": "{text}",
    "edge": r"\A{pad}{text}|{text}{pad}\Z",
    "start": r"\A{pad}{text}",
    "end": r"{text}{pad}\Z",
    "whole": r"\A{pad}{text}{pad}\Z",
}
PROSE: tuple[Part, ...] = ("reasoning", "content", "epilogue")
ALIKE_PARTS: tuple[tuple[Part, ...], ...] = (
    ("value", "nested-value"),
    ("key", "nested-key"),
    PROSE,
)


def at_any_depth(parts: tuple[Part, ...]) -> tuple[Part, ...]:
    return tuple({*parts}.union(*(group for group in ALIKE_PARTS[:2] if set(group) & set(parts))))


def anywhere(need: Need, *, keys_too: bool) -> Need:
    """A text that must be a whole value stays so: `1` in a word is no number."""
    at: Position = "whole" if need.at == "whole" else "anywhere"
    groups = (*ALIKE_PARTS, ALIKE_PARTS[0] + ALIKE_PARTS[1]) if keys_too else ALIKE_PARTS
    alike = (group for group in groups if set(group) & set(need.parts))
    return replace(need, parts=tuple({*need.parts}.union(*alike)), at=at)


@cache
def _regex(need: Need, family: Family) -> re.Pattern[str]:
    text = "".join(regex_of(piece, family) for piece in need.text)
    pattern = _AT[need.at].format(text=text, pad=r"\s{0,64}" * need.padded)
    return re.compile(pattern, re.DOTALL)


def _texts_with(case: Case, need: Need) -> list[tuple[Part, str]]:
    regex, texts = _regex(need, family_named(case.family)), traits.view_of(case).texts
    return [(part, t) for part in need.parts for t in texts.get(part, ()) if regex.search(t)]


def has(case: Case, need: Need) -> bool:
    if need.has:
        return any(traits.has(case, name) for name in need.has)
    return bool(_texts_with(case, need))


def fits(case: Case, pattern: Pattern) -> bool:
    return all(has(case, need) for need in pattern.needs)


def is_ordinary(need: Need) -> bool:
    """Such as a second call. Taking that out of a case cures nearly any fault."""
    return bool(need.has) and traits.say_little(need.has)


def needs_markup(pattern: Pattern, family: str) -> bool:
    own, pieces = family_named(family), (piece for need in pattern.needs for piece in need.text)
    return any(own.markup.fullmatch(samples_of(piece[0], own)[0]) for piece in pieces)


@lru_cache(maxsize=256)
def without(case: Case, need: Need) -> Case | None:
    """None if it cannot be taken out. Kept, because targets share faults."""
    rest: Case | None = case
    if need.has:
        for name in need.has:
            rest = traits.without(rest, name) if rest and traits.has(rest, name) else rest
    else:
        regex = _regex(need, family_named(case.family))
        # The same length keeps bounds on length, and the cuts between chunks, in place.
        blanked = {
            (part, text): regex.sub(lambda found: "x" * len(found[0]), text) or "x"
            for part, text in _texts_with(case, need)
        }
        rest = with_texts(case, blanked)
    return None if rest is None or has(rest, need) else rest


def with_texts(case: Case, new: Mapping[tuple[Part, str], str]) -> Case | None:
    """Each text gives way to its new one, in the turn and wherever the tools mention it."""

    def of(*parts: str) -> dict[str, str]:
        return {old: text for (part, old), text in new.items() if part in parts}

    values, keys, names = of("value", "nested-value"), of("key", "nested-key"), of("name")
    taken = set(traits.view_of(case).keys) - keys.keys()
    for old in keys:
        while keys[old] in taken:
            keys[old] += "x"
        taken.add(keys[old])
    changed: Case | None = case
    if values or keys:
        changed = with_strings(case, lambda v: values.get(v, v), lambda k: keys.get(k, k))
    if changed and names:
        changed = with_tool_names(changed, lambda name: names.get(name, name))
    if changed and (prose := {part: text for (part, _), text in new.items() if part in PROSE}):
        changed = with_turn(changed, replace(traits.view_of(changed).turn, **prose))  # type: ignore[arg-type]
    return changed
