"""XGrammar's built-in tags. Its worker always runs, since it matches every other tag too."""

from callfuzz.targets.engine import BuiltIn, Engine
from callfuzz.targets.target import targets_of

XGRAMMAR = Engine(
    name="xgrammar",
    targets={"xgrammar": BuiltIn("xgrammar", "The built-in structural tag", is_grammar=True)},
    local_targets=lambda xgrammar: targets_of(xgrammar.worker, xgrammar),
    is_default=True,
)
