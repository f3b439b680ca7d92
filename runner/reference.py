"""callfuzz's own V4.1 grammar, as a target like any other."""

from importlib.metadata import version

from callfuzz.case import Case
from callfuzz.result import Failure
from callfuzz.targets.target import NO_TAG, Description, GrammarTarget
from callfuzz.targets.xgrammar.client import XGrammar

REFERENCE_GRAMMAR = "reference-grammar"


def reference_target(xgrammar: XGrammar) -> GrammarTarget:
    families = frozenset({"deepseek_v41"})
    about = Description(REFERENCE_GRAMMAR, "grammar", "callfuzz", version("callfuzz"), families)
    return GrammarTarget(about, _build, xgrammar)


def _build(request: Case) -> str | Failure:
    return NO_TAG
