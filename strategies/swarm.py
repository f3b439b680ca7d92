"""Swarm testing (Groce et al., 2012): each request turns on only a few features.

With everything on at once, the commonest fault would spoil every case and hide the rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from callfuzz.formats.family import Family
from callfuzz.strategies import text, tools
from callfuzz.strategies.choices import Draw, chance, pick, some
from callfuzz.walk import Matcher

TEXT_HAZARDS = tuple(name for name, hazard in text.HAZARDS.items() if not hazard.is_mild)
# Where such a string goes besides a value, and what else can be hostile.
OTHER_HAZARDS = (
    *("hostile-keys", "reserved-keys", "tool-names", "hostile-prose"),
    *("big-integers", "long-decimals", "number-shapes"),
)
SCHEMA_FEATURES = tuple(tools.FEATURES)
# Valid, but outside what grammars admit by design. Rare, so that the gate passes most samples.
RARE_FEATURES = ("key-order", "undeclared-keys", "epilogue")
SIZES = ("long-string", "long-array", "many-calls", "many-tools")
FEATURES = (*TEXT_HAZARDS, *OTHER_HAZARDS, *SCHEMA_FEATURES, *RARE_FEATURES, *SIZES)


@dataclass
class Swarm:
    """The features that are on, and the means to draw for one family."""

    draw: Draw
    family: Family
    on: frozenset[str] = frozenset()
    # Even prose is kept free of anything that a parser could trip on.
    plain: bool = False
    # The request neither forces nor forbids a call.
    free: bool = False
    # The features that have really shaped something since the set was last cleared.
    used: set[str] = field(default_factory=set)
    # The grammar that a walk follows.
    matcher: Matcher | None = None
    # Strings from the code under test, for mangled text.
    literals: Sequence[str] = ()

    def __post_init__(self) -> None:
        self.text_hazards = [hazard for hazard in text.HAZARDS if hazard in self.on]

    def uses(self, feature: str, percent: int = 50) -> bool:
        if feature in self.on and chance(self.draw, percent):
            self.used.add(feature)
            return True
        return False


def draw_swarm(
    draw: Draw, family: Family, hazards: bool = True, *, for_grammars: bool = False
) -> Swarm:
    """A walk or near miss needs rules to press on, and a turn that grammars admit to start from."""
    on = some(draw, SCHEMA_FEATURES, 3, 6) if for_grammars else some(draw, SCHEMA_FEATURES, 0, 4)
    if hazards:
        guesses = any(tools.FEATURES[name].typed_by_guess for name in on)
        on += some(draw, TEXT_HAZARDS, 0, 3) + some(draw, OTHER_HAZARDS, 0, 2)
        on += ["marker"] * chance(draw, 15)  # It has a dozen forms, each with its own faults.
        if guesses:
            on += ["lookalike"] * chance(draw, 50)
    if not for_grammars and chance(draw, 10):
        on.append(pick(draw, RARE_FEATURES))
    if hazards and not for_grammars and chance(draw, 10):
        # With few other features, since each would be drawn many times over.
        on = [*some(draw, on, 0, 2), pick(draw, (*SIZES, *SIZES[:3], SIZES[0]))]
    return Swarm(draw, family, frozenset(on))


def draw_crowd(draw: Draw, family: Family, _hazards: bool = True) -> Swarm:
    """Many features at once, for text that is held to so little that no fault hides another."""
    on = some(draw, SCHEMA_FEATURES, 2, 9) + some(draw, (*TEXT_HAZARDS, *OTHER_HAZARDS), 0, 3)
    return Swarm(draw, family, frozenset([*on, "marker"] if chance(draw, 25) else on))
