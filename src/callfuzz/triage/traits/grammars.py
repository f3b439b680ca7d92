"""Broader traits for the faults of grammars.

A grammar turns down a whole class of text by one rule, such as every escape in a bounded string.
Named trait by trait, that one rule would look like a dozen faults.
"""

from functools import cache

from callfuzz.case import Case, Tool
from callfuzz.exact_json import Json
from callfuzz.formats.family import Family
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.triage.rewriting import sent_to, typed_as_sent, with_schemas
from callfuzz.triage.traits.keywords import SCHEMA_TRAITS, narrowing
from callfuzz.triage.traits.strings import in_keys, in_strings
from callfuzz.triage.traits.trait import Trait, View

BOUNDED_STRING = "closer-in-bounded-string"
# A bound that is simply not enforced shows as one of these, which is another fault.
BROKEN_BOUNDS = ("invalid-length", "invalid-pattern")

_ESCAPED = {"quote", "backslash", "newline", "control", "edge-whitespace", "json-text"}
_KEYS = {"odd-key", "dashed-key", "padded-key", "reserved-key"}
_OPEN_OBJECT = {"non-strict", "no-schema", "untyped", "undeclared-key", "extra-properties"}
_PLACE = {"nested", "tuple", "several-keys", "several-calls", "ref", "union", "one-of", "all-of"}
_OF_REQUEST = {trait.name for trait in SCHEMA_TRAITS} | {"non-strict", "undeclared-key"}
_OF_REQUEST |= {"forced-call", "named-choice", "parallel-off", "reasoning"}
# Shrinking cannot always rename a reserved key, and no grammar minds one.
_OF_REQUEST |= _KEYS - {"reserved-key"}
_LOOSE = {"ref", "union", "one-of", "all-of", "enum", "untyped"}
_LOOSE_ARGUMENT = "loose-argument"


def _is_loose(schema: Json) -> bool:
    return not (isinstance(schema, dict) and isinstance(schema.get("type"), str))


def _has_loose_argument(view: View) -> bool:
    declared = ((tool.parameters or {}).get("properties", {}) for tool in view.case.tools)
    return any(_is_loose(schema) for properties in declared for schema in properties.values())


def _type_arguments(view: View) -> Case:
    def typed(tool: Tool) -> Json:
        return typed_as_sent(tool, sent_to(tool, view.verdict.turn.calls), _is_loose)

    return with_schemas(view.case, typed)


@cache
def broad_traits(family: Family) -> tuple[Trait, ...]:
    return (
        narrowing(BOUNDED_STRING, "minLength", "maxLength", "pattern", derails=True),
        Trait(_LOOSE_ARGUMENT, _has_loose_argument, _type_arguments, derails=True),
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
        # Where tags spell each argument's type out, one without a plain type frees them all.
        if family.tags_state_types and found & _LOOSE and mismatch.symptom.startswith("invalid-"):
            return (_LOOSE_ARGUMENT,)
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
