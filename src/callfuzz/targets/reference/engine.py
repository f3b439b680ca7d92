from importlib.metadata import version

from callfuzz import exact_json
from callfuzz.case import Case
from callfuzz.errors import UsageError
from callfuzz.result import Failure
from callfuzz.targets.engine import BuiltIn, Engine
from callfuzz.targets.target import Description, GrammarTarget
from callfuzz.targets.xgrammar.client import XGrammar

REFERENCE_GRAMMAR = "reference-grammar"


def reference_target(xgrammar: XGrammar) -> GrammarTarget:
    families = frozenset({"deepseek_v41"})
    about = Description(REFERENCE_GRAMMAR, "grammar", "callfuzz", version("callfuzz"), families)
    return GrammarTarget(about, _build, xgrammar)


def _build(request: Case) -> str | Failure:
    # Imported here, because most commands never ask for this target.
    from callfuzz.formats.reference_grammar import reference_grammar

    try:
        return exact_json.dumps(reference_grammar(request).tag)
    except UsageError as error:
        return Failure("unsupported", str(error))


def _named_limits(request: Case) -> str:
    """What the builder says that it cannot enforce for the request."""
    from callfuzz.formats.reference_grammar import reference_grammar

    limits = "; ".join(map(str, reference_grammar(request).unenforced))
    return limits and f"The builder names these limits: {limits}"


REFERENCE = Engine(
    name=REFERENCE_GRAMMAR,
    targets={
        REFERENCE_GRAMMAR: BuiltIn("callfuzz", is_grammar=True, gates=False, note=_named_limits)
    },
    local_targets=lambda xgrammar: [reference_target(xgrammar)],
)
