"""Changing text that no writer gives, such as unusual framing, and leaving the rest as it is."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from callfuzz.case import Case
from callfuzz.oracles import read
from callfuzz.triage.rewriting import with_text, with_turn
from callfuzz.visible import shared_ends

# Each costs a reading of the whole text.
_MOST_PLACES = 12


def in_framing_of(case: Case, changed: Case | None) -> Case | None:
    """`changed` is the case written anew. This makes the same change in the case's own text."""
    if changed is None or changed.text == case.text:
        return changed
    unchanged = with_turn(case, read(case).turn)
    if unchanged is None:
        return None
    head, tail = shared_ends(unchanged.text, changed.text)
    old, new = (text[head : len(text) - tail] for text in (unchanged.text, changed.text))
    texts = _replacements(case.text, old, new) if old or new else [case.text]
    candidates = (with_text(replace(changed, chunks=case.chunks), text) for text in texts)
    turn = read(changed).turn
    return next((c for c in candidates if read(c).is_whole and read(c).turn == turn), None)


def made_readable(case: Case, old: str, new: str) -> Case | None:
    """The case with `new` for an `old` in its text, if that alone had left it without a reading."""
    candidates = (with_text(case, text) for text in _replacements(case.text, old, new))
    return next((candidate for candidate in candidates if read(candidate).is_whole), None)


def _replacements(text: str, old: str, new: str) -> Iterator[str]:
    """Only a reading can tell a value's characters from the same ones in the markup."""
    if old:
        for found in islice(re.finditer(f"(?={re.escape(old)})", text), _MOST_PLACES):
            yield text[: found.start()] + new + text[found.start() + len(old) :]
        yield text.replace(old, new)
