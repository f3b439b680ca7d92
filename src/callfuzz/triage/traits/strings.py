"""Traits of the text in values, keys, tool names and prose."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from callfuzz.case import Case
from callfuzz.formats.family import Family, any_of
from callfuzz.oracles.arguments import ENTITY
from callfuzz.triage.in_place import made_readable
from callfuzz.triage.rewriting import (
    with_declared_strings,
    with_strings,
    with_tool_names,
    with_turn,
)
from callfuzz.triage.traits.trait import Trait, View

_EDGES = r"\A\s+|\s+\Z"
_ODD = r"[^A-Za-z0-9_.-]"
_DECIMAL = r"[0-9_.]*\d[0-9_.]*(e[+-]?\d+)?"
_IN_STRINGS = {
    "entity": ENTITY.pattern,
    "null-word": r"(?i)\A\s*(null|none|nil)\s*\Z",
    "boolean-word": r"(?i)\A\s*(true|false)\s*\Z",
    "number-word": rf"(?i)\A\s*[+-]?(nan|inf|infinity|0x[0-9a-f]+|{_DECIMAL})\s*\Z",
    "json-text": r'(?s)\A\s*(\[.*\]|\{.*\}|".*")\s*\Z',
    "edge-whitespace": _EDGES,
    "newline": r"[\r\n]",
    "control": r"[\x00-\x1f\x7f-\x9f]",
    "quote": r"""["'`]""",
    "backslash": r"\\",
    "angle-bracket": r"[<>]",
    "bracket": r"[][{}()]",
    "non-ascii": r"[^\x00-\x7f]",
    "space": " ",
    "punctuation": r"[^\w\s]",
}
_IN_PROSE = {
    "quote": r"""["'`]""",
    "angle-bracket": r"[<>]",
    "bracket": r"[][{}()]",
    "edge-whitespace": _EDGES,
    "non-ascii": r"[^\x00-\x7f]",
}
_RESERVED_KEYS = (
    r"\A(arguments|input|parameters?|name|type|properties|description|item|invoke|tool_call"
    r"|function|string|from|null|\d+)\Z"
)


@cache
def string_traits(family: Family) -> tuple[Trait, ...]:
    return tuple(_traits(family))


def _traits(family: Family) -> Iterator[Trait]:
    # Longest first, because one marker may hold another.
    markers = sorted(family.all_markers.items(), key=lambda item: -len(item[1]))
    for role, marker in markers:
        yield _in_strings(f"embedded-{role}", re.escape(marker))
    yield _in_strings("embedded-special-token", any_of(family.special_tokens).pattern)
    yield _in_keys("padded-key", rf"{_EDGES}|\A\Z")
    yield _in_keys("odd-key", _ODD)
    yield _in_keys("dashed-key", "[.-]")
    yield _in_keys("reserved-key", _RESERVED_KEYS)
    yield _in_names("odd-name", _ODD)
    yield _in_names("dashed-name", "[.-]")
    prefixes = any_of([m[:end] for _, m in markers for end in range(2, len(m))]).pattern
    yield _in_strings("marker-prefix", prefixes)
    yield from (_in_strings(name, pattern) for name, pattern in _IN_STRINGS.items())
    yield Trait("empty-string", lambda view: "" in view.values, _fill_empty_strings)
    yield _in_prose("marker-prefix", prefixes)
    yield from (_in_prose(name, pattern) for name, pattern in _IN_PROSE.items())


def _blank(match: re.Match[str]) -> str:
    # The same length keeps length bounds and chunk cuts in place.
    return "x" * len(match[0])


def _in_strings(name: str, pattern: str) -> Trait:
    regex = re.compile(pattern)

    def blank(text: str) -> str:
        return regex.sub(_blank, text)

    return Trait(
        name,
        lambda view: any(map(regex.search, view.strings)),
        lambda view: with_strings(view.case, blank, blank),
        covers=True,
    )


def _in_keys(name: str, pattern: str) -> Trait:
    regex = re.compile(pattern)

    def remove(view: View) -> Case | None:
        plain = {key: f"k{n}" for n, key in enumerate(view.keys) if regex.search(key)}

        def rename(key: str) -> str:
            return plain.get(key, key)

        if view.verdict.is_whole:
            return with_strings(view.case, keys=rename)
        declared = with_declared_strings(view.case, keys=rename)
        return next(filter(None, (made_readable(declared, *pair) for pair in plain.items())), None)

    return Trait(name, lambda v: any(map(regex.search, v.keys)), remove, covers=True)


def _in_names(name: str, pattern: str) -> Trait:
    regex = re.compile(pattern)
    return Trait(
        name,
        lambda view: any(regex.search(tool.name) for tool in view.case.tools),
        lambda view: with_tool_names(view.case, lambda name: regex.sub(_blank, name)),
    )


def _in_prose(name: str, pattern: str) -> Trait:
    regex = re.compile(pattern)

    def remove(view: View) -> Case | None:
        turn = view.turn
        reasoning = turn.reasoning and regex.sub(_blank, turn.reasoning)
        content, epilogue = regex.sub(_blank, turn.content), regex.sub(_blank, turn.epilogue)
        plain = replace(turn, reasoning=reasoning, content=content, epilogue=epilogue)
        return with_turn(view.case, plain)

    def present(view: View) -> bool:
        return any(map(regex.search, view.prose))

    return Trait(f"{name}-in-prose", present, remove, covers=True)


def _fill_empty_strings(view: View) -> Case | None:
    return with_strings(view.case, lambda text: text or "x")
