"""A grammar under construction, and its text in XGrammar's EBNF."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

from callfuzz.formats.reference_grammar.automata import Automaton
from callfuzz.formats.reference_grammar.characters import Characters

_ESCAPES = {ord('"'): '\\"', ord("\\"): "\\\\", ord("\n"): "\\n"}


@dataclass(frozen=True)
class Rule:
    """A use of a rule, from `least` to `most` times."""

    name: str
    least: int = 1
    most: int | None = 1

    def times(self, least: int, most: int | None) -> "Rule":
        return replace(self, least=least, most=most)


@dataclass(frozen=True)
class OneOf:
    """One of these characters, or any run of them."""

    characters: Characters
    repeats: bool = False


Symbol: TypeAlias = str | Rule | OneOf
Option: TypeAlias = Sequence[Symbol]


class Grammar:
    def __init__(self) -> None:
        self._rules: dict[Hashable, Rule] = {}
        self._pending: deque[tuple[str, Callable[[], Iterable[Option]]]] = deque()
        self._max_chars: dict[str, int] = {}

    def rule(self, label: str, key: Hashable, options: Callable[[], Iterable[Option]]) -> Rule:
        """One rule for each label and key. `options` runs later, so that rules can recur."""
        if (label, key) not in self._rules:
            self._rules[label, key] = Rule(f"{label}_{len(self._rules)}")
            self._pending.append((self._rules[label, key].name, options))
        return self._rules[label, key]

    def choice(self, label: str, options: Iterable[Option]) -> Rule:
        """With no options, a rule that nothing matches."""
        fixed = tuple(dict.fromkeys(map(tuple, options)))
        return self.rule(label, fixed, lambda: fixed)

    def at_most(self, length: int, rule: Rule) -> Rule:
        """XGrammar holds the limit only if the rule can end at that length, whatever it read."""
        limited = self.rule("limited", (length, rule), lambda: [[rule]])
        self._max_chars[limited.name] = length
        return limited

    def automaton(
        self, label: str, automaton: Automaton, spell: Callable[[Characters], Rule] | None = None
    ) -> Rule:
        """A rule for each state. `spell` gives the rule for characters that may need escapes."""

        def symbol(on: Characters) -> Symbol:
            if spell:
                return spell(on)
            # A class such as `\W` has hundreds of ranges, so it is written once.
            return self.choice("class", [[OneOf(on)]]) if len(on) > 4 else OneOf(on)

        def state(number: int) -> Rule:
            return self.rule(label, (start, number), partial(options, number)) if number else start

        def options(number: int) -> Iterator[Option]:
            row = automaton.rows[number]
            moves: list[Option] = [[symbol(on), state(to)] for on, to in row if to != number]
            if number in automaton.accepting:
                moves.append([])
            loop = next((on for on, to in row if to == number), None)
            if loop is None:
                yield from moves
            else:
                run = spell(loop).times(0, None) if spell else OneOf(loop, repeats=True)
                yield [run, self.choice(label, moves)]

        start = self.rule(label, (automaton, bool(spell)), partial(options, 0))
        return start

    def render(self, root: Option) -> str | None:
        """The rules that can be reached and completed. None if the root cannot be completed."""
        rules = {"root": [root]}
        while self._pending:
            name, options = self._pending.popleft()
            rules[name] = list(options())
        live = _completable(rules)
        if "root" not in live:
            return None
        lines, order, seen = [], ["root"], {"root"}
        for name in order:
            kept = [
                [s for s in option if not isinstance(s, Rule) or (s.name in live and s.most != 0)]
                for option in rules[name]
                if _needs(option) <= live
            ]
            for symbol in (symbol for option in kept for symbol in option):
                if isinstance(symbol, Rule) and symbol.name not in seen:
                    seen.add(symbol.name)
                    order.append(symbol.name)
            limit = f"[max_chars={self._max_chars[name]}]" if name in self._max_chars else ""
            body = " | ".join(" ".join(map(_text, option)) or '""' for option in kept)
            lines.append(f"{name}{limit} ::= {body}\n")
        return "".join(lines)


def _needs(option: Option) -> set[str]:
    return {symbol.name for symbol in option if isinstance(symbol, Rule) and symbol.least}


def _completable(rules: dict[str, list[Option]]) -> set[str]:
    """The rules that match some text. Any other would be a dead end."""
    waiting = defaultdict(list)
    found = []
    for name, options in rules.items():
        for missing in map(_needs, options):
            for needed in missing:
                waiting[needed].append((name, missing))
            if not missing:
                found.append(name)
    for name in found:
        for user, missing in waiting.pop(name, ()):
            missing.remove(name)
            if not missing:
                found.append(user)
    return set(found)


def _text(symbol: Symbol) -> str:
    if isinstance(symbol, str):
        letters = (_ESCAPES.get(ord(c), c if c.isprintable() else _code(ord(c))) for c in symbol)
        return '"' + "".join(letters) + '"'
    if isinstance(symbol, OneOf):
        spans = (_code(a) if a == b else f"{_code(a)}-{_code(b)}" for a, b in symbol.characters)
        return f"[{''.join(spans)}]{'*' if symbol.repeats else ''}"
    counts = f"{{{symbol.least},{'' if symbol.most is None else symbol.most}}}"
    return symbol.name + {"{1,1}": "", "{0,1}": "?", "{0,}": "*", "{1,}": "+"}.get(counts, counts)


def _code(point: int) -> str:
    if point < 0x80 and chr(point).isalnum():
        return chr(point)
    return f"\\u{point:04x}" if point <= 0xFFFF else f"\\U{point:08x}"
