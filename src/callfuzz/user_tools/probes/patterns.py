"""JSON Schema matches a `pattern` anywhere in a string, and grammars match it to the whole."""

from callfuzz.patterns import matches


def matches_in_part(pattern: str, text: str) -> bool:
    return bool(matches(pattern, text) and not matches(pattern, text, whole=True))


def is_meant_in_part(pattern: str, plain: str) -> bool:
    r"""True of `^=`, `\.py$` and `\S`. Whoever writes `[0-9]+` has only left out the anchors."""
    starts, ends = pattern.startswith("^"), pattern.endswith("$")
    return starts != ends or (not starts and len(plain) <= 1)
