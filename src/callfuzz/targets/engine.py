"""The record of a built-in engine: all that callfuzz knows of it without starting it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from callfuzz.case import Case
from callfuzz.policy import LENIENT, Policy
from callfuzz.targets.cache import Progress
from callfuzz.targets.matching import Matching
from callfuzz.targets.options import EngineOptions
from callfuzz.targets.target import Target, targets_of
from callfuzz.targets.worker import Worker, WorkerCommand
from callfuzz.targets.xgrammar.client import XGrammar


@dataclass(frozen=True)
class BuiltIn:
    """One target of an engine."""

    # The crate or distribution that holds it, and its name for someone who knows only that.
    package: str
    entry_point: str = ""
    is_grammar: bool = False
    # Of a grammar: a server uses it, so what it admits is held against the parsers.
    gates: bool = True
    # Of a parser: its policy on prose, and the families for which it has another.
    policy: Policy = LENIENT
    policies: Mapping[str, Policy] = field(default_factory=dict)
    # Of a parser: its server applies its grammar by itself, to tools that are not strict too.
    is_constrained: bool = False
    # It is given token ids, so the way in which text becomes tokens matters.
    sees_tokens: bool = False
    # A case costs it ten times what it costs a parser alone.
    is_slow: bool = False
    # Parsers of two rival stacks are compared where the format does not say who is right.
    stack: str = ""
    # What a reader of a finding on this case must know.
    note: Callable[[Case], str] = lambda _: ""


@dataclass(frozen=True, kw_only=True)
class Engine:
    name: str
    targets: Mapping[str, BuiltIn]
    # Builds or installs it, and says how its worker is started. The options name its targets.
    command: Callable[[EngineOptions, Progress], WorkerCommand] | None = None
    # For an engine without a command, which is always at hand.
    local_targets: Callable[[XGrammar], Iterable[Target]] = lambda _: ()
    # The fields of `EngineOptions` that it reads.
    options: tuple[str, ...] = ()
    # Raises on a bad option, before any engine is set up.
    check: Callable[[EngineOptions], object] = lambda _: None
    # Its targets are under test when none is named.
    is_default: bool = False
    # Its worker is one program, which runs on another machine as it is.
    is_portable: bool = False
    # Its worker matches its grammars itself, in place of XGrammar.
    has_matcher: bool = False
    # The engine that `--parser-version` turns into this one, and the version that does so.
    variant_of: tuple[str, str] | None = None

    def targets_of(self, worker: Worker, xgrammar: XGrammar) -> Iterable[Target]:
        return targets_of(worker, Matching(worker) if self.has_matcher else xgrammar)
