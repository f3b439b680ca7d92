"""The traits of a case. Those that shrinking cannot take out are the cause of its fault."""

from functools import cache, lru_cache

from callfuzz.case import Case
from callfuzz.formats import family_named
from callfuzz.runner.triage.traits.keywords import SCHEMA_TRAITS, SIBLINGS
from callfuzz.runner.triage.traits.strings import string_traits
from callfuzz.runner.triage.traits.structure import (
    LEADING_TRAITS,
    STRUCTURE_TRAITS,
    TRAILING_TRAITS,
)
from callfuzz.runner.triage.traits.trait import Trait, View

# Either of these says all, whatever else the case needs to show it.
_SOLE_CAUSES = ("split-token", SIBLINGS.name)

view_of = lru_cache(maxsize=256)(View)


@cache
def traits_by_name(family: str) -> dict[str, Trait]:
    """The most telling first."""
    strings = string_traits(family_named(family))
    traits = (*LEADING_TRAITS, *strings, *STRUCTURE_TRAITS, *SCHEMA_TRAITS, *TRAILING_TRAITS)
    return {trait.name: trait for trait in traits}


def has(case: Case, name: str) -> bool:
    trait = traits_by_name(case.family).get(name)
    return bool(trait and trait.present(view_of(case)))


def without(case: Case, name: str) -> Case | None:
    """None if the trait cannot be taken out."""
    changed = traits_by_name(case.family)[name].remove(view_of(case))
    return None if changed is None or changed == case else changed


def traits_of(case: Case) -> list[str]:
    view = view_of(case)
    return [name for name, trait in traits_by_name(case.family).items() if trait.present(view)]


def derails(family: str, names: tuple[str, ...]) -> bool:
    traits = traits_by_name(family)
    return any(traits[name].derails for name in names if name in traits)


def cause_of(minimal: Case) -> tuple[str, ...]:
    """The traits of a shrunk case, less those that an earlier one brings with it."""
    names: list[str] = []
    rest = minimal
    for name in traits_of(minimal):
        if name in _SOLE_CAUSES:
            return (name,)
        trait = traits_by_name(minimal.family)[name]
        if not (trait.covers or name == "respelled") or has(rest, name):
            names.append(name)
            rest = (without(rest, name) if trait.covers else None) or rest
    # What a turn lacks is no cause, and odd prose says that there is prose.
    implied = {"no-calls", *(["content"] if any("-in-prose" in name for name in names) else [])}
    return tuple(name for name in names if name not in implied)
