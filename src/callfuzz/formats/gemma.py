"""Gemma 4: like JSON, but with bare keys, and raw strings between two special tokens.

Source: the gemma-4-31B-it chat template of 2026-07-09. Earlier ones wrote null as `None`, which the
reader still takes.
"""

from collections.abc import Sequence

from callfuzz.exact_json import Json, nodes
from callfuzz.formats import drift
from callfuzz.formats.drift import Drift
from callfuzz.formats.family import Family, Reasoning, Spelling, ends_early
from callfuzz.turn import Invocation

QUOTE = '<|"|>'
MARKERS = {"invoke-opener": "<|tool_call>", "invoke-closer": "<tool_call|>", "string-quote": QUOTE}
_AT_VALUE = (r"(?<=[:,\[ ])", r"(?=\s*[,\]}])")


def _write(family: Family, calls: Sequence[Invocation], spelling: Spelling) -> str:
    markers = family.markers

    def spelled(value: Json) -> str:
        if isinstance(value, str):
            return markers["string-quote"] + value + markers["string-quote"]
        if isinstance(value, list):
            return "[" + ",".join(map(spelled, value)) + "]"
        if isinstance(value, dict):
            keys = value if spelling.as_grammar else sorted(value, key=str.lower)
            return "{" + ",".join(f"{key}:{spelled(value[key])}" for key in keys) + "}"
        return spelling.json(value)

    opener, closer = markers["invoke-opener"], markers["invoke-closer"]
    return "".join(f"{opener}call:{call.name}{spelled(call.arguments)}{closer}" for call in calls)


def _can_be_bare(key: str) -> bool:
    """One that starts with the quote token could as well be a quoted key."""
    return ":" not in key and not key.startswith(("}", QUOTE)) and key == key.strip(" \t\r\n")


def _fits(family: Family, call: Invocation) -> bool:
    def fits(node: Json) -> bool:
        if isinstance(node, dict):
            return all(map(_can_be_bare, node))
        return not isinstance(node, str) or not ends_early(node, family.markers["string-quote"])

    plain_name = call.name != "" and not {"{", "<"} & set(call.name)
    return plain_name and all(map(fits, nodes(call.arguments)))


GEMMA4 = Family(
    name="gemma4",
    aliases=("gemma-4",),
    source="the gemma-4-31B-it chat template",
    verified=True,
    markers=MARKERS,
    special_tokens=(*MARKERS.values(), "<|channel>", "<channel|>"),
    writer=_write,
    reader="gemma:read",
    fits=_fits,
    reasoning=Reasoning("<|channel>thought\n", "<channel|>", opened_by="model"),
    raw_closer=QUOTE,
    drifts=(
        *(
            Drift(
                "value-quotes", "{string-quote}…{string-quote}", wrong, r"""[^"'<]*""", *_AT_VALUE
            )
            for wrong in ('"…"', "'…'")
        ),
        Drift(
            "bare-string",
            "{string-quote}…{string-quote}",
            "…",
            r"[A-Za-z][\w ./-]*",
            r"(?<=[:,\[])",
            r"(?=[,\]}])",
        ),
        Drift("call-header", "{invoke-opener}call:", "{invoke-opener}:"),
        Drift("call-header", "{invoke-opener}call:", "{invoke-opener}"),
        Drift("quoted-key", "…:", '"…":', r"[\w.-]+", before="(?<=[{,])"),
        Drift("missing-bracket", "}{invoke-closer}", "{invoke-closer}"),
        drift.TRAILING_COMMA,
        drift.rarely(
            "missing-string-quote",
            "{string-quote}…{string-quote}",
            "{string-quote}…",
            r"[^<{}\[\],]+",
            before="(?<=:)",
            after=r"(?=,[\w.-]+:|\}<)",
        ),
    ),
    # A call that lost its opener.
    foreign_markup=r"call:[^\s{]*\{",
)
