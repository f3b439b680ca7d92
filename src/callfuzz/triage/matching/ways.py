"""The ways in which a fault goes wrong, as a pattern writes them."""

from functools import lru_cache

from callfuzz.oracles.mismatch import Mismatch
from callfuzz.properties import property_named

# In a larger case, a parse that is thrown off goes wrong in whatever way the rest leads to.
ANY_PARSE = "*"
# Before a way that is another fault's, and that no `*` stands for.
EXCEPT = "not "
# A string that loses a character looks cut if that happens to be its last.
_ALIKE = {"cut": "changed-string"}


def way_of(mismatch: Mismatch) -> str:
    cause = (word for word in mismatch.cause if word != mismatch.symptom)
    return "/".join([mismatch.property, mismatch.symptom, *cause])


def stands_apart(mismatch: Mismatch) -> bool:
    """Never a side effect of another fault."""
    return bool(mismatch.cause) or mismatch.property == "no-crash"


def is_a_hang(mismatch: Mismatch) -> bool:
    return mismatch.property == "no-crash" and mismatch.symptom.startswith("timeout")


def could_follow(seen: Mismatch, known: Mismatch) -> bool:
    """Whether what throws a parse off with one symptom could show the other in another case."""
    if stands_apart(seen) or stands_apart(known):
        return goes_wrong_as(seen, frozenset([way_of(known)]))
    sides = (property_named(mismatch.property).of_grammars for mismatch in (seen, known))
    return seen.property == known.property or not any(sides)


def goes_wrong_as(mismatch: Mismatch, wrong: frozenset[str]) -> bool:
    return _is_among(mismatch.kind(), stands_apart(mismatch), wrong)


@lru_cache(maxsize=16384)
def _is_among(kind: tuple[str, str, tuple[str, ...]], apart: bool, wrong: frozenset[str]) -> bool:
    name, symptom, cause = kind
    of_parsers = not property_named(name).of_grammars
    is_any = f"{name}/*" in wrong or (of_parsers and ANY_PARSE in wrong)
    if is_any and not apart and f"{EXCEPT}{name}/{symptom}" not in wrong:
        return True
    words = set(cause) - {symptom}
    for way in wrong:
        known_name, _, rest = way.partition("/")
        known_symptom, *known_words = rest.split("/")
        alike = _ALIKE.get(symptom, symptom) == _ALIKE.get(known_symptom, known_symptom)
        # What happens to a plain argument is taken to explain the same in a nested one.
        if known_name == name and alike and set(known_words) in (words, words - {"nested"}):
            return True
    return False


def named(wrong: frozenset[str]) -> frozenset[str]:
    """The ways that were seen, and that a pattern's examples are held to."""
    return frozenset(way for way in wrong if "*" not in way and not way.startswith(EXCEPT))


def wildcard_for(way: str) -> str:
    name = way.split("/")[0]
    return f"{name}/*" if property_named(name).of_grammars else ANY_PARSE


def is_loose(way: str) -> bool:
    """Whether it is of a mismatch that does not stand apart."""
    return way.count("/") < 2 and not way.startswith("no-crash/")
