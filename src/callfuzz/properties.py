"""The properties that targets are held to, one record each. docs/properties.md explains them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Property:
    name: str
    # Of a grammar, not of a parser.
    of_grammars: bool = False
    # A grammar breaks it by turning down what it should accept.
    wants_acceptance: bool = False
    # Breaking it changes which calls a client runs, or with what.
    about_calls: bool = False
    # It holds on any text, even one that the oracle cannot read.
    of_any_text: bool = False
    # One trait brings about unrelated faults, so the symptom is part of a fault's name.
    many_symptoms: bool = False
    # False if a parser may choose among several results.
    has_one_right_result: bool = True
    # Why the results of one case cannot show that it is broken. Empty if they can.
    not_in_a_result: str = ""

    @property
    def can_be_bisected(self) -> bool:
        return not self.not_in_a_result

    @property
    def has_rust_test(self) -> bool:
        return self.can_be_bisected and self.has_one_right_result and not self.of_grammars


DIVERGENCE = "divergence"
# Most harmful first: a wrong call, then a lost call or a crash, then prose, then the grammars.
PROPERTIES = {
    each.name: each
    for each in (
        Property("arguments", about_calls=True),
        Property("calls", about_calls=True),
        Property("no-crash", of_any_text=True, many_symptoms=True),
        Property("recovery", about_calls=True),
        Property("drift", about_calls=True, has_one_right_result=False),
        Property("quoting", about_calls=True, has_one_right_result=False),
        Property("chunking", of_any_text=True),
        Property("deltas"),
        Property("protocol", of_any_text=True, many_symptoms=True),
        Property("history"),
        Property("reasoning"),
        Property("content"),
        Property("growth", not_in_a_result="is about time, which one result does not show"),
        Property("sound", of_grammars=True, many_symptoms=True),
        Property("complete", of_grammars=True, wants_acceptance=True),
        Property("compiles", of_grammars=True, wants_acceptance=True),
        Property("can-end", of_grammars=True),
        Property(
            DIVERGENCE, not_in_a_result="is a divergence, so that no revision is known to be wrong"
        ),
    )
}
_RANKS = {name: place for place, name in enumerate(PROPERTIES)}


def property_named(name: str) -> Property:
    """A file from a later version may name a property that this one lacks."""
    return PROPERTIES.get(name) or Property(name)


def rank(name: str) -> int:
    """0 is the most harmful. An unknown property is taken for that."""
    return _RANKS.get(name, 0)
