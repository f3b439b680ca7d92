"""The reference grammar for DeepSeek V4.1: a request's structural tag, and what it leaves out.

The tag holds one EBNF grammar and none of XGrammar's JSON Schema styles. Those admit the closer in
a bounded string, match a pattern against the whole string, and skip keywords without saying so.
"""

from dataclasses import dataclass

from callfuzz.case import Case
from callfuzz.errors import UsageError
from callfuzz.exact_json import JsonObject
from callfuzz.formats.dsml import V41
from callfuzz.formats.reference_grammar.ebnf import Grammar
from callfuzz.formats.reference_grammar.message import message
from callfuzz.formats.reference_grammar.unenforced import Unenforced

__all__ = ["ReferenceGrammar", "Unenforced", "reference_grammar"]


@dataclass(frozen=True)
class ReferenceGrammar:
    tag: JsonObject
    unenforced: tuple[Unenforced, ...]


def reference_grammar(request: Case) -> ReferenceGrammar:
    """Raises UsageError for another family, an invalid schema, or a request nothing satisfies."""
    if request.family != V41.name:
        raise UsageError(f"the reference grammar is for {V41.name}, not {request.family}")
    grammar = Grammar()
    unenforced: list[Unenforced] = []
    ebnf = grammar.render(message(request, grammar, unenforced))
    if ebnf is None:
        raise UsageError('"tool_choice" demands a call, but no valid call can be written')
    tag = {"type": "structural_tag", "format": {"type": "grammar", "grammar": ebnf}}
    return ReferenceGrammar(tag, tuple(dict.fromkeys(unenforced)))
