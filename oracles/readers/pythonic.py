"""Reads Python calls. A message is prose or one list: nothing marks a list amid prose as calls."""

import ast
import re

from callfuzz.case import SURROGATE
from callfuzz.exact_json import Json, JsonObject
from callfuzz.oracles.readers.reading import Reading
from callfuzz.oracles.readers.scanner import Malformed, Truncated

_NAME = re.compile("[A-Za-z_][A-Za-z0-9_]*")
_FIRST_CALL = re.compile(rf"\[\s*{_NAME.pattern}\(")
_ESCAPE = r"""\\(?:[\\'"abfnrtv]|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})"""
_STRINGS = {quote: re.compile(rf"(?:[^{quote}\\\r\n\0]|{_ESCAPE})*+") for quote in "\"'"}
_CUT_ESCAPE = re.compile(r"\\(?:[xuU][0-9a-fA-F]{0,7})?\Z")


def read(reading: Reading) -> None:
    tagged = reading.take(reading.markers["block-opener"])
    if not tagged and not _FIRST_CALL.match(reading.text):
        reading.prose.append(reading.text)
        return
    reading.prose.append("")
    reading.expect("[")
    for _ in reading.items("]"):
        reading.begin_call(_name(reading, "("))
        for _ in reading.items(")"):
            reading.add_argument(_name(reading, "="), _literal(reading, depth=1))
        reading.end_call()
    if tagged:
        reading.expect(reading.markers["block-closer"])
    reading.end_bare_calls()


def _name(reading: Reading, then: str) -> str:
    name = reading.span(_NAME)
    if not name:
        reading.fail("expected a name")
    reading.skip_whitespace()
    reading.expect(then)
    return name


def _literal(reading: Reading, depth: int) -> Json:
    reading.skip_whitespace()
    if any(map(reading.sees, _STRINGS)):
        return _string(reading)
    if reading.take("["):
        reading.check_depth(depth)
        return [_literal(reading, depth + 1) for _ in reading.items("]")]
    if reading.take("{"):
        reading.check_depth(depth)
        members: JsonObject = {}
        for _ in reading.items("}"):
            key = _string(reading)
            reading.skip_whitespace()
            reading.expect(":")
            reading.saw_unclear_json |= key in members
            members[key] = _literal(reading, depth + 1)
        return members
    return reading.scalar({"True": True, "False": False, "None": None})


def _string(reading: Reading) -> str:
    quote = reading.one_of(_STRINGS)
    body = reading.span(_STRINGS[quote])
    if _CUT_ESCAPE.match(reading.text, reading.position):
        raise Truncated("the text ends inside an escape")
    reading.expect(quote)
    try:
        text = str(ast.literal_eval(quote + body + quote))
    except SyntaxError as error:
        raise Malformed(f"before character {reading.position}: {error.msg}") from None
    reading.saw_unclear_json |= SURROGATE.search(text) is not None
    return text
