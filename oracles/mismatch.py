"""One way in which one result breaks one property."""

from dataclasses import dataclass

from callfuzz.properties import rank


@dataclass(frozen=True)
class Mismatch:
    property: str
    # The kind of wrong result, such as `lost-call`.
    symptom: str
    # The same in a sentence, with the values.
    detail: str
    # Set when the wrong result gives its own cause away, as a value that is exactly the expected
    # one stripped does. Otherwise only shrinking can tell the cause.
    cause: tuple[str, ...] = ()

    def kind(self) -> tuple[str, str, tuple[str, ...]]:
        return self.property, self.symptom, self.cause


def by_harm(mismatches: list[Mismatch]) -> list[Mismatch]:
    """One of each kind, the most harmful first."""
    distinct = {mismatch.kind(): mismatch for mismatch in reversed(mismatches)}
    return sorted(distinct.values(), key=lambda m: (rank(m.property), m.kind()))
