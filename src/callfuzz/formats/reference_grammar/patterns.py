"""A `pattern` as an automaton that searches, as JSON Schema demands.

JSON Schema specifies ECMAScript's dialect, and a client's validator may run Python's. They disagree
on `$`, `.`, `\\d`, `\\s` and `\\w`, so the automaton takes only what matches in both.
"""

import importlib
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, TypeAlias

from callfuzz.formats.reference_grammar import characters
from callfuzz.formats.reference_grammar.automata import Automaton, TooLarge, explore
from callfuzz.formats.reference_grammar.characters import EVERYTHING, Characters

# Private, but the only parser that reads anchors and escapes just as the validator does.
_PARSER = importlib.import_module("re._parser")
_MOST_PLACES = 10_000
_MOST_STEPS = 300_000
_ECMASCRIPT = {
    "DIGIT": "[0-9]",
    "WORD": "[0-9A-Za-z_]",
    "SPACE": "[\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff]",
}
_ANCHORS = {"AT_BEGINNING": "^", "AT_BEGINNING_STRING": "^", "AT_END": "$", "AT_END_STRING": "$"}

# The places in the pattern that can read a character next, and whether the text so far matches.
_State: TypeAlias = tuple[frozenset[int], bool]


class _Unsupported(Exception):
    pass


@dataclass(frozen=True)
class Search:
    automaton: Automaton
    dialects_agree: bool


@lru_cache(maxsize=256)
def search(pattern: str) -> Search | str:
    """The texts in which the pattern is found, or why there is no automaton for them."""
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = _PARSER.parse(pattern)
        if parsed.state.flags != re.UNICODE:
            raise _Unsupported
        machine = _Machine(parsed)
        return Search(machine.determinized(), machine.dialects_agree)
    except re.error:
        return "Python cannot read the pattern"
    except _Unsupported:
        return "lookaround, back references, word boundaries and flags are not converted"
    except (TooLarge, OverflowError, RecursionError):
        return "the pattern is too large to convert"


class _Machine:
    """Thompson's construction. Each method adds a part after a place, and returns its end."""

    def __init__(self, parsed: Any) -> None:
        self.dialects_agree = True
        self._reads: dict[int, tuple[Characters, int]] = {}
        # For each place, the moves that read nothing, with the anchor that each one demands.
        self._skips: list[list[tuple[str, int]]] = [[]]
        self._steps = 0
        self._final = self._after(self._sequence(parsed, 0))

    def _after(self, *places: int, anchor: str = "") -> int:
        if len(self._skips) > _MOST_PLACES:
            raise TooLarge
        for place in places:
            self._skips[place].append((anchor, len(self._skips)))
        self._skips.append([])
        return len(self._skips) - 1

    def _sequence(self, items: Any, place: int) -> int:
        for operator, operand in items:
            place = self._item(str(operator), operand, self._after(place))
        return place

    def _item(self, operator: str, operand: Any, place: int) -> int:
        match operator:
            case "BRANCH":
                return self._after(*(self._sequence(option, place) for option in operand[1]))
            case "SUBPATTERN" if not operand[1] and not operand[2]:
                return self._sequence(operand[3], place)
            case "MAX_REPEAT" | "MIN_REPEAT":
                return self._repeat(operand[0], operand[1], operand[2], place)
            case "AT" if str(operand) in _ANCHORS:
                # Python's `$` also matches before a final newline.
                self.dialects_agree &= str(operand) != "AT_END"
                return self._after(place, anchor=_ANCHORS[str(operand)])
        python, ecmascript = (_characters(operator, operand, python=p) for p in (True, False))
        self.dialects_agree &= python == ecmascript
        end = self._after()
        self._reads[place] = characters.common(python, ecmascript), end
        return end

    def _repeat(self, least: int, most: int, items: Any, place: int) -> int:
        for _ in range(least):
            place = self._sequence(items, self._after(place))
        if most == _PARSER.MAXREPEAT:
            loop = self._after(place)
            self._skips[self._sequence(items, loop)].append(("", loop))
            return self._after(loop)
        ends = [place]
        for _ in range(most - least):
            ends.append(self._sequence(items, self._after(ends[-1])))
        return self._after(*ends)

    def determinized(self) -> Automaton:
        return explore(self._state([0], at_start=True), self._moves, lambda state: state[1])

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > _MOST_STEPS:
            raise TooLarge

    def _state(self, places: Iterable[int], *, at_start: bool = False) -> _State:
        # A place is paired with whether the way there passed a `$`, after which nothing is read.
        pending = [(place, False) for place in places]
        seen = set(pending)
        for place, ended in pending:
            for anchor, target in self._skips[place]:
                step = target, ended or anchor == "$"
                if step not in seen and (at_start or anchor != "^"):
                    seen.add(step)
                    pending.append(step)
        self._spend(len(seen))
        if (self._final, False) in seen:
            return frozenset({self._final}), True
        reading = frozenset(p for p, ended in seen if not ended and p in self._reads)
        return reading, (self._final, True) in seen

    def _moves(self, state: _State) -> Iterator[tuple[Characters, _State]]:
        if self._final in state[0]:
            yield EVERYTHING, state
            return
        targets = defaultdict(list)
        for place in sorted(state[0]):
            targets[self._reads[place][0]].append(self._reads[place][1])
        # Place 0 is in every part, because a match can begin after any character.
        parts = [(EVERYTHING, [0])]
        for on, places in targets.items():
            sides = [(on, places), (characters.other_than(on), [])]
            self._spend(len(parts) + len(on) // 16)
            parts = [
                (shared, reached + more)
                for part, reached in parts
                for side, more in sides
                if (shared := characters.common(part, side))
            ]
        yield from ((part, self._state(reached)) for part, reached in parts)


def _characters(operator: str, operand: Any, *, python: bool) -> Characters:
    match operator:
        case "LITERAL":
            return characters.common(((operand, operand),), EVERYTHING)
        case "RANGE":
            return characters.common((operand,), EVERYTHING)
        case "NOT_LITERAL":
            return characters.other_than(((operand, operand),))
        case "ANY":
            return characters.other_than(characters.of("\n" if python else "\n\r\u2028\u2029"))
        case "CATEGORY":
            kind = str(operand).rpartition("_")[2]
            found = _matching("\\" + kind[0].lower() if python else _ECMASCRIPT[kind])
            return characters.other_than(found) if "_NOT_" in str(operand) else found
        case "IN":
            negated = str(operand[0][0]) == "NEGATE"
            parts = (_characters(str(o), item, python=python) for o, item in operand[negated:])
            found = characters.merged(span for part in parts for span in part)
            return characters.other_than(found) if negated else found
    raise _Unsupported


@cache
def _matching(character_class: str) -> Characters:
    unicode = "".join(map(chr, range(EVERYTHING[-1][1] + 1)))
    return tuple(
        (run.start(), run.end() - 1) for run in re.finditer(character_class + "+", unicode)
    )
