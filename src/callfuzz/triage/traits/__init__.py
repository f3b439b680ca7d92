"""The traits of a case. Those that shrinking cannot take out are the cause of its fault."""

from collections.abc import Iterable
from functools import cache, lru_cache

from callfuzz.case import Case
from callfuzz.formats import family_named
from callfuzz.triage.rewriting import breaks_a_reference
from callfuzz.triage.traits.keywords import (
    CONDITION,
    INTERSECTION,
    ROOT_COMBINATOR,
    SCHEMA_TRAITS,
    SIBLINGS,
)
from callfuzz.triage.traits.strings import string_traits
from callfuzz.triage.traits.structure import (
    LEADING_TRAITS,
    SIZE_TRAITS,
    STRUCTURE_TRAITS,
    TRAILING_TRAITS,
)
from callfuzz.triage.traits.trait import Trait, View

# Each of these says all, whatever else the case needs to show it.
_SOLE_CAUSES = (
    "split-token",
    "unknown-tool",
    SIBLINGS.name,
    ROOT_COMBINATOR.name,
    INTERSECTION.name,
    CONDITION.name,
)
_IMPLIED = {
    "extra-properties": "undeclared-key",
    "named-choice": "forced-call",
    "one-of": "union",
    "no-type": "untyped",
    "key-inside-itself": "nested",
    "key-order": "several-keys",
    "tuple": "nested",
    "long-array": "nested",
    "many-calls": "several-calls",
    "partial-match": "pattern",
    "item-count": "nested",
    "unique-items": "nested",
    "prose-between-calls": "several-calls",
}

UNUSUAL_FRAMING = "unusual-framing"
# What a pattern needs if its case has no trait, and yet is no plain call.
NOTHING_ELSE = "nothing-else"
_NOTHING_ELSE = Trait(NOTHING_ELSE, lambda _: True, lambda _: None)
_OF_REQUEST = {
    *(trait.name for trait in SCHEMA_TRAITS),
    *("odd-key", "padded-key", "dashed-key", "undeclared-key", "non-strict", "unknown-tool"),
    *("forced-call", "named-choice", "choice-none", "parallel-off", "reasoning"),
}

view_of = lru_cache(maxsize=256)(View)


@cache
def traits_by_name(family: str) -> dict[str, Trait]:
    """The most telling first."""
    strings = string_traits(family_named(family))
    traits = (*LEADING_TRAITS, *strings, *STRUCTURE_TRAITS, *SCHEMA_TRAITS, *TRAILING_TRAITS)
    return {trait.name: trait for trait in (*traits, *SIZE_TRAITS)}


def has(case: Case, name: str) -> bool:
    trait = _NOTHING_ELSE if name == NOTHING_ELSE else traits_by_name(case.family).get(name)
    return bool(trait and trait.present(view_of(case)))


@lru_cache(maxsize=64)
def without(case: Case, name: str) -> Case | None:
    """None if the trait cannot be taken out. Kept, because targets share faults."""
    changed = traits_by_name(case.family).get(name, _NOTHING_ELSE).remove(view_of(case))
    return (
        changed if changed and changed != case and not breaks_a_reference(case, changed) else None
    )


def traits_of(case: Case) -> list[str]:
    view = view_of(case)
    return [name for name, trait in traits_by_name(case.family).items() if trait.present(view)]


def say_little(names: tuple[str, ...]) -> bool:
    """Whether these traits are so ordinary that they make no name without the symptom."""
    return set(names) <= {trait.name for trait in TRAILING_TRAITS}


def of_schemas(names: Iterable[str]) -> bool:
    """Whether one of these traits is a schema's."""
    return not {trait.name for trait in SCHEMA_TRAITS}.isdisjoint(names)


def is_sole_cause(names: tuple[str, ...]) -> bool:
    return len(names) == 1 and names[0] in _SOLE_CAUSES


def cause_of(minimal: Case) -> tuple[str, ...]:
    """The words that name a shrunk case."""
    names = traits_of(minimal)
    return next(((name,) for name in names if name in _SOLE_CAUSES), None) or _own(minimal, names)


def of_request(case: Case) -> tuple[str, ...]:
    """The traits from which its grammar is built."""
    return _own(case, [name for name in traits_of(case) if name in _OF_REQUEST])


@lru_cache(maxsize=256)
def structure_of(case: Case) -> tuple[str, ...]:
    """Its traits, but for those of its texts, which a pattern spells out."""
    of_texts = {trait.name for trait in string_traits(family_named(case.family))}
    view, known = view_of(case), traits_by_name(case.family)
    return _own(
        case, [n for n, trait in known.items() if n not in of_texts and trait.present(view)]
    )


def _own(case: Case, present: list[str]) -> tuple[str, ...]:
    """The traits, less those that an earlier one brings with it."""
    names: list[str] = []
    rest = case
    for name in present:
        trait = traits_by_name(case.family)[name]
        if not (trait.covers or name == "respelled") or has(rest, name):
            names.append(name)
            rest = (without(rest, name) if trait.covers else None) or rest
    implied = {"no-calls", *(_IMPLIED.get(name) for name in names)}
    if any(name.endswith("-in-prose") for name in names):
        implied |= {"content", "epilogue"}
    return tuple(name for name in names if name not in implied)
