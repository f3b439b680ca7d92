"""The reducer: makes a case smaller for as long as it shows the same fault."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from callfuzz.case import Case
from callfuzz.oracles import read
from callfuzz.triage.in_place import in_framing_of
from callfuzz.triage.passes import Pass, Proposals, text, tools, turns
from callfuzz.triage.rewriting import breaks_a_reference
from callfuzz.triage.traits import UNUSUAL_FRAMING, has, traits_of, view_of

# For each halving of the case. Counted in trials and not in seconds, so that a run repeats exactly.
MOST_TRIALS = 1200

_WHOLE_TEXT: tuple[Pass, ...] = (
    *(turns.remove_traits, turns.isolate, turns.drop_calls, tools.drop_tools, turns.drop_arguments),
    *(text.drop_cuts, turns.simplify_prose, turns.simplify_values, tools.simplify_schemas),
    *(turns.unwrap, turns.retype, turns.simplify_strings, turns.rename_tools),
    turns.simplify_with_cuts,
)
_ANY_TEXT: tuple[Pass, ...] = (
    *(turns.remove_traits, text.drop_cuts, text.drop_elements, text.drop_members),
    *(tools.drop_tools, tools.simplify_schemas, text.rename_words, text.shorten_declared),
)
# These leave the slip or the quoting sentence as a model would write it.
_MEANT_TEXT: tuple[Pass, ...] = (
    *(text.drop_cuts, tools.simplify_schemas, turns.simplify_request, text.drop_elements),
    *(text.drop_members, text.drop_items, text.rename_words, tools.drop_tools),
)


class OutOfTime(Exception):
    """Raised by a predicate that will not try again."""


@dataclass(frozen=True)
class Reduction:
    case: Case
    # False if it was stopped before it ran out of smaller cases.
    finished: bool


def reduce(
    case: Case,
    still_fails: Callable[[Case], bool],
    *,
    may_mangle: bool = True,
    deadline: float | None = None,
) -> Reduction:
    """A step never adds a trait or a schema error, since either could be another fault's cause.

    Without `may_mangle`, damaged text loses whole elements only and gets no further damage.
    """
    search = _Search(case, still_fails, deadline)
    search.keeps_meaning = not may_mangle and bool(read(case).meant)
    try:
        while True:
            before = search.best
            verdict = read(before)
            written = verdict.is_whole and verdict.spelling is not None
            passes = (_WHOLE_TEXT if verdict.is_whole else ()) + (() if written else _ANY_TEXT)
            if search.keeps_meaning:
                passes = _MEANT_TEXT
            for step in (*passes, text.drop_pieces) if may_mangle else passes:
                while any(map(search.adopt, _in_either_framing(search.best, step))):
                    pass
            if search.best is before:
                return Reduction(before, finished=True)
    except OutOfTime:
        return Reduction(search.best, finished=False)


def _in_either_framing(case: Case, step: Pass) -> Proposals:
    """A step that writes the turn anew loses unusual framing, which the failure may need."""
    is_unusual = step in _WHOLE_TEXT and has(case, UNUSUAL_FRAMING)
    for candidate in step(case):
        yield candidate
        if is_unusual:
            yield in_framing_of(case, candidate)


class _Search:
    def __init__(self, case: Case, fails: Callable[[Case], bool], deadline: float | None) -> None:
        self._fails, self._deadline = fails, deadline
        self._tried: set[Case] = {case}
        self._trials, self._last_halved = 0, _size(case)[0]
        # Whether each case must stay one of drift or quotes.
        self.keeps_meaning = False
        self._keep(case)

    def _keep(self, case: Case) -> None:
        self.best, self._traits, self._size = case, set(traits_of(case)), _size(case)
        if 2 * self._size[0] <= self._last_halved:
            self._trials, self._last_halved = 0, self._size[0]

    def adopt(self, candidate: Case | None) -> bool:
        if candidate is None or candidate in self._tried:
            return False
        if self._trials >= MOST_TRIALS or (self._deadline and time.monotonic() > self._deadline):
            raise OutOfTime
        self._tried.add(candidate)
        was, now = read(self.best), read(candidate)
        if was.is_whole != now.is_whole or len(now.errors) > len(was.errors):
            return False
        if (self.keeps_meaning and not now.meant) or breaks_a_reference(self.best, candidate):
            return False
        # The traits of its literal reading come and go with the slip.
        traits = self._traits if self.keeps_meaning else set(traits_of(candidate))
        if not (
            traits < self._traits or (traits == self._traits and _size(candidate) < self._size)
        ):
            return False
        self._trials += 1
        if adopted := self._fails(candidate):
            self._keep(candidate)
        return adopted


def _size(case: Case) -> tuple[int, int, int]:
    length = len(case.text) + sum(len(tool.key) for tool in case.tools)
    settings = (case.tool_choice != "auto") + (case.tokenization != "canonical")
    length += settings + case.starts_in_reasoning + (not case.parallel_tool_calls)
    return length, len(case.chunks), sum(len(s) - s.count("x") for s in view_of(case).strings)
