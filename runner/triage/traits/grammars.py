"""Broader traits for the faults of grammars.

A grammar turns down a whole class of text by one rule, such as every escape in a bounded string.
Named trait by trait, that one rule would look like a dozen faults.
"""

from functools import cache

from callfuzz.formats.family import Family
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.runner.triage.traits.keywords import SCHEMA_TRAITS, narrowing
from callfuzz.runner.triage.traits.strings import in_keys, in_strings
from callfuzz.runner.triage.traits.trait import Trait

BOUNDED_STRING = "closer-in-bounded-string"
# A bound that is simply not enforced shows as one of these, which is another fault.
BROKEN_BOUNDS = ("invalid-length", "invalid-pattern")

_ESCAPED = {"quote", "backslash", "newline", "control", "edge-whitespace", "json-text"}
_KEYS = {"odd-key", "dashed-key", "padded-key", "reserved-key"}
_OPEN_OBJECT = {"non-strict", "no-schema", "untyped", "undeclared-key", "extra-properties"}
_PLACE = {"nested", "tuple", "several-keys", "several-calls", "ref", "union", "one-of", "all-of"}
_OF_REQUEST = {trait.name for trait in SCHEMA_TRAITS} | {"non-strict", "undeclared-key"}
_OF_REQUEST |= {"forced-call", "named-choice", "parallel-off", "reasoning", *_KEYS}


@cache
def broad_traits(family: Family) -> tuple[Trait, ...]:
    return (
        narrowing(BOUNDED_STRING, "minLength", "maxLength", "pattern", derails=True),
        in_strings("embedded-markup", family.markup.pattern),
        in_strings("escape", r'["\\\x00-\x1f]'),
        in_keys("non-identifier-key", r"[^A-Za-z0-9_]|\A\d|\A\Z"),
    )


def broaden(names: tuple[str, ...], mismatch: Mismatch, family: Family) -> tuple[str, ...]:
    """The cause of a grammar's fault, from the traits of its shrunk case."""
    found = set(names)
    if mismatch.property == "sound":
        # A bound that breaks another rule, or needs more text after it, has let a string run on.
        runs_on = mismatch.symptom not in BROKEN_BOUNDS or found & {"several-keys", "several-calls"}
        if family.raw_closer and found & {"length", "pattern"} and runs_on:
            return (BOUNDED_STRING,)
        return tuple(name for name in names if name in _OF_REQUEST)
    if mismatch.property != "complete":
        return names
    if found & (_KEYS | {"empty-string"}) and found & _OPEN_OBJECT:
        return ("non-identifier-key",)
    if any(name.startswith("embedded-") for name in names):
        rest = (name for name in names if not name.startswith("embedded-"))
        names = ("embedded-markup", *rest)
    if found & _ESCAPED and found & {"length", "pattern"}:
        names = ("escape", *(name for name in names if name not in _ESCAPED))
    # Where a value stands says nothing once something about the value itself is named.
    telling = tuple(name for name in names if name not in _PLACE)
    return names if set(telling) <= {"enum", "untyped", "null", "boolean"} else telling
