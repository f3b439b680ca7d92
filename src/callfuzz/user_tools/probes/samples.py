"""The values of the fixed pass, everyday ones first."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Literal

from callfuzz.exact_json import Json, Number
from callfuzz.formats.family import Family

# Arguments that hold a short name, by the last word of their own. Nobody sends one a diff.
_NAMING = re.compile(
    r"(id|uuid|key|name|filename|username|path|filepath|dir|directory|folder|url|uri|arn|email"
    r"|timezone|region|branch|revision|version|namespace|slug|token|cursor|date|color|colour)s?"
)
_WRITING = re.compile(r"(body|content|text|message|comment|diff|patch|code|html|description)s?")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")

DIFF = '--- a/app.py\n+++ b/app.py\n@@ -1,2 +1,2 @@\n-print("hi")\n+print("hello")\n \n'


@dataclass(frozen=True)
class Sample:
    value: Json
    # Where it is an everyday value: in any argument, in one for free text, or nowhere.
    everyday: Literal["anywhere", "in-text", "nowhere"] = "anywhere"

    def is_everyday_for(self, argument: str) -> bool:
        if self.everyday == "in-text":
            return not _NAMING.fullmatch(_last_word(argument))
        return self.everyday == "anywhere"


def is_for_writing(argument: str) -> bool:
    """Whether its name says that it takes long text, so that it makes a telling example."""
    return bool(_WRITING.fullmatch(_last_word(argument)))


def _last_word(name: str) -> str:
    return "".join(_WORD.findall(name)[-1:]).lower()


# Stands for what a schema itself offers: its default, its examples and its enum's members.
DECLARED = Sample(object())
# Stands for the plainest value of each type that a schema allows.
PLAIN = Sample(object())
# Stands for a string that goes on where its pattern leaves off, as a URL does after `^https://`.
OPEN_ENDED = Sample(object())

_TEXTS = (
    DIFF,
    "    def total(self):\n        return sum(self.items)\n",
    "Fix the retry loop\n\nIt gave up after one attempt.\n",
    '<p class="note">Use &lt;b&gt; for &quot;bold&quot; &amp; more</p>',
    "SELECT \"name\" FROM users WHERE age < 30 AND city <> 'O''Fallon';",
    '{"status": "open", "labels": ["bug"]}',
    "=SUM(A1:A9)",
)
_SHORT: tuple[Json, ...] = (
    *("007", "12345", "C:\\Users\\ada\\new notes.txt", "Zürich 東京 🙂"),
    *(None, True, False, 0, -7, Number("19.99"), [], {}),
)
_HOSTILE = (
    *("", " x ", "NULL", "null", "None", "true", "[1]"),
    *(2**53 + 1, 2**64 + 1, Number("0.12345678901234567891")),
)
_FOR_EVERY_FAMILY = (
    *(PLAIN, DECLARED),
    *(Sample(text, "in-text") for text in _TEXTS),
    *(*map(Sample, _SHORT), OPEN_ENDED),
    *(Sample(value, "nowhere") for value in _HOSTILE),
)


@cache
def samples_for(family: Family) -> tuple[Sample, ...]:
    markers = dict.fromkeys(family.all_markers.values())
    naming = (Sample(f"Handle {marker} in the parser", "nowhere") for marker in markers)
    return (*_FOR_EVERY_FAMILY, *naming)
