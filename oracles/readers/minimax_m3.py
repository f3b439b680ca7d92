"""Reads MiniMax M3. The tags give a tree of elements, and the schema says what each one is."""

from dataclasses import dataclass, field

from callfuzz.exact_json import Json
from callfuzz.formats.minimax_m3 import ITEM, token_of
from callfuzz.oracles.readers.reading import Reading
from callfuzz.oracles.readers.scanner import JSON_WHITESPACE, Truncated
from callfuzz.oracles.readers.tagged import quoted_name
from callfuzz.oracles.readers.untyped import Readings, UntypedCall, json_readings


@dataclass(frozen=True)
class _Element:
    name: str
    text: str
    children: list["_Element"]
    # An `item` is read both as an item and as a member, which would double the work per level.
    known: dict[tuple[str, bool], Readings] = field(default_factory=dict)


def read(reading: Reading) -> None:
    reading.read_message(reading.markers["block-opener"], lambda _: reading.read_invokes(_invoke))


def _invoke(reading: Reading) -> None:
    call = UntypedCall(reading, quoted_name(reading))
    reading.skip_whitespace()
    while not reading.take(reading.markers["invoke-closer"]):
        element = _element(reading, depth=0)
        schema = call.child(call.root, element.name)
        if call.types(schema) == {"string"} and _holds(element, element.name):
            reading.fail("a string holds its own closer")
        call.add(element.name, _readings(call, element, schema))
        reading.skip_whitespace()
    call.end()


def _holds(element: _Element, name: str) -> bool:
    return any(child.name == name or _holds(child, name) for child in element.children)


def _element(reading: Reading, depth: int) -> _Element:
    reading.check_depth(depth)
    if reading.text.startswith(reading.markers["parameter-closer"], reading.position):
        reading.fail("a tag closes an element that is not open")
    reading.expect(reading.markers["parameter-opener"])
    name = reading.until(">")
    text, children = reading.before(token_of(reading.family)), []
    if reading.at_end:
        raise Truncated("the text ends inside a value")
    while not reading.take(f"{reading.markers['parameter-closer']}{name}>"):
        if text.strip(JSON_WHITESPACE):
            reading.fail("an element holds both text and tags")
        children.append(_element(reading, depth + 1))
        reading.skip_whitespace()
    return _Element(name, text, children)


def _readings(
    call: UntypedCall, element: _Element, schema: Json, in_array: bool = False
) -> Readings:
    key = repr(schema), in_array
    if key not in element.known:
        if element.children:
            element.known[key] = _container(call, element.children, schema)
        else:
            element.known[key] = call.settle(_leaf(element.text, in_array), schema)
    return element.known[key]


def _leaf(text: str, in_array: bool) -> list[Json]:
    if not text.strip(JSON_WHITESPACE):
        return [text, [], {}, *([None] if in_array and not text else [])]
    return [text, *(v for v in json_readings(text)[0] if not isinstance(v, dict | list))]


def _container(call: UntypedCall, children: list[_Element], schema: Json) -> Readings:
    names, types = [child.name for child in children], call.types(schema)
    as_array, as_object = set(names) == {ITEM}, len(set(names)) == len(names)
    if as_array and as_object and ("array" in types) != ("object" in types):
        as_array, as_object = "array" in types, "object" in types
    candidates: list[Json] = []
    # A repeated key leaves open which of its values counts.
    complete = as_array or as_object
    if as_array:
        parts = [_readings(call, c, call.child(schema, i), True) for i, c in enumerate(children)]
        picks, are_all = call.combine(parts)
        candidates += map(list, picks)
        complete &= are_all and all(part.complete for part in parts)
    if as_object or not as_array:
        parts = [_readings(call, child, call.child(schema, child.name)) for child in children]
        picks, are_all = call.combine(parts)
        candidates += (dict(zip(names, pick, strict=True)) for pick in picks)
        complete &= are_all and all(part.complete for part in parts)
    settled = call.settle(candidates, schema)
    return Readings(settled.values, complete and settled.complete)
