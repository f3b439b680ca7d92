"""Passes on the text and its cuts, for output that no writer would write."""

import re
from dataclasses import replace
from itertools import combinations
from string import ascii_lowercase

from callfuzz import exact_json, schemas
from callfuzz.case import Case, Tool
from callfuzz.formats import family_named
from callfuzz.formats.family import split
from callfuzz.oracles import read
from callfuzz.triage.passes import Proposals, spans
from callfuzz.triage.passes.turns import TOOL_NAMES
from callfuzz.triage.rewriting import cuts_of, with_text

_MOST_MARKERS = 40
_STRING = r'"(?:[^"\\]|\\.)*"'
# A JSON member that nests nothing further and is no part of a call's envelope.
_MEMBER = (
    rf'(?!"(?:name|arguments|parameters)"){_STRING}\s*:\s*'
    rf"(?:{_STRING}|[\w.+-]+|\[[^\[\]]*\]|\{{[^{{}}]*\}})"
)
_WITH_COMMA = re.compile(rf"(?<=[{{,\s]){_MEMBER}\s*,\s*"), re.compile(rf",\s*{_MEMBER}(?=\s*\}})")
_ITEMS = (
    (re.compile(r"(?<=[\[{(,])[^,\[\]{}()]+, ?"), ""),
    (re.compile(r",[^,\[\]{}()]+(?=[\]})])"), ""),
    (re.compile(r"(?<![\w>])(?:\[[^\[\]{}]*\]|\{[^\[\]{}]*\})|-?\d[\d.]+"), "1"),
)


def drop_cuts(case: Case) -> Proposals:
    yield case.whole
    cuts = cuts_of(case)
    for start, end in spans(len(cuts)):
        yield replace(case, chunks=split(case.text, cuts[:start] + cuts[end:]))


def drop_elements(case: Case) -> Proposals:
    """Deletes prose, or a whole call or parameter, and so does the text no new damage."""
    verdict, text, family = read(case), case.text, family_named(case.family)
    turn = verdict.meant.verdict.turn if verdict.meant else verdict.turn
    for prose in filter(None, (turn.reasoning, turn.content)):
        yield with_text(case, text.replace(prose, "", 1))
    role_of = {marker: role for role, marker in family.all_markers.items()}
    markers = list(family.markup.finditer(text))[:_MOST_MARKERS]
    for first, second in combinations(markers, 2):
        between = text[first.end() : second.start()]
        closer = role_of.get(first[0], "").replace("opener", "closer")
        if first[0] == second[0] and between:
            yield with_text(case, text[: first.start()] + text[second.start() :])
        elif (
            role_of.get(second[0]) == closer
            and first[0] not in between
            and second[0] not in between
        ):
            rest = text[second.end() :].removeprefix("\n")
            yield with_text(case, text[: first.start()] + rest)


def drop_members(case: Case) -> Proposals:
    """Deletes a JSON member in place, where writing the turn anew would change its spelling."""
    for pattern in _WITH_COMMA:
        for member in pattern.finditer(case.text):
            yield with_text(case, case.text[: member.start()] + case.text[member.end() :])


def drop_items(case: Case) -> Proposals:
    """Deletes what stands between commas, and flattens containers, in any format's spelling."""
    for pattern, instead in _ITEMS:
        for item in pattern.finditer(case.text):
            yield with_text(case, case.text[: item.start()] + instead + case.text[item.end() :])


def rename_words(case: Case) -> Proposals:
    """Shortens a name, key or string in the text and the tools at once."""
    calls = read(case).calls_seen
    nodes = [node for call in calls for node in exact_json.nodes(call.arguments)]
    keys = dict.fromkeys(key for node in nodes if isinstance(node, dict) for key in node)
    for tool in case.tools:
        yield from (_renamed(case, tool.name, new) for new in TOOL_NAMES[:3] if not case.tool(new))
    for key in keys:
        yield _renamed(case, key, next((c for c in ascii_lowercase if c not in keys), key))
    yield from (_renamed(case, node, "x") for node in nodes if isinstance(node, str) and node)


def shorten_declared(case: Case) -> Proposals:
    """Cuts a key or listed string that a grammar has copied, and that no reading brings back."""
    family, declared = family_named(case.family), list[object]()
    for schema in (sub for tool in case.tools for sub in schemas.subschemas(tool.parameters)):
        declared += (*schema.get("properties", ()), *schema.get("enum", ()), schema.get("const"))
    for old in declared:
        if isinstance(old, str) and len(pieces := family.pieces(old)) > 1 and old in case.text:
            for start, end in spans(len(pieces)):
                yield _renamed(case, old, "".join(pieces[:start] + pieces[end:]) or "x")


def _renamed(case: Case, old: str, new: str) -> Case | None:
    if case.tool_choice not in ("auto", "none", "required") or old in ("name", "type"):
        return None

    def swap(value: object) -> object:
        return new if value == old else value

    def tool(data: object) -> Tool:
        return Tool.from_json(exact_json.transform(data, swap, lambda key: str(swap(key))))

    text = re.sub(rf"(?<!\w){re.escape(old)}(?!\w)", lambda _: new, case.text)
    reserved = old in ("properties", "parameters", "items", "string", "required", "object")
    tools = case.tools if reserved else tuple(tool(t.to_json()) for t in case.tools)
    return replace(with_text(case, text), tools=tools)


def drop_pieces(case: Case) -> Proposals:
    """Delta debugging, for text that only a grammar's verdict keeps honest."""
    if read(case).is_whole and read(case).spelling:
        return
    pieces = family_named(case.family).pieces(case.text)
    for start, end in spans(len(pieces)):
        yield with_text(case, "".join(pieces[:start] + pieces[end:]))
