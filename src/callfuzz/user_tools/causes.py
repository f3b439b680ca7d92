"""Why a value does not get through. The names are fixed, because baselines hold them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from callfuzz import exact_json
from callfuzz.exact_json import Json
from callfuzz.formats.family import Family
from callfuzz.oracles.arguments import ENTITY, compare_arguments


@dataclass(frozen=True)
class Cause:
    summary: str
    blame: Literal["parser", "template", "format", "grammar", "server"] = "parser"

    @property
    def unsendable(self) -> bool:
        return self.blame in ("format", "grammar", "server")


CAUSES = {
    "edge-whitespace": Cause("whitespace at the start and end of a string is lost"),
    "entities": Cause("HTML entities in a string are decoded"),
    "entities-in-json": Cause("an object or list with an HTML entity turns into a string"),
    "null-as-none": Cause(
        'null, which the template spells None, arrives as the string "None"', "template"
    ),
    "null-as-false": Cause("null, which the template spells None, arrives as false", "template"),
    "string-as-null": Cause("a string such as NULL arrives as null"),
    "string-coerced": Cause("a string arrives as a number, a boolean or JSON"),
    "stringified": Cause("a value arrives as a string"),
    "number-changed": Cause("a number loses digits"),
    "marker-in-value": Cause("a string that names one of the format's markers derails"),
    "value-changed": Cause("a value arrives changed"),
    "argument-lost": Cause("an argument is lost, renamed or invented"),
    "call-lost": Cause("the call is lost or garbled"),
    "crash": Cause("the parser crashes or hangs"),
    "ambiguous-type": Cause(
        "the format carries no types, so the value reads as another that the schema allows",
        "format",
    ),
    "null-not-in-type": Cause(
        'null, which the schema offers but leaves out of its `type`, reads as the string "null"',
        "format",
    ),
    "closer-in-value": Cause("the format has no escape for the marker that ends a value", "format"),
    "null-omitted": Cause("the template leaves out a null", "format"),
    "unwritable-name": Cause("the format cannot write this name", "format"),
    "pattern-whole-string": Cause(
        "the grammar holds the whole string to a `pattern` that is meant for a part of it",
        "grammar",
    ),
    "length-bound": Cause(
        "the grammar forbids a string within its length bounds, often for a quote or a newline",
        "grammar",
    ),
    "undescribed-contents": Cause(
        "the grammar forbids plain contents in a list or object that does not describe them",
        "grammar",
    ),
    "argument-order": Cause("the grammar takes arguments in one order only", "grammar"),
    "forbidden-value": Cause("the grammar forbids a valid value", "grammar"),
    "no-grammar": Cause("no grammar can be built from the schema", "grammar"),
    "request-refused": Cause("the server refuses every request that has this tool", "server"),
}
_BY_SYMPTOM = {
    "trimmed": "edge-whitespace",
    "decoded": "entities",
    "rounded": "number-changed",
    "changed-number": "number-changed",
    "coerced": "string-coerced",
    "stringified": "stringified",
}
# What these do to one argument says nothing about the others, so a call need not be taken apart.
LOCAL = frozenset(
    {*_BY_SYMPTOM.values(), "entities-in-json", "null-as-none", "null-as-false", "string-as-null"}
)


def differences(sent: Json, arrived: Json) -> Iterator[tuple[Json, Json]]:
    """The innermost parts that differ."""
    if isinstance(sent, dict) and isinstance(arrived, dict) and sent.keys() == arrived.keys():
        for key in sent:
            yield from differences(sent[key], arrived[key])
    elif isinstance(sent, list) and isinstance(arrived, list) and len(sent) == len(arrived):
        for pair in zip(sent, arrived, strict=True):
            yield from differences(*pair)
    elif not exact_json.same(sent, arrived):
        yield sent, arrived


def causes_of(family: Family, sent: Json, arrived: Json) -> list[str]:
    """Of the difference between the two values, judged by those alone."""
    causes = (c for pair in differences(sent, arrived) for c in _causes(family, *pair))
    return list(dict.fromkeys(causes))


def _causes(family: Family, sent: Json, arrived: Json) -> Iterator[str]:
    if sent is None and arrived == "None":
        yield "null-as-none"
    elif sent is None and arrived is False:
        yield "null-as-false"
    elif isinstance(sent, str) and arrived is None:
        yield "string-as-null"
    else:
        for mismatch in compare_arguments("", {"": sent}, exact_json.dumps({"": arrived})):
            cause = _BY_SYMPTOM.get(mismatch.symptom, "value-changed")
            if cause == "stringified" and (text := exact_json.dumps(sent)) != arrived:
                cause = "entities-in-json" if ENTITY.search(text) else cause
            if cause in ("stringified", "value-changed") and holds_marker(family, sent):
                cause = cause if exact_json.dumps(sent) == arrived else "marker-in-value"
            yield cause


def holds_marker(family: Family, value: Json) -> bool:
    strings = (node for node in exact_json.nodes(value) if isinstance(node, str))
    return any(map(family.markup.search, strings))
