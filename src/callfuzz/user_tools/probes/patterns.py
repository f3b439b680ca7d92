"""JSON Schema matches a `pattern` anywhere in a string, and grammars match it to the whole."""

import re

from callfuzz import schemas


def matches_whole(pattern: str, text: str) -> bool:
    return bool(schemas.matches(pattern, text) and re.fullmatch(pattern, text))


def matches_in_part(pattern: str, text: str) -> bool:
    return bool(schemas.matches(pattern, text) and not re.fullmatch(pattern, text))


def matched_part(pattern: str, text: str) -> str:
    match = schemas.matches(pattern, text) and re.search(pattern, text)
    return match[0] if match else text


def is_meant_in_part(pattern: str, plain: str) -> bool:
    r"""True of `^=`, `\.py$` and `\S`. Whoever writes `[0-9]+` has only left out the anchors."""
    starts, ends = pattern.startswith("^"), pattern.endswith("$")
    return starts != ends or (not starts and len(plain) <= 1)
