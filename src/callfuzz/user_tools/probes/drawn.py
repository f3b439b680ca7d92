"""Hostile calls, drawn for as long as a budget lasts."""

from contextlib import suppress
from dataclasses import dataclass

from hypothesis import strategies as st

from callfuzz.case import SURROGATE, Tool
from callfuzz.cpu_limit import TooSlow, cpu_limit
from callfuzz.exact_json import JsonObject, dumps
from callfuzz.formats.family import Family
from callfuzz.strategies.choices import BulkDraw, some
from callfuzz.strategies.drawing import examples
from callfuzz.strategies.swarm import TEXT_HAZARDS, Swarm
from callfuzz.strategies.values import Unbuildable, draw_arguments
from callfuzz.user_tools.probes.probe import Probe
from callfuzz.validation import schema_errors

_NUMBER_HAZARDS = ("big-integers", "long-decimals")
_SECONDS = 3.0


@dataclass(frozen=True)
class Drawing:
    tool: Tool
    # Its least call.
    base: JsonObject


@st.composite
def _hostile_arguments(hypothesis_draw: st.DrawFn, family: Family, tool: Tool) -> JsonObject | None:
    draw = BulkDraw(hypothesis_draw)
    hazards = some(draw, TEXT_HAZARDS, 1, 3) + some(draw, _NUMBER_HAZARDS, 0, 1)
    try:
        return draw_arguments(Swarm(draw, family, frozenset(hazards)), tool)
    except Unbuildable:
        return None


def drawn_probes(family: Family, drawing: Drawing, seed: str, count: int) -> list[Probe]:
    """At most `count` of them, all valid and distinct."""
    found: dict[str, Probe] = {}
    tool = drawing.tool
    with suppress(TooSlow, RecursionError), cpu_limit(_SECONDS):
        for arguments in examples(_hostile_arguments(family, tool), seed, attempts=2 * count):
            text = dumps(arguments)
            if arguments and not SURROGATE.search(text) and not schema_errors(tool, arguments):
                varied = dict.fromkeys(arguments, False)
                found[text] = Probe(arguments, varied, drawing.base, drawn=True)
            if len(found) == count:
                break
    return list(found.values())
