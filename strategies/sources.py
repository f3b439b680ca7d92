"""The sources of samples, one record each: how its text is drawn, and who answers for it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, TypeAlias

from callfuzz.case import Case
from callfuzz.formats.family import NATIVE, SPELLINGS, Family, Spelling
from callfuzz.strategies.choices import Draw, chance, pick
from callfuzz.strategies.damage import draw_broken, draw_cut_off
from callfuzz.strategies.drifting import draw_drifted
from callfuzz.strategies.mangling import cuts_between_tokens, draw_mangled
from callfuzz.strategies.near_misses import draw_near_miss
from callfuzz.strategies.quoting import draw_quoting
from callfuzz.strategies.swarm import Swarm, draw_crowd, draw_swarm
from callfuzz.strategies.walks import draw_walk
from callfuzz.turn import Turn

# The request with an output that is made from the turn. None if there is none to be had.
Output: TypeAlias = Callable[[Swarm, Case, Turn], Case | None]


@dataclass(frozen=True)
class Source:
    name: str
    # Takes the draw, the family, and whether hazards are wanted.
    draw_swarm: Callable[[Draw, Family, bool], Swarm]
    draw_output: Output
    # Its share of the requests of a run on parsers, and of one on grammars.
    parser_weight: int = 0
    grammar_weight: int = 0
    # Which of its samples a parser answers for. `gated` is those that read whole and that a model
    # can write. No grammar admits damaged text, but a server that uses none passes `all` of it on.
    to_parsers: Literal["gated", "all", "none"] = "gated"
    to_grammars: bool = True
    # When its text is held only to the properties of any text. `if-unclear` is when the oracle
    # does not see what was meant.
    arbitrary: Literal["never", "if-whole", "if-unclear", "always"] = "never"
    # Its text must read as the turn that was drawn, and grammars should admit it.
    is_exact: bool = False
    needs_grammar: bool = False
    # The offsets at which a chunk may end.
    cuts: Callable[[Family, str], list[int]] = Family.legal_cuts


def _plain(draw: Draw, family: Family, _hazards: bool) -> Swarm:
    """Damage is judged on plain turns. Otherwise every fault would be found again, damaged."""
    return Swarm(draw, family, plain=True)


def _unforced(draw: Draw, family: Family, _hazards: bool) -> Swarm:
    """Plain turns of a request that leaves the model free, as no grammar then holds it."""
    return Swarm(draw, family, frozenset({"lines"}), plain=True, free=True)


def _in_spelling(swarm: Swarm, request: Case, turn: Turn, spelling: Spelling) -> Case:
    text = swarm.family.write(turn, spelling, in_reasoning=request.starts_in_reasoning)
    return replace(request, chunks=(text,))


def _written(swarm: Swarm, request: Case, turn: Turn) -> Case | None:
    if not all(map(swarm.family.can_write, turn.calls)):
        return None
    spelling = pick(swarm.draw, SPELLINGS[1:]) if chance(swarm.draw, 30) else NATIVE
    return _in_spelling(swarm, request, turn, spelling)


def _altered(alter: Callable[[Swarm, Case], Case | None]) -> Output:
    """Starts from the turn as grammars spell it."""

    def draw_output(swarm: Swarm, request: Case, turn: Turn) -> Case | None:
        if not all(map(swarm.family.can_write, turn.calls)):
            return None
        return alter(swarm, _in_spelling(swarm, request, turn, SPELLINGS[1]))

    return draw_output


_for_grammars = partial(draw_swarm, for_grammars=True)
SOURCES = {
    source.name: source
    for source in (
        Source("written", draw_swarm, _written, parser_weight=12, grammar_weight=4, is_exact=True),
        Source(
            "cut-off",
            _plain,
            _altered(draw_cut_off),
            parser_weight=1,
            grammar_weight=1,
            to_parsers="all",
        ),
        Source(
            "broken",
            _plain,
            _altered(draw_broken),
            parser_weight=1,
            to_parsers="all",
            # One that still reads whole does so by chance, as when a marker joins a key.
            arbitrary="if-whole",
        ),
        Source(
            "drift",
            _unforced,
            draw_drifted,
            parser_weight=2,
            to_parsers="all",
            to_grammars=False,
            arbitrary="if-unclear",
        ),
        Source(
            "quoting",
            _unforced,
            draw_quoting,
            parser_weight=1,
            to_parsers="all",
            to_grammars=False,
            arbitrary="if-unclear",
        ),
        Source(
            "mangled",
            draw_crowd,
            draw_mangled,
            parser_weight=3,
            to_parsers="all",
            to_grammars=False,
            arbitrary="always",
            cuts=cuts_between_tokens,
        ),
        Source(
            "walk",
            _for_grammars,
            _altered(draw_walk),
            parser_weight=2,
            grammar_weight=3,
            needs_grammar=True,
        ),
        Source("near-miss", _for_grammars, draw_near_miss, grammar_weight=5, to_parsers="none"),
    )
}


def source_mix(*, parsers: bool, grammars: bool, can_walk: bool) -> Sequence[str]:
    """The names to draw from for these kinds of target, each as often as its weight says."""
    usable = [source for source in SOURCES.values() if can_walk or not source.needs_grammar]
    for_parsers = [source.name for source in usable for _ in range(source.parser_weight)]
    for_grammars = [source.name for source in usable for _ in range(source.grammar_weight)]
    return for_parsers * parsers + for_grammars * grammars
