"""Why a grammar forbids a valid call: the change to the schema after which it admits it."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from callfuzz import exact_json, schemas
from callfuzz.case import Tool
from callfuzz.exact_json import JsonObject
from callfuzz.patterns import matches
from callfuzz.triage.judge import Judge
from callfuzz.user_tools.fixing.rewrites import opened
from callfuzz.user_tools.wire import Wire


def _without(*keywords: str) -> Callable[[JsonObject], JsonObject]:
    return lambda schema: {key: value for key, value in schema.items() if key not in keywords}


_CURES = {
    "pattern-whole-string": _without("pattern"),
    "length-bound": _without("minLength", "maxLength"),
    "undescribed-contents": opened,
}


@lru_cache(maxsize=8)
def _cured(tool: Tool, cause: str) -> Tool:
    return replace(tool, parameters=schemas.rewrite(tool.parameters, _CURES[cause]))


def why_forbidden(judge: Judge, grammar: str, wire: Wire, arguments: JsonObject) -> str:
    for cause in _CURES:
        if cause == "pattern-whole-string" and not _matches_in_part(wire.tool, arguments):
            continue
        cured = Wire(wire.family, _cured(wire.tool, cause))
        if cured.tool != wire.tool and cured.admit(judge, grammar, [arguments])[0].case:
            return cause
    return "forbidden-value"


def _matches_in_part(tool: Tool, arguments: JsonObject) -> bool:
    """JSON Schema matches a `pattern` anywhere in a string, and grammars match it to the whole."""
    patterns = {sub["pattern"] for sub in schemas.subschemas(tool.parameters) if "pattern" in sub}
    strings = [node for node in exact_json.nodes(arguments) if isinstance(node, str)]
    return any(matches(p, s) and not matches(p, s, whole=True) for p in patterns for s in strings)
