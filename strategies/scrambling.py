"""Small cases in which nothing need fit: the values not their schema, the markup not its format.

Only a comparison can judge most of them, but they are quick to draw and to parse. They use the
literals of the code under test, so they reach what a parser tolerates and no template documents.
"""

from collections.abc import Sequence
from dataclasses import replace

from callfuzz.case import Case, Tool
from callfuzz.exact_json import Json, JsonObject, Number
from callfuzz.formats.family import NATIVE, SPELLINGS, Family
from callfuzz.strategies.choices import Draw, between, chance, pick, some
from callfuzz.strategies.chunkings import draw_chunks
from callfuzz.strategies.damage import draw_cut_off
from callfuzz.strategies.mangling import (
    ODD_VALUES,
    cuts_between_tokens,
    draw_fragment,
    edited,
    with_json_bodies,
)
from callfuzz.strategies.swarm import TEXT_HAZARDS, Swarm
from callfuzz.strategies.text import HAZARDS, WHITESPACE
from callfuzz.strategies.turns import draw_request
from callfuzz.turn import Invocation, Turn

# Its name among the sources of a run's cases.
SCRAMBLED = "scrambled"
_KEYS = ("a", "b", "c")
_TOOL_NAMES = ("f", "f", "get_time", "g.h", "fs-read", "f.f")
_TYPES = ("string", "integer", "number", "boolean", "null", "array", "object")
_REFERENCES = (
    *("#/$defs/A", "#/$defs/B") * 4,
    *("#", "#/properties/a", "#/$defs/%41", "#/$defs/a~1b", "#/$defs/%zz", "#/none", "x"),
)
# Parsers give up on a chain of references, mostly at a power of two.
_CHAIN_LENGTHS = (2, 7, 9, 15, 16, 17, 31, 33, 63, 64, 65)
_OTHER_KEYWORDS: Sequence[JsonObject] = (
    *({"nullable": True}, {"nullable": False}, {"description": "x"}, {}),
    *({"minLength": 5}, {"pattern": "^n"}, {"minimum": 1}, {"required": ["a"]}, {"default": None}),
    *({"$dynamicRef": "#/$defs/A"}, {"$id": "urn:other"}, {"additionalProperties": False}),
)
# The parts of a number, around the sizes of 64-bit integers.
_NUMBER = (
    ("", "", "-"),
    ("0", "1", "7", "42", "100", "9" * 19, "1" + "0" * 19, "1" + "0" * 20),
    ("", "", "", ".0", ".5", ".250"),
    ("", "", "", "", "", "e1", "E+2", "e-2", "e18", "e19", "e20", "e400"),
)
_NEARLY_A_NUMBER = (
    ("", "-", "+", " "),
    ("", "0", "01", "5"),
    ("", ".", ".0"),
    ("", "e", "e2", " "),
)
_WORDS = ("x", "5", "null", "NULL", " null", "true", "False")
_HAZARDS = [name for name in TEXT_HAZARDS if name != "document"]
_QUOTES = "`\"'"


def draw_scrambled(draw: Draw, family: Family, literals: Sequence[str], size: int) -> list[Case]:
    """So many cases of one request."""
    scrambler = _Scrambler(Swarm(draw, family, literals=literals))
    names = dict.fromkeys(some(draw, _TOOL_NAMES, 1, 2))
    tools = tuple(Tool(name, scrambler.parameters()) for name in names)
    request = draw_request(scrambler.swarm, tools)
    if request.tool_choice == "none":
        request = replace(request, tool_choice="auto")
    return [scrambler.case(request) for _ in range(size)]


class _Scrambler:
    def __init__(self, swarm: Swarm) -> None:
        self.swarm, self.draw = swarm, swarm.draw
        self.words = [word for word in swarm.literals if word.isalnum()] or _TYPES
        # A few of each for one request, so that its schemas and values often meet.
        self.types = some(self.draw, _TYPES, 2, 4)
        self.scalars = [self.scalar() for _ in range(3)]

    def parameters(self) -> JsonObject:
        named = {name: self.schema(1) for name in ("A", "B")}
        named |= dict.fromkeys(("a/b", "%zz") * chance(self.draw, 30), self.schema(0))
        properties = self.properties(2)
        for number in range(pick(self.draw, _CHAIN_LENGTHS) * chance(self.draw, 8)):
            named[f"n{number}"], properties["a"] = properties["a"], {"$ref": f"#/$defs/n{number}"}
        root: JsonObject = {"type": "object", "properties": properties}
        if chance(self.draw, 10):
            root = {pick(self.draw, ("allOf", "anyOf", "oneOf")): [root, self.schema(1)]}
        return root | {"$defs": named} | (self.keyword(2) if chance(self.draw, 15) else {})

    def properties(self, depth: int) -> JsonObject:
        return {key: self.schema(depth) for key in _KEYS[: between(self.draw, 1, 3)]}

    def schema(self, depth: int) -> Json:
        if chance(self.draw, 4):
            return chance(self.draw, 50)
        keywords = (self.keyword(depth) for _ in range(pick(self.draw, (1, 1, 1, 2, 2, 3))))
        return {key: value for keyword in keywords for key, value in keyword.items()}

    def keyword(self, depth: int) -> JsonObject:
        draw, inner = self.draw, depth - 1
        match between(draw, 0, 17 if depth else 8):
            case 0 | 1 | 2:
                return {"type": pick(draw, self.types)}
            case 3 if chance(draw, 30):
                return {"type": pick(draw, self.types), "nullable": True}
            case 3:
                return {"type": some(draw, self.types, 1, 3)}
            case 4:
                return {"enum": [self.value(1) for _ in range(between(draw, 1, 3))]}
            case 5:
                return {"const": self.value(1)}
            case 6:
                return {"$ref": pick(draw, _REFERENCES)}
            case 7 | 8:
                return pick(draw, _OTHER_KEYWORDS)
            case 9 | 10 | 11 | 12:
                branches = [self.schema(inner) for _ in range(between(draw, 1, 3))]
                return {pick(draw, ("anyOf", "oneOf", "allOf")): branches}
            case 13:
                return {key: self.schema(inner) for key in some(draw, ("if", "then", "else"), 2, 3)}
            case 14:
                return {pick(draw, ("not", "items", "additionalProperties")): self.schema(inner)}
            case 15:
                return {"type": "array", "items": self.schema(inner)}
            case 16:
                return {"prefixItems": [self.schema(inner), self.schema(inner)]}
        return {"type": "object", "properties": self.properties(inner)}

    def scalar(self) -> Json:
        draw = self.draw
        match between(draw, 0, 10):
            case 0 | 1:
                return pick(draw, (None, None, True, False))
            case 2 | 3:
                return Number("".join(pick(draw, part) for part in _NUMBER))
            case 4:
                return "".join(pick(draw, part) for part in _NEARLY_A_NUMBER)
            case 5 | 6:
                return pick(draw, pick(draw, (self.words, _WORDS, ODD_VALUES)))
        return self.text()

    def value(self, depth: int) -> Json:
        draw = self.draw
        if not depth or chance(draw, 65):
            return pick(draw, self.scalars) if chance(draw, 40) else self.scalar()
        members = {key: self.value(depth - 1) for key in some(draw, _KEYS, 0, 2)}
        return members if chance(draw, 50) else list(members.values())

    def text(self) -> str:
        return "".join(self.piece() for _ in range(pick(self.draw, (1, 1, 2, 3, 5))))

    def piece(self) -> str:
        draw = self.draw
        match between(draw, 0, 9):
            case 0 | 1:
                return pick(draw, ("x", "ok", "It's", "f", "a"))
            case 2:
                is_long = not between(draw, 0, 199)  # A parser holds back only so much.
                return pick(draw, WHITESPACE[:6]) * (4100 if is_long else 1)
            case 3:
                return pick(draw, _QUOTES)
            case 4 | 5:
                return HAZARDS[pick(draw, _HAZARDS)].draw(self.swarm)
            case 6:
                quote = pick(draw, _QUOTES)
                before, after = (pick(draw, ("", "", "", "it's ", "a", "\\")) for _ in range(2))
                return quote + before + draw_fragment(self.swarm, "") + after + quote
        return draw_fragment(self.swarm, "")

    def prose(self, percent: int) -> str:
        if not chance(self.draw, percent):
            return ""
        return self.text() if chance(self.draw, 65) else pick(self.draw, ("Hi.", " ", "\n\n"))

    def call(self, request: Case) -> Invocation:
        draw = self.draw
        name = self.piece() if chance(draw, 5) else pick(draw, request.tools).name
        keys = [self.piece() if chance(draw, 5) else key for key in some(draw, _KEYS, 0, 3)]
        return Invocation(name, {key: self.value(2) for key in keys})

    def case(self, request: Case) -> Case:
        draw, swarm, family = self.draw, self.swarm, self.swarm.family
        calls = tuple(self.call(request) for _ in range(pick(draw, (0, 1, 1, 1, 1, 2, 2, 3))))
        reasons = family.reasoning and (request.starts_in_reasoning or chance(draw, 30))
        turn = Turn(calls, self.prose(45), self.prose(90) if reasons else None, self.prose(25))
        if "parameter-opener" in family.markers and chance(draw, 12):
            text = with_json_bodies(swarm, request, turn)
        else:
            spelling = pick(draw, SPELLINGS)
            text = family.write(turn, spelling, in_reasoning=request.starts_in_reasoning)
        # The edits copy stretches of this, such as a call without its wrapper.
        donor = family.write_calls([self.call(request)], NATIVE) if chance(draw, 30) else text
        for _ in range(pick(draw, (0, 0, 1, 1, 1, 2, 2, 3, 5))):
            text = edited(swarm, text, donor)
        case = replace(request, chunks=(text,))
        if chance(draw, 20):
            case = replace(draw_cut_off(swarm, case), finish=pick(draw, ("length", "stop")))
        cuts = cuts_between_tokens(family, case.text)
        return replace(case, chunks=draw_chunks(draw, family, case.text, cuts))
