"""Whole samples. One request serves several, so that its grammars compile once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from hypothesis import strategies as st

from callfuzz.case import TOKENIZATIONS, Case, Tool
from callfuzz.errors import UsageError
from callfuzz.formats import family_named
from callfuzz.formats.family import Family
from callfuzz.formats.registry import add_family
from callfuzz.strategies.choices import BulkDraw, Draw, pick
from callfuzz.strategies.chunkings import draw_chunks
from callfuzz.strategies.quoting import draw_quoting
from callfuzz.strategies.sources import SOURCES
from callfuzz.strategies.tools import draw_tools
from callfuzz.strategies.turns import draw_request, draw_turn
from callfuzz.turn import Turn
from callfuzz.walk import Matcher


@dataclass(frozen=True)
class Sample:
    case: Case
    # A key of `SOURCES`.
    source: str
    # What it was made from.
    turn: Turn | None = None
    features: frozenset[str] = frozenset()


@st.composite
def sample_batches(
    hypothesis_draw: st.DrawFn,
    family: Family,
    *,
    size: int,
    drawing: type[Draw] = BulkDraw,
    sources: Sequence[str] = ("written",),
    hazards: bool = True,
    split_tokens: bool = False,
    tokenizations: Sequence[str] = TOKENIZATIONS[:1],
    tools: tuple[Tool, ...] = (),
    matchers: Sequence[Matcher] = (),
) -> list[Sample]:
    """Up to `size` samples of one request, from one of the sources."""
    draw = drawing(hypothesis_draw)
    source = SOURCES[pick(draw, sources)]
    swarm = source.draw_swarm(draw, family, hazards)
    request = draw_request(swarm, tools or draw_tools(swarm))
    swarm.matcher = pick(draw, matchers) if matchers else None
    of_request, samples = set(swarm.used), []
    for _ in range(size):
        swarm.used = set(of_request)
        turn = draw_turn(swarm, request)
        if request.forces_call and not turn.calls:
            continue
        if case := source.draw_output(swarm, request, turn):
            # No chunk ends inside a special token, unless `split_tokens` asks for that.
            cuts = [*range(1, len(case.text))] if split_tokens else source.cuts(family, case.text)
            chunks = draw_chunks(draw, family, case.text, cuts)
            # A quoted opener passes for the start of a value, and a call would be spelled out.
            ways = TOKENIZATIONS[:1] if source.draw_output is draw_quoting else tokenizations
            case = replace(case, chunks=chunks, tokenization=pick(draw, ways))
            samples.append(Sample(case, source.name, turn, frozenset(swarm.used)))
    return samples


def cases(
    family: str | Family, *, tools: Sequence[Tool] = (), hazards: bool = True
) -> st.SearchStrategy[Case]:
    """Cases whose text is a valid turn of the family, with drawn tools or with yours."""
    if not all(isinstance(tool, Tool) for tool in tools):
        raise UsageError("`tools` takes callfuzz.Tool objects; see Tool.from_json")
    record = family if isinstance(family, Family) else family_named(family)
    add_family(record)  # A case holds only the name.
    batches = sample_batches(record, size=1, drawing=Draw, hazards=hazards, tools=tuple(tools))
    return batches.filter(bool).map(lambda samples: samples[0].case)
