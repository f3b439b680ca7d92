"""Deterministic automata over characters.

EBNF has neither intersection nor lookahead, so constraints on one string or number are combined
here first. Each construction stops at a fixed size, which bounds the time to build and to compile.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TypeAlias, TypeVar

from callfuzz.formats.reference_grammar import characters
from callfuzz.formats.reference_grammar.characters import EVERYTHING, Characters

State = TypeVar("State", bound=Hashable)
Row: TypeAlias = tuple[tuple[Characters, int], ...]

_MOST_STATES = 2500
_MOST_RANGES = 200_000
_MOST_REFINEMENTS = 24
_MOST_LOOKAHEAD = 200
_TOTAL_STATES = 3000
# So that a few huge constraints cannot take the ordinary ones after them out of the grammar.
_ALWAYS_ALLOWED = 64


class TooLarge(Exception):
    """The automaton would take too long to build or to compile."""


@dataclass(frozen=True)
class Automaton:
    """State 0 is the start, and each state has a row of moves."""

    rows: tuple[Row, ...]
    accepting: frozenset[int]

    @cached_property
    def _hash(self) -> int:
        return hash((self.rows, self.accepting))

    def __hash__(self) -> int:
        return self._hash

    def __and__(self, other: "Automaton") -> "Automaton":
        if self == ANY_TEXT or other == ANY_TEXT:
            return other if self == ANY_TEXT else self
        return _product(self, other)

    def __invert__(self) -> "Automaton":
        lost = len(self.rows)

        def moves(state: int) -> Iterator[tuple[Characters, int]]:
            row = () if state == lost else self.rows[state]
            yield from row
            taken = characters.merged(span for on, _ in row for span in on)
            yield characters.other_than(taken), lost

        return explore(0, moves, lambda state: state not in self.accepting)

    def can_end_at(self, length: int) -> bool:
        """Whether it is plain that every text of this length that it can read is accepted."""
        states = {0}
        for _ in range(min(length, _MOST_LOOKAHEAD)):
            before, states = states, {to for state in states for _, to in self.rows[state]}
            if states == before:
                return states <= self.accepting
        return length <= _MOST_LOOKAHEAD and states <= self.accepting

    def without(self, letter: str) -> "Automaton":
        """Unlike an intersection, this never grows too large."""
        rest = characters.other_than(characters.of(letter))
        rows = tuple(
            tuple((kept, target) for on, target in row if (kept := characters.common(on, rest)))
            for row in self.rows
        )
        return _trimmed(Automaton(rows, self.accepting))


ANY_TEXT = Automaton((((EVERYTHING, 0),),), frozenset({0}))


class StateLimit:
    """A limit on all of a request's automata together, since each state is a rule to compile."""

    def __init__(self) -> None:
        self._left = _TOTAL_STATES
        self._taken: set[Automaton] = set()

    @property
    def room(self) -> int:
        return max(self._left, _ALWAYS_ALLOWED)

    def take(self, automaton: Automaton) -> Automaton:
        """Raises TooLarge if there is no room. Equal automata share their rules, and pay once."""
        if automaton not in self._taken:
            if len(automaton.rows) > self.room:
                raise TooLarge
            self._taken.add(automaton)
            if len(automaton.rows) > _ALWAYS_ALLOWED:
                self._left -= len(automaton.rows)
        return automaton


def explore(
    start: State,
    moves: Callable[[State], Iterable[tuple[Characters, State]]],
    accepts: Callable[[State], bool],
) -> Automaton:
    """The automaton of the states that `start` leads to."""
    states, numbers, size = [start], {start: 0}, 0
    rows = []
    for state in states:
        row = []
        for on, target in moves(state):
            if on:
                if numbers.setdefault(target, len(states)) == len(states):
                    states.append(target)
                row.append((on, numbers[target]))
                size += len(on)
        rows.append(_joined(row))
        if len(states) > _MOST_STATES or size > _MOST_RANGES:
            raise TooLarge
    accepting = frozenset(number for state, number in numbers.items() if accepts(state))
    return _minimal(_trimmed(Automaton(tuple(rows), accepting)))


@lru_cache(maxsize=8)
def avoiding(*words: str) -> Automaton:
    """Text that holds none of the words. A state is how much of a word has just been read."""
    prefixes = {word[:length] for word in words for length in range(len(word))}
    letters = sorted(set("".join(words)))

    def moves(read: str) -> Iterator[tuple[Characters, str]]:
        yield characters.other_than(characters.of(letters)), ""
        for letter in letters:
            if not (text := read + letter).endswith(words):
                while text not in prefixes:
                    text = text[1:]
                yield characters.of(letter), text

    return explore("", moves, lambda _: True)


def one_of(words: Collection[str]) -> Automaton:
    following: dict[str, set[str]] = defaultdict(set)
    for word in words:
        for length, letter in enumerate(word):
            following[word[:length]].add(letter)
    return explore(
        "",
        lambda read: ((characters.of(c), read + c) for c in sorted(following[read])),
        lambda read: read in words,
    )


@lru_cache(maxsize=128)
def with_length(automaton: Automaton, least: int, most: int | None) -> Automaton:
    def moves(state: tuple[int, int]) -> Iterator[tuple[Characters, tuple[int, int]]]:
        at, length = state
        if most is None or length < most:
            longer = min(length + 1, least) if most is None else length + 1
            yield from ((on, (target, longer)) for on, target in automaton.rows[at])

    return explore((0, 0), moves, lambda s: s[0] in automaton.accepting and s[1] >= least)


@lru_cache(maxsize=128)
def _product(left: Automaton, right: Automaton) -> Automaton:
    def moves(state: tuple[int, int]) -> Iterator[tuple[Characters, tuple[int, int]]]:
        for on_left, to_left in left.rows[state[0]]:
            for on_right, to_right in right.rows[state[1]]:
                yield characters.common(on_left, on_right), (to_left, to_right)

    return explore((0, 0), moves, lambda s: s[0] in left.accepting and s[1] in right.accepting)


def _joined(row: Iterable[tuple[Characters, int]]) -> Row:
    """One move for each target."""
    spans: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for on, target in row:
        spans[target] += on
    return tuple(sorted((characters.merged(on), target) for target, on in spans.items()))


def _trimmed(automaton: Automaton) -> Automaton:
    """Without the moves after which it can no longer accept."""
    sources = defaultdict(list)
    for state, row in enumerate(automaton.rows):
        for _, target in row:
            sources[target].append(state)
    live, pending = set(automaton.accepting), list(automaton.accepting)
    while pending:
        found = set(sources[pending.pop()]) - live
        live |= found
        pending += found
    rows = tuple(tuple(move for move in row if move[1] in live) for row in automaton.rows)
    return Automaton(rows, automaton.accepting)


def _minimal(automaton: Automaton) -> Automaton:
    """Moore's algorithm. A counter needs a round for each state and gains nothing, so it stops."""
    blocks = [int(state in automaton.accepting) for state in range(len(automaton.rows))]
    for _ in range(_MOST_REFINEMENTS):
        found: dict[tuple[int, Row], int] = {}
        refined = [
            found.setdefault((block, _joined((on, blocks[to]) for on, to in row)), len(found))
            for block, row in zip(blocks, automaton.rows, strict=True)
        ]
        if refined == blocks:
            accepting = frozenset(blocks[state] for state in automaton.accepting)
            return Automaton(tuple(row for _, row in found), accepting)
        blocks = refined
    return automaton
