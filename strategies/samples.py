"""Whole samples. One request serves several, so that its grammars compile once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from hypothesis import strategies as st

from callfuzz.case import TOKENIZATIONS, Case, Tool
from callfuzz.errors import UsageError
from callfuzz.formats import family_named
from callfuzz.formats.family import NATIVE, SPELLINGS, Family
from callfuzz.strategies.choices import BulkDraw, Draw, chance, pick
from callfuzz.strategies.chunkings import draw_chunks
from callfuzz.strategies.damage import draw_broken, draw_cut_off
from callfuzz.strategies.mangling import cuts_between_tokens, draw_mangled
from callfuzz.strategies.near_misses import draw_near_miss
from callfuzz.strategies.swarm import Swarm, draw_crowd, draw_swarm
from callfuzz.strategies.tools import draw_tools
from callfuzz.strategies.turns import draw_request, draw_turn
from callfuzz.strategies.walks import draw_walk
from callfuzz.turn import Turn
from callfuzz.walk import Matcher

Source: TypeAlias = Literal["written", "cut-off", "broken", "mangled", "walk", "near-miss"]
SOURCES: tuple[Source, ...] = ("written", "cut-off", "broken", "mangled", "walk", "near-miss")
# No grammar admits these, but a server that uses none passes them to its parser.
DAMAGED: tuple[Source, ...] = ("cut-off", "broken", "mangled")


@dataclass(frozen=True)
class Sample:
    case: Case
    source: Source
    # What a written sample must read as.
    turn: Turn | None = None
    features: frozenset[str] = frozenset()


@st.composite
def sample_batches(
    hypothesis_draw: st.DrawFn,
    family: Family,
    *,
    size: int,
    drawing: type[Draw] = BulkDraw,
    sources: Sequence[Source] = ("written",),
    hazards: bool = True,
    split_tokens: bool = False,
    tokenizations: Sequence[str] = TOKENIZATIONS[:1],
    tools: tuple[Tool, ...] = (),
    matchers: Sequence[Matcher] = (),
) -> list[Sample]:
    """Up to `size` samples of one request, from one of the sources."""
    draw = drawing(hypothesis_draw)
    source = pick(draw, sources)
    if source in ("cut-off", "broken"):
        # Damage is judged on plain turns. Otherwise every fault would be found again, damaged.
        swarm = Swarm(draw, family, plain=True)
    elif source == "mangled":
        swarm = draw_crowd(draw, family)
    else:
        swarm = draw_swarm(draw, family, hazards=hazards, for_grammars=source != "written")
    request = draw_request(swarm, tools or draw_tools(swarm))
    matcher = pick(draw, matchers) if matchers else None
    of_request, samples = set(swarm.used), []
    for _ in range(size):
        swarm.used = set(of_request)
        if sample := _draw_sample(swarm, request, source, matcher):
            chunks = draw_chunks(draw, family, sample.case.text, _cuts(sample, split_tokens))
            case = replace(sample.case, chunks=chunks, tokenization=pick(draw, tokenizations))
            samples.append(replace(sample, case=case, features=frozenset(swarm.used)))
    return samples


def _cuts(sample: Sample, split_tokens: bool) -> list[int]:
    """No chunk ends inside a special token, unless `split_tokens` asks for that."""
    family, text = family_named(sample.case.family), sample.case.text
    if split_tokens:
        return list(range(1, len(text)))
    if sample.source == "mangled":
        return cuts_between_tokens(family, text)
    return family.legal_cuts(text)


def _draw_sample(
    swarm: Swarm, request: Case, source: Source, matcher: Matcher | None
) -> Sample | None:
    turn = draw_turn(swarm, request)
    if request.forces_call and not turn.calls:
        return None
    if source == "near-miss":
        return Sample(replace(request, chunks=(draw_near_miss(swarm, request, turn),)), source)
    if source == "mangled":
        return Sample(draw_mangled(swarm, request, turn), source)
    if not all(map(swarm.family.can_write, turn.calls)):
        return None
    if source == "written":
        spelling = pick(swarm.draw, SPELLINGS[1:]) if chance(swarm.draw, 30) else NATIVE
    else:
        spelling = SPELLINGS[1]
    text = swarm.family.write(turn, spelling, in_reasoning=request.starts_in_reasoning)
    case = replace(request, chunks=(text,))
    match source:
        case "cut-off":
            return Sample(draw_cut_off(swarm, case), source)
        case "broken":
            return Sample(draw_broken(swarm, case), source)
        case "walk":
            walked = draw_walk(swarm, request, text, matcher) if matcher else None
            return None if walked is None else Sample(replace(request, chunks=(walked,)), source)
    return Sample(case, source, turn)


def cases(
    family: str, *, tools: Sequence[Tool] = (), hazards: bool = True
) -> st.SearchStrategy[Case]:
    """Cases whose text is a valid turn of the family, with drawn tools or with yours."""
    if not all(isinstance(tool, Tool) for tool in tools):
        raise UsageError("`tools` takes callfuzz.Tool objects; see Tool.from_json")
    batches = sample_batches(
        family_named(family), size=1, drawing=Draw, hazards=hazards, tools=tuple(tools)
    )
    return batches.filter(bool).map(lambda samples: samples[0].case)
