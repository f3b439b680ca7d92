"""Reads prose that quotes markup: in a code fence, in backticks, or amid a sentence.

Each quote gives way to a plain word. If the strict reader then takes the text, and finds no markup
left in its prose, that is what the model meant.
"""

import re
from functools import cache
from typing import NamedTuple

from callfuzz.formats.family import Family, any_of
from callfuzz.oracles.readers import read_text
from callfuzz.oracles.readers.reading import Reading
from callfuzz.oracles.verdict import Quote

EXAMPLE = "quoted-example"
# Each costs a reading of all that comes before it.
_MOST_TRIES = 30
_FENCE = r"(?P<fence>```+|~~~+)[\w+-]*\r?\n(?s:.*?)\n[ \t]*(?P=fence)"
_BACKTICKS = r"(?P<ticks>`++)(?:[^\n]|\n(?!\n))+?(?<!`)(?P=ticks)(?!`)"
# What completes a marker such as `<function=`.
_REST_OF_TAG = r"""(?:["']?[\w.-]*["']?>)?"""


class Masked(NamedTuple):
    kind: str
    text: str
    quotes: dict[str, Quote]


def unquoted(reading: Reading) -> Masked | None:
    """None if the prose quotes no markup, or holds other markup too."""
    family, case, text = reading.family, reading.case, reading.text
    is_sound = not reading.error and not reading.holds_markup()
    is_sound = is_sound and all(case.tool(call.name) for call in reading.calls)
    if is_sound and not any("`" in prose or "~~~" in prose for prose in reading.prose):
        return None
    quotes: dict[str, Quote] = {}
    position, tries = 0, 0
    while tries < _MOST_TRIES and (found := _quotes(family).search(text, position)):
        position = found.end()
        # A lone marker at the very end is more likely a call that never came.
        is_real = found["sentence"] and (is_sound or (position == len(text) and not quotes))
        if is_real or not family.markup_in_prose.search(found[0]):
            continue
        tries += 1
        word = f"Q{len(quotes)}\ue000"
        before = read_text(text[: found.start()] + word, case, family)
        if word in reading.text or not _ends_in(before, word):
            position = found.start() + 1
        elif not _holds_framing(found[0], before):
            quotes[word] = Quote(found[0], _is_example(found[0], family))
            text = text[: found.start()] + word + text[found.end() :]
            position = found.start() + len(word)
    if not quotes:
        return None
    plain = read_text(text, case, family)
    if plain.error or plain.unclear_structure or plain.holds_markup():
        return None
    return Masked(_kind(list(quotes.values()), family), text, quotes)


@cache
def _quotes(family: Family) -> re.Pattern[str]:
    marker = any_of(list(family.quotable_markers.values())).pattern
    in_sentence = rf"""(?<=\S )["'(]?(?:{marker}){_REST_OF_TAG}["')]?(?=[.,;!?](?:\s|\Z)| \w|\Z)"""
    return re.compile(f"{_FENCE}|{_BACKTICKS}|(?P<sentence>{in_sentence})")


def _ends_in(reading: Reading, word: str) -> bool:
    """Whether the word that ends the text was read as prose."""
    return any(prose.endswith(word) for prose in (reading.reasoning or "", *reading.prose[-1:]))


def _holds_framing(quote: str, before: Reading) -> bool:
    """A marker that ends the prose around it does so inside a quote too."""
    family = before.family
    if before.error and family.reasoning and family.reasoning.closer in quote:
        return True
    framing = set(family.all_markers.values()) - set(family.quotable_markers.values())
    return any(marker in quote for marker in framing)


def _is_example(quote: str, family: Family) -> bool:
    return len(family.markup.findall(quote)) != 1 or bool(re.search(r"\{|\w\(", quote))


def _kind(quotes: list[Quote], family: Family) -> str:
    """After the quote that is the most likely to derail a parser."""
    if any(quote.is_example for quote in quotes):
        return EXAMPLE
    marker_roles = {marker: role for role, marker in family.all_markers.items()}
    roles = {marker_roles.get(m, "") for quote in quotes for m in family.markup.findall(quote.text)}
    of_calls = {role for role in roles if not role.startswith("reasoning")}
    if of_calls & {"block-opener", "invoke-opener"}:
        return "quoted-opener"
    return "quoted-marker" if of_calls else "quoted-reasoning-tag"
