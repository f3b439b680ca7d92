"""Numbers and lists in words, as every report puts them."""

from collections.abc import Iterable, Mapping

LABEL_WIDTH = 10
_MOST_FAMILIES = 4


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def duration(seconds: float) -> str:
    if seconds >= 7200:
        return f"{round(seconds / 3600, 1):g} h"
    if seconds >= 120:
        return f"{round(seconds / 60, 1):g} min"
    return f"{round(seconds, 1 if seconds < 10 else 0):g} s"


def in_words(by_family: Mapping[str, list[str]], longest: int = 250) -> str:
    """As exactly as fits."""
    targets = sorted({target for found in by_family.values() for target in found})
    families = counted(len(by_family), "family", "families")
    exact = "; ".join(f"{family}: {', '.join(found)}" for family, found in by_family.items())
    ways = [f"{families}: {', '.join(targets)}"]
    if len(by_family) <= _MOST_FAMILIES:
        ways = [exact, f"{', '.join(by_family)}: {', '.join(targets)}", *ways]
    fitting = (way for way in ways if len(way) <= longest)
    return next(fitting, f"{families}, {counted(len(targets), 'target')}")


def releases(engines: Mapping[str, str]) -> str:
    return ", ".join(f"{engine} {version}".strip() for engine, version in engines.items())


def labelled(rows: Iterable[tuple[str, str]]) -> str:
    """Plain text in two columns."""
    indent = "\n" + " " * LABEL_WIDTH
    return "\n".join(label.ljust(LABEL_WIDTH) + text.replace("\n", indent) for label, text in rows)
