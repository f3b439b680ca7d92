"""Names of tools and keys of objects."""

from __future__ import annotations

from typing import TYPE_CHECKING

from callfuzz.strategies.choices import pick, some
from callfuzz.strategies.text import draw_text

if TYPE_CHECKING:
    from callfuzz.strategies.swarm import Swarm

_VERBS = ("get", "search", "create", "update", "list", "run", "read", "write", "send", "delete")
_NOUNS = ("weather", "file", "issue", "user", "query", "page", "event", "table", "mail", "task")
# Not in sorted order, so that a parser that sorts shows.
_KEYS = (
    *("query", "path", "limit", "city", "id", "text", "options", "user_id", "tags", "mode"),
    *("body", "dryRun", "count", "filter", "value", "unit", "start", "end", "b", "a"),
)
# Words that mean something to a format, to JSON Schema, or to a parser that unwraps arguments.
_RESERVED_KEYS = (
    *("arguments", "input", "parameters", "name", "type", "properties", "description", "item"),
    *("invoke", "tool_call", "parameter", "function", "string", "from", "null", "0"),
)
_KEY_JOINTS = ("-", ".", " ", "$", "@", ":", "/", "é", "[]")


def draw_tool_names(swarm: Swarm, count: int) -> list[str]:
    draw = swarm.draw
    names: list[str] = []
    for verb in some(draw, _VERBS, count, count):
        joint = "_"
        if swarm.uses("tool-names", 70):
            joint = pick(draw, ("-", ".", "::", "__", "/", ":", "2"))
            verb = pick(draw, (verb, verb.upper(), "functions", *names))  # One may prefix another.
        names.append(verb + joint + pick(draw, _NOUNS))
    return list(dict.fromkeys(names))


def draw_keys(swarm: Swarm, least: int, most: int) -> list[str]:
    keys = (_vary(swarm, key) for key in some(swarm.draw, _KEYS, least, most))
    return list(dict.fromkeys(keys))


def _vary(swarm: Swarm, key: str) -> str:
    if swarm.uses("reserved-keys"):
        return pick(swarm.draw, _RESERVED_KEYS)
    if not swarm.uses("hostile-keys", 35):
        return key
    joint = pick(swarm.draw, _KEY_JOINTS)
    return pick(swarm.draw, (f"{key}{joint}x", joint + key, draw_text(swarm) or key))
