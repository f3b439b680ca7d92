"""Puts the patterns of one fault together: those of one place, and then those of all places."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import permutations

from callfuzz.case import Case
from callfuzz.corpus.pattern import Need, Pattern
from callfuzz.oracles import read
from callfuzz.triage.judge import Judge
from callfuzz.triage.matching.alphabet import shortened
from callfuzz.triage.matching.needs import is_ordinary
from callfuzz.triage.matching.ways import EXCEPT, is_loose, named, wildcard_for
from callfuzz.triage.matching.witnesses import failing_witness, written_in
from callfuzz.triage.traits import UNUSUAL_FRAMING

_ROUTES_TO_A_CORE = 2


def with_ways_of(
    evidence: Iterable[Pattern], pattern: Pattern, allowed: Callable[[Pattern], bool]
) -> Pattern:
    """A way in which a fault goes wrong by one route is one of its ways by any route."""
    if _is_telling(pattern):
        ways = (way for other in evidence if _is_telling(other) for way in named(other.wrong))
        for way in sorted(set(ways) - pattern.wrong):
            if allowed(wider := replace(pattern, wrong=pattern.wrong | {way})):
                pattern = wider
    return pattern


def in_any_way(pattern: Pattern, taken: Callable[[Pattern], set[str]] = lambda _: set()) -> Pattern:
    """With whatever follows from it in a larger case, but for the ways `taken` from other faults.

    That holds for a text, which throws a parse off, and for a cause that has shown several ways.
    """
    seen = named(pattern.wrong)
    has_text = any(need.text for need in pattern.needs)
    if not _is_telling(pattern) or not (has_text or len(seen) > 1):
        return pattern
    wide = replace(pattern, wrong=seen | set(map(wildcard_for, seen)))
    return replace(wide, wrong=wide.wrong | {EXCEPT + way for way in taken(wide) - seen})


def _is_telling(pattern: Pattern) -> bool:
    return not all(map(is_ordinary, pattern.needs)) and all(map(is_loose, pattern.wrong))


def _at_its_core(
    evidence: Sequence[Pattern], pattern: Pattern, allowed: Callable[[Pattern], bool]
) -> Pattern:
    """Traits that come and go from route to route only lead the way to those that stay."""
    if not _is_telling(pattern):
        return pattern
    texts = tuple(need for need in pattern.needs if need.text)
    own = [need for need in pattern.needs if need.has]
    routes = {
        frozenset(need.has for need in other.needs if need.has)
        for other in evidence
        if _is_telling(other) and any(need.text for need in other.needs) == bool(texts)
    }
    # Reasoning puts a parser in another state, where a text can mean something else.
    telling = [n for n in own if not is_ordinary(n) or (texts and n.has == ("reasoning",))]

    def routes_with(*needs: Need) -> list[frozenset[tuple[str, ...]]]:
        return [r for r in routes if all(any(set(n.has) & set(has) for has in r) for n in needs)]

    def with_companions(need: Need) -> list[Need]:
        """No route shows that it does without them."""
        others = own if framing else telling
        return [n for n in others if n in framing or routes_with(need, n) == routes_with(need)]

    # Unusual framing has countless forms. It stays, and only other traits can say which is meant.
    framing = [need for need in own if UNUSUAL_FRAMING in need.has]
    cores = [with_companions(need) for need in telling if need not in framing]
    # Beside a text, only what is ordinary may go: a word that needs a union is right without one.
    for core in [telling] if texts else cores if framing else [*cores, telling]:
        shared = routes_with(*core)
        is_shown = len(shared) >= _ROUTES_TO_A_CORE or any(len(r) == len(core) for r in shared)
        wider = replace(pattern, needs=(*texts, *core))
        if len(core) < len(own) and is_shown and allowed(wider):
            return wider
    # A second call or key only gives a text something to spoil.
    kept = [need for need in own if need in telling or need.has == ("chunked",)]
    wider = replace(pattern, needs=(*texts, *kept))
    return wider if texts and len(kept) < len(own) and allowed(wider) else pattern


def joined(
    patterns: Sequence[Pattern],
    evidence: Sequence[Pattern],
    taken: Callable[[Pattern, Pattern], set[str]],
) -> list[Pattern]:
    """The patterns of one place, as few as say the same. `evidence` is of every place."""
    left = []
    for pattern in patterns:

        def allowed(wider: Pattern, narrow: Pattern = pattern) -> bool:
            return not taken(narrow, wider)

        core = _at_its_core(evidence, with_ways_of(evidence, pattern, allowed), allowed)
        left.append(in_any_way(core, partial(taken, core)))
    while pair := next(((a, b) for a, b in permutations(left, 2) if _union(a, b)), None):
        left = [_union(*pair) or p if p is pair[0] else p for p in left if p is not pair[1]]
    return left


def _union(first: Pattern, second: Pattern) -> Pattern | None:
    """If they differ in one need only, and one need can say both."""
    if _reach(first) != _reach(second) or len(first.needs) != len(second.needs):
        return None
    differing = [pair for pair in zip(first.needs, second.needs, strict=True) if pair[0] != pair[1]]
    if len(differing) > 1 or not (both := _either(*differing[0]) if differing else Need()):
        return None
    needs = tuple(both if a != b else a for a, b in zip(first.needs, second.needs, strict=True))
    return replace(
        first,
        needs=needs,
        wrong=first.wrong | second.wrong,
        examples=tuple(dict.fromkeys(first.examples + second.examples)),
    )


def _reach(pattern: Pattern) -> frozenset[str]:
    """Beside a `*`, the ways that were seen add nothing to what it explains."""
    return pattern.wrong - named(pattern.wrong) or pattern.wrong


def _either(first: Need, second: Need) -> Need | None:
    if first.has and second.has and is_ordinary(first) == is_ordinary(second):
        return Need(tuple(sorted({*first.has, *second.has})))
    if first.parts and replace(first, parts=second.parts) == second:
        return replace(first, parts=tuple(sorted({*first.parts, *second.parts})))
    if len(first.text) == len(second.text) == 1 and replace(first, text=second.text) == second:
        return replace(first, text=(shortened([*first.text[0], *second.text[0]]),))
    return None


def merged(patterns: Iterable[Pattern], judge: Judge) -> tuple[Pattern, ...]:
    """One for all the places that agree, with no more examples than it takes to reach them."""
    found: dict[tuple[frozenset[Need], frozenset[str]], Pattern] = {}
    for pattern in patterns:
        key = frozenset(pattern.needs), _reach(pattern)
        so_far = found.get(key) or replace(pattern, places=frozenset(), examples=())
        so_far = replace(so_far, wrong=so_far.wrong | pattern.wrong)
        # Text with no reading may need less than any other, and is all that would tell of that.
        can_go = not pattern.needs or all(read(case).is_whole for case in pattern.examples)
        is_reached = (
            can_go
            and len(pattern.examples) == 1
            and all(
                target in judge.engines.selected and failing_witness(so_far, family, target, judge)
                for family, target in pattern.places
            )
        )
        examples = dict.fromkeys(so_far.examples + (() if is_reached else pattern.examples))
        found[key] = replace(
            so_far, places=so_far.places | pattern.places, examples=tuple(examples)
        )
    return tuple(sorted(map(without_repeats, found.values()), key=lambda p: -len(p.places)))


def without_repeats(pattern: Pattern) -> Pattern:
    """An example that is an earlier one, written in another family, is generated again anyway."""
    families = {family for family, _ in pattern.places}
    kept, generated = [], set[Case | None]([None])
    for example in pattern.examples:
        if not (written := {written_in(example, family) for family in families}) <= generated:
            kept.append(example)
            generated |= written
    return replace(pattern, examples=tuple(kept) or pattern.examples)
