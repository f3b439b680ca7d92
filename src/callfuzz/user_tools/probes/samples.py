"""The values of the fixed pass, each with the kinds of argument in which it is an everyday one."""

from dataclasses import dataclass
from functools import cache

from callfuzz.exact_json import Json, Number
from callfuzz.formats.family import Family

DIFF = '--- a/app.py\n+++ b/app.py\n@@ -1,2 +1,2 @@\n-print("hi")\n+print("hello")\n \n'


@dataclass(frozen=True, eq=False)
class Sample:
    value: Json
    # None if it is an everyday value wherever the schema takes it.
    held_by: tuple[str, ...] | None = None
    # Whether it goes into every other argument too, as a hostile value.
    goes_anywhere: bool = True

    def is_everyday_in(self, kind: str) -> bool:
        return self.held_by is None or kind in (*self.held_by, "anything")


# Stands for a string that the argument's description gives as an example, or one of its kind.
TYPICAL = Sample(object())
# Stands for what a schema itself offers: its default, its examples and its enum's members.
DECLARED = Sample(object())
# Stands for the plainest value of each type that a schema allows.
PLAIN = Sample(object())
# Stands for a string that goes on where its pattern leaves off, as a URL does after `^https://`.
OPEN_ENDED = Sample(object())


def _only_in(kinds: str, value: str) -> Sample:
    return Sample(value, tuple(kinds.split()), goes_anywhere=False)


def _everyday_in(kinds: str, value: Json) -> Sample:
    return Sample(value, tuple(kinds.split()))


# The first one for a kind is its typical value. Whitespace stands at the edge of an everyday
# value only where losing it does harm, as in a diff or a file.
_STRINGS = (
    _only_in("path", "src/app/main.py"),
    _only_in("url", "https://example.com/search?q=a%20b&page=2"),
    _only_in("version", "1.10"),
    _only_in("line", 'Q&A: why "Plan B" isn\'t < $5'),
    _only_in("prose", 'Fix the retry loop\n\n- It gave up if `n < 2`.\n- Log "why" & when.'),
    _only_in("file", 'import sys\n\nprint("hello", sys.argv[1:])\n'),
    _only_in("code", 'for n in range(3):\n    print("<b>", n & 1, end="\\n")'),
    _only_in("command", "grep -rn \"TODO\" src/ 2>&1 | sed 's/\\t/ /' > todo.txt && echo $?"),
    _only_in("regex", r"^\s*(def|class) [A-Za-z_]\w*\("),
    _everyday_in("diff", DIFF),
    _everyday_in("snippet", "    def total(self):\n        return sum(self.items)\n"),
    _everyday_in("", "Fix the retry loop\n\nIt gave up after one attempt.\n"),
    _everyday_in(
        "html file snippet", '<p class="note">Use &lt;b&gt; for &quot;bold&quot; &amp; more</p>'
    ),
    _everyday_in("sql", "SELECT \"name\" FROM users WHERE age < 30 AND city <> 'O''Fallon';"),
    _everyday_in("json file", '{"status": "open", "labels": ["bug"]}'),
    _everyday_in("formula", "=SUM(A1:A9)"),
    _everyday_in("digits", "007"),
    _everyday_in("id digits", "12345"),
    _everyday_in("path", "C:\\Users\\ada\\new notes.txt"),
    _everyday_in("line prose file snippet", "Zürich 東京 🙂"),
)
_OTHERS: tuple[Json, ...] = (None, True, False, 0, -7, Number("19.99"), [], {})
_HOSTILE = (
    *("", " x ", "NULL", "null", "None", "true", "[1]"),
    *(2**53 + 1, 2**64 + 1, Number("0.12345678901234567891")),
)
_FOR_EVERY_FAMILY = (
    *(TYPICAL, PLAIN, DECLARED, *_STRINGS, *map(Sample, _OTHERS), OPEN_ENDED),
    *(_everyday_in("", value) for value in _HOSTILE),
)


def typical_of(kind: str) -> Json:
    """None if any plain word will do."""
    return next((s.value for s in _STRINGS if kind in (s.held_by or ())), None)


@cache
def samples_for(family: Family) -> tuple[Sample, ...]:
    markers = dict.fromkeys(family.all_markers.values())
    naming = (_everyday_in("", f"Handle {marker} in the parser") for marker in markers)
    return (*_FOR_EVERY_FAMILY, *naming)
