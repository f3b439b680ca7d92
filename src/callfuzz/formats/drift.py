"""The ways in which models stray from a format's spelling. A family's record lists its own.

A marker that is left out, doubled or misspelt needs no record, since the markers give those.
"""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

_ROLE = re.compile(r"\{([a-z-]+)\}")
WORD = r"[\w.:/-]+"
_JSON_STRING = r'"(?:[^"\\]|\\.)*"'


@dataclass(frozen=True)
class Drift:
    """One piece of text, as the format has it and as a model writes it instead.

    Both are literal, but `{role}` stands for a marker, and `…` for what the two have in common.
    """

    # Part of a fault's name.
    kind: str
    right: str
    wrong: str
    # Patterns: what `…` matches, and what must come before and after the piece.
    common: str = WORD
    before: str = ""
    after: str = ""
    # Where the common part is itself respelled: how, how that is undone, and what it then matches.
    encode: Callable[[str], str] = str
    decode: Callable[[str], str] = str
    encoded: str = ""
    # The piece gave a value's type, which then only the schema tells.
    loses_type: bool = False
    # False for a rarer spelling of a kind, which the oracle reads and no run spends its time on.
    is_drawn: bool = True

    def pattern(self, markers: Mapping[str, str], *, wrong: bool) -> re.Pattern[str]:
        common = self.encoded if wrong and self.encoded else self.common
        parts = self._template(markers, wrong).split("…")
        body = f"({common})".join(map(re.escape, parts))
        return re.compile(f"{self.before}{body}{self.after}", re.DOTALL)

    def respelled(self, found: re.Match[str], markers: Mapping[str, str], *, wrong: bool) -> str:
        """What stands in the other spelling where `pattern` found this."""
        common = (self.encode if wrong else self.decode)(found[1]) if found.re.groups else ""
        return self._template(markers, wrong).replace("…", common)

    def _template(self, markers: Mapping[str, str], wrong: bool) -> str:
        template = self.wrong if wrong else self.right
        return _ROLE.sub(lambda role: markers.get(role[1], role[0]), template)


rarely = partial(Drift, is_drawn=False)


def attribute(lead: str) -> tuple[Drift, ...]:
    """For a value in double quotes after `lead`."""
    return (
        Drift("attribute-quotes", f'{lead}"…"', f"{lead}…"),
        Drift("attribute-quotes", f'{lead}"…"', f"{lead}'…'"),
    )


def arguments_as_string(lead: str) -> Drift:
    """As the OpenAI API shows them, and so as a model has seen them."""
    return Drift(
        "arguments-as-string",
        f"{lead}…",
        f"{lead}…",
        common=r"\{[^{}]*\}",
        encode=json.dumps,
        decode=json.loads,
        encoded=_JSON_STRING,
    )


_BEFORE, _AFTER = r"(?<=[\[{,: ])", r"(?=\s*[\]},:])"
SINGLE_QUOTES = Drift("value-quotes", '"…"', "'…'", r"""[^"'\\\n]*""", _BEFORE, _AFTER)
PYTHON_WORDS = tuple(
    Drift("python-literal", word, python, "", _BEFORE, _AFTER)
    for word, python in (("true", "True"), ("false", "False"), ("null", "None"))
)
TRAILING_COMMA = Drift("trailing-comma", "…}", "…,}", r"\s*", before=r'(?<=["\]}>\w])')
# For arguments that are one JSON object.
OF_JSON = (
    SINGLE_QUOTES,
    *PYTHON_WORDS,
    TRAILING_COMMA,
    Drift("raw-newline", "\\n", "\n", before=r"(?<!\\)"),
    rarely("value-quotes", '"…":', "…:", r"[A-Za-z_]\w*", before=r"(?<=[{,\s])"),
    rarely("extra-bracket", "}", "}}", after=r"(?=\s*(?:[<\]`]|\Z))"),
)
# For a call that is a JSON envelope.
OF_ENVELOPES = (
    *OF_JSON,
    arguments_as_string('"arguments": '),
    replace(arguments_as_string('"arguments":'), is_drawn=False),
    Drift("renamed-member", '"arguments":', '"parameters":'),
    Drift("renamed-member", '"arguments":', '"args":'),
)
UNCLOSED_ENVELOPE = Drift("missing-bracket", "}}", "}", after=r"(?=\s*(?:[<\]]|\Z))")
OF_INVOKES = (*attribute("{invoke-opener}"), *attribute("{parameter-opener}"))
