"""Reads text that has drifted from its format, by mending it until the strict reader takes it.

As in a compiler's error repair, each step tries a few small edits at the first place of trouble,
and keeps one that lets the reader get further. A guess would blame a parser for nothing, so the
search gives up on text that strays in several ways, or whose values or prose hold markup.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import cache, lru_cache
from typing import NamedTuple

from callfuzz import exact_json, schemas
from callfuzz.exact_json import Json, JsonObject
from callfuzz.formats import FAMILIES
from callfuzz.formats.drift import Drift
from callfuzz.formats.family import Family
from callfuzz.oracles.readers import projection, read_text
from callfuzz.oracles.readers.reading import Reading
from callfuzz.oracles.readers.untyped import json_readings
from callfuzz.turn import Invocation, Turn

UNKNOWN_TOOL = "unknown-tool"
_MOST_READINGS = 150
# A model that has strayed often fails to close what it began, so these may follow any slip.
# So may their openers, where one call runs into the next.
_UNCLOSED = ("missing-invoke-closer", "missing-block-closer")
_OF_VALUES = ("parameter-closer", "string-quote")
_NEAR = 20
_LEAST_LIKENESS = 0.8
_BRACKET = re.compile(r"[\[{]")
_NAME = re.compile(r"[\w.:/-]+")


class Drifted(NamedTuple):
    kind: str
    turn: Turn


class _Edit(NamedTuple):
    kind: str
    start: int
    end: int
    text: str
    loses_type: bool = False
    # The JSON object that stood in place of a call's parameters.
    body: JsonObject | None = None


@dataclass(frozen=True)
class _Attempt:
    reading: Reading
    kinds: tuple[str, ...] = ()
    loses_type: bool = False
    # By call index.
    bodies: dict[int, JsonObject] = field(default_factory=dict)


def may_have_drifted(reading: Reading, breaks_schema: Callable[[], bool]) -> bool:
    if reading.error or reading.unclear_structure or reading.holds_markup():
        return True
    for call in reading.calls:
        if not reading.case.tool(call.name):
            return True
        if any(_is_quoted(key, call, reading) for key in call.arguments):
            return True
    # A marker in a string is data, unless the call then breaks its schema or takes in other keys.
    return bool(_swallowed(reading)) and (
        any(call.arguments.keys() - _declared(call, reading) for call in reading.calls)
        or breaks_schema()
    )


def mended(reading: Reading) -> Drifted | None:
    """None for text that needs no mending, or whose meaning is not plain."""
    family, case = reading.family, reading.case
    if _trouble(reading) is None:
        unknown = any(not case.tool(call.name) for call in reading.calls)
        found = Drifted(UNKNOWN_TOOL, reading.turn()) if unknown and _is_plain(reading) else None
    else:
        found = _in_sibling_format(reading) or _Search().mend(_Attempt(reading))
    return found if found and all(map(family.can_write, found.turn.calls)) else None


def _in_sibling_format(reading: Reading) -> Drifted | None:
    for sibling in _siblings(reading.family):
        other = read_text(reading.text, reading.case, sibling)
        if _trouble(other) is None and _is_plain(other) and _calls_offered_tools(other):
            return Drifted("sibling-format", other.turn())
    return None


@cache
def _siblings(family: Family) -> list[Family]:
    return [family.in_format_of(FAMILIES[name]) for name in family.siblings]


class _Search:
    def __init__(self) -> None:
        self._readings_left = _MOST_READINGS

    def mend(self, attempt: _Attempt) -> Drifted | None:
        before = attempt.reading
        if (at := _trouble(before)) is None:
            done = _is_plain(before) and _calls_offered_tools(before)
            return Drifted(attempt.kinds[0], _turn(attempt)) if done else None
        for edit in _edits(before, at):
            kinds = tuple(dict.fromkeys([*attempt.kinds, edit.kind]))
            reopened = (k.replace("closer", "opener") for k in kinds if k in _UNCLOSED)
            if not {*_UNCLOSED, *reopened}.issuperset(kinds[1:]):
                continue
            if self._readings_left <= 0:
                return None
            self._readings_left -= 1
            text = before.text[: edit.start] + edit.text + before.text[edit.end :]
            after = read_text(text, before.case, before.family)
            now = _trouble(after)
            shift = len(text) - len(before.text) if edit.start <= at else 0
            if now is None or now > at + shift or _closes(edit, now):
                bodies = attempt.bodies
                if edit.body is not None:
                    earlier = read_text(text[: edit.start], before.case, before.family)
                    bodies = bodies | {len(earlier.calls): edit.body}
                typeless = attempt.loses_type or edit.loses_type
                if found := self.mend(_Attempt(after, kinds, typeless, bodies)):
                    return found
        return None


def _closes(edit: _Edit, now: int) -> bool:
    """Whether the reader took the closer that was put in, and only misses the next one."""
    return edit.kind.endswith("closer") and now >= edit.start + len(edit.text)


def _trouble(reading: Reading) -> int | None:
    """The first offset at which the text is not what a model that keeps to the format writes."""
    text, family, places = reading.text, reading.family, []
    if reading.error or (reading.unclear_structure and not reading.calls):
        places.append(reading.position)
    for prose in (reading.reasoning or "", *reading.prose):
        if found := family.markup_in_prose.search(prose):
            places.append(_start(reading, prose) + found.start())
    for call in (*reading.calls, *filter(None, [reading.open_call])):
        if not reading.case.tool(call.name) and not _NAME.fullmatch(call.name):
            word = _NAME.match(call.name)
            places += [text.find(call.name) + (word.end() if word else 0)] * bool(call.name)
        places += (text.find(key) for key in call.arguments if _is_quoted(key, call, reading))
    for start, name in reading.bare_names:
        if (bracket := _BRACKET.search(name)) and not reading.case.tool(name):
            places.append(start + bracket.start())
    if swallowed := _swallowed(reading):
        places.append(swallowed[0])
    return min(places, default=None)


def _start(reading: Reading, prose: str) -> int:
    is_last = len(reading.prose) > 1 and prose == reading.prose[-1]
    return reading.text.rfind(prose) if is_last else reading.text.find(prose)


def _is_quoted(key: str, call: Invocation, reading: Reading) -> bool:
    declared = _declared(call, reading) if key.startswith(("'", '"')) else ()
    return key not in declared and key[1:-1] in declared


def _declared(call: Invocation, reading: Reading) -> set[str]:
    root = tool.parameters if (tool := reading.case.tool(call.name)) else None
    return {key for s in schemas.alternatives(root, root) for key in s.get("properties", ())}


def _swallowed(reading: Reading) -> tuple[int, str] | None:
    """The first marker inside a raw text, and the closer that may be missing before it."""
    for start, raw, closer in reading.raw_texts:
        if found := reading.family.markup.search(raw):
            return start + found.start(), closer
    return None


def _is_plain(reading: Reading) -> bool:
    nodes = [node for call in reading.calls for node in exact_json.nodes(call.arguments)]
    keys = [key for node in nodes if isinstance(node, dict) for key in node]
    strings = [*keys, *(node for node in nodes if isinstance(node, str))]
    return not (
        reading.unclear_structure
        or reading.hiding_arguments()
        or any(map(reading.family.markup.search, strings))
        or any(key.startswith(("'", '"')) for key in keys)
    )


def _calls_offered_tools(reading: Reading) -> bool:
    """A name that is left over after the calls may be one more."""
    later = " ".join(reading.prose[1:])
    if any(reading.case.tool(word) for word in _NAME.findall(later)):
        return False
    return bool(reading.calls) and all(reading.case.tool(call.name) for call in reading.calls)


def _edits(reading: Reading, at: int) -> Iterator[_Edit]:
    """Those that explain more of the text come first."""
    yield from _respellings(reading, at)
    yield from _doubled_markers(reading, at)
    yield from _misspelt_markers(reading, at)
    yield from _json_bodies(reading, at)
    yield from _missing_markers(reading, at)
    yield from _missing_openers(reading, at)
    # An opener is prose to some readers unless the right marker follows it.
    opener = reading.markers.get("block-opener")
    if opener and reading.text.startswith(opener, at) and "invoke-opener" in reading.markers:
        inner = _after_whitespace(reading.text, at + len(opener))
        yield from _respellings(reading, inner)
        yield from _doubled_markers(reading, inner + 1)
        yield from _misspelt_markers(reading, inner)
        yield _Edit("missing-invoke-opener", inner, inner, reading.markers["invoke-opener"])


def _after_whitespace(text: str, start: int) -> int:
    return len(text) - len(text[start:].lstrip())


def _respellings(reading: Reading, at: int) -> Iterator[_Edit]:
    for drift, pattern in _wrong_spellings(reading.family):
        # The last two that start by the place of trouble, and one just after. They may overlap.
        near, found = [], pattern.search(reading.text)
        while found and found.start() <= at + _NEAR:
            near.append(found)
            found = pattern.search(reading.text, found.start() + 1)
        before = [match for match in near if match.start() <= at]
        for match in [*before[:-3:-1], *near[len(before) :][:1]]:
            with suppress(ValueError):
                right = drift.respelled(match, reading.markers, wrong=False)
                yield _Edit(drift.kind, *match.span(), right, drift.loses_type)


@cache
def _wrong_spellings(family: Family) -> list[tuple[Drift, re.Pattern[str]]]:
    return [(drift, drift.pattern(family.all_markers, wrong=True)) for drift in family.drifts]


def _doubled_markers(reading: Reading, at: int) -> Iterator[_Edit]:
    for marker in reading.markers.values():
        found = _twice(marker).search(reading.text, max(at - 2 * len(marker) - 2, 0))
        if found and found.start() <= at:
            yield _Edit("doubled-marker", *found.span(1), "")


@cache
def _twice(marker: str) -> re.Pattern[str]:
    return re.compile(rf"{re.escape(marker)}(\s*{re.escape(marker)})")


def _misspelt_markers(reading: Reading, at: int) -> Iterator[_Edit]:
    """Text at the place of trouble, or shortly before it, that starts and ends like a marker."""
    text, edits = reading.text, []
    for marker in reading.family.markers.values():
        earliest = max(at - 2 * len(marker) - 8, 0)
        for start in _offsets(marker[0], text, earliest, at + 1):
            if text.startswith(marker, start):
                continue
            for last in _offsets(marker[-1], text, start + 1, start + len(marker) + 9):
                spelt = text[start : last + 1]
                likeness = 0.0 if "\n" in spelt else _likeness(spelt, marker)
                if likeness >= _LEAST_LIKENESS and spelt not in reading.markers.values():
                    edits.append((-likeness, _Edit("misspelt-marker", start, last + 1, marker)))
    return (edit for _, edit in sorted(edits)[:3])


def _offsets(character: str, text: str, start: int, end: int) -> Iterator[int]:
    while (start := text.find(character, start, end)) >= 0:
        yield start
        start += 1


@lru_cache(maxsize=4096)
def _likeness(spelt: str, marker: str) -> float:
    matcher = SequenceMatcher(None, spelt.lower(), marker.lower(), autojunk=False)
    return matcher.ratio() if matcher.quick_ratio() >= _LEAST_LIKENESS else 0.0


def _json_bodies(reading: Reading, at: int) -> Iterator[_Edit]:
    start = _after_whitespace(reading.text, at)
    if "parameter-opener" in reading.markers and reading.text.startswith("{", start):
        with suppress(ValueError, RecursionError):
            body, end = exact_json.decoder().raw_decode(reading.text, start)
            yield _Edit("json-body", start, end, "", body=body)


def _missing_markers(reading: Reading, at: int) -> Iterator[_Edit]:
    wanted = [(at, literal) for position, literal in reading.missed if position == at]
    if (swallowed := _swallowed(reading)) and swallowed[0] == at:
        wanted = [(at - reading.text.endswith("\n", 0, at), swallowed[1])]
    elif reading.error and reading.reasoning and not any(reading.prose):
        wanted.append((at, reading.markers["reasoning-closer"]))
    if any(start <= at < start + len(name) for start, name in reading.bare_names):
        wanted += [(at, reading.markers.get(role, "")) for role in ("separator", "invoke-opener")]
    longest_first = sorted(reading.markers.items(), key=lambda item: -len(item[1]))
    for position, literal in dict.fromkeys(wanted):
        for role, marker in longest_first:
            if literal.lstrip().startswith(marker):
                # A value that ends like a tag may end in what is left of its closer.
                is_unclear = role in _OF_VALUES and reading.text.endswith(literal[-1], 0, position)
                if is_unclear or role == "reasoning-opener" or _may_go_on(reading, role, position):
                    break
                # What follows an opener in the literal may be in the text already.
                for text in dict.fromkeys([literal, marker]):
                    yield _Edit(f"missing-{role}", position, position, text)
                break


def _may_go_on(reading: Reading, role: str, position: int) -> bool:
    """Whether the text after a call's missing closer may be more of its arguments."""
    if role != "invoke-closer" or "parameter-opener" not in reading.markers:
        return False
    rest = reading.text[position:].lstrip()
    starts = (*reading.markers.values(), *(tool.name for tool in reading.case.tools))
    return bool(rest) and not rest.startswith((*starts, *reading.family.special_tokens))


def _missing_openers(reading: Reading, at: int) -> Iterator[_Edit]:
    """Without its opener a call is prose, so the reader never looked for one."""
    role = "block-opener" if "block-opener" in reading.markers else "invoke-opener"
    if role not in reading.markers or not reading.holds_markup():
        return
    names = "|".join(re.escape(tool.name) for tool in reading.case.tools)
    starts = re.compile(rf"[\[{{]|\b(?:{names})\b|{reading.family.foreign_markup or '(?!)'}")
    earlier = [found.start() for found in starts.finditer(reading.text, max(at - 200, 0), at)]
    invoke = reading.text.find(reading.markers.get("invoke-opener", ""), at)
    for start in dict.fromkeys([at, *reversed(earlier[-3:]), max(invoke, at)]):
        for gap in ("", "\n"):
            yield _Edit(f"missing-{role}", start, start, reading.markers[role] + gap)


def _turn(attempt: _Attempt) -> Turn:
    turn, calls = attempt.reading.turn(), []
    for index, call in enumerate(turn.calls):
        arguments = call.arguments | attempt.bodies.get(index, {})
        if attempt.loses_type and (tool := attempt.reading.case.tool(call.name)):
            arguments = {k: _typed(v, k, tool.parameters or {}) for k, v in arguments.items()}
        calls.append(replace(call, arguments=arguments))
    return replace(turn, calls=tuple(calls))


def _typed(value: Json, key: str, root: JsonObject) -> Json:
    types = projection.declared_types(projection.child(root, root, key), root)
    if isinstance(value, str) and "string" not in types:
        return next(iter(json_readings(value)[0]), value)
    return value
