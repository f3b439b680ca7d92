"""A limit on all of a request's automata together, since each state is a rule to compile."""

from callfuzz.formats.reference_grammar.automata import Automaton, TooLarge

_TOTAL_STATES = 3000
# So that a few huge constraints cannot take the ordinary ones after them out of the grammar.
_ALWAYS_ALLOWED = 64


class StateLimit:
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
