"""Sets up the engines that a command needs, and keeps their workers running."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from callfuzz.errors import UsageError, choose
from callfuzz.runner.reference import REFERENCE_GRAMMAR, reference_target
from callfuzz.targets.cache import Progress
from callfuzz.targets.dynamo.build import bridge
from callfuzz.targets.dynamo.selection import select
from callfuzz.targets.target import GrammarTarget, Target, targets_of
from callfuzz.targets.worker import Worker, WorkerCommand
from callfuzz.targets.xgrammar.client import XGrammar

DYNAMO_PARSERS = ("v1-batch", "v1-stream", "v2-tool", "v2-unified")
DYNAMO_GRAMMARS = ("v1-grammar", "v2-grammar")
DYNAMO_TARGETS = (*DYNAMO_PARSERS, *DYNAMO_GRAMMARS)
# The grammars that servers really use. Only they can admit a text against a parser.
GATE = ("xgrammar", *DYNAMO_GRAMMARS)
DEFAULT_TARGETS = (*DYNAMO_PARSERS, *GATE)
BUILT_IN_TARGETS = (*DEFAULT_TARGETS, REFERENCE_GRAMMAR)


@dataclass(frozen=True)
class Setup:
    """All that another process needs to start the same engines, with nothing left to build."""

    commands: tuple[WorkerCommand, ...]
    # The targets that the user named, if any.
    named: tuple[str, ...] = ()
    defaults: tuple[str, ...] = DEFAULT_TARGETS


def prepare(
    targets: Sequence[str] = (),
    *,
    dynamo: str | None = None,
    defaults: tuple[str, ...] = DEFAULT_TARGETS,
    progress: Progress = lambda _: None,
) -> Setup:
    """Checks the names, and only then builds what they need."""
    named = tuple(dict.fromkeys(choose("target", name, BUILT_IN_TARGETS) for name in targets))
    selection = select(dynamo)
    commands = []
    if set(named or defaults) & set(DYNAMO_TARGETS):
        commands.append(WorkerCommand("Dynamo", (str(bridge(selection, progress)),)))
    return Setup(tuple(commands), named, defaults)


class Engines:
    """`targets` holds all that the workers offer, and `selected` those that are under test."""

    def __init__(self, setup: Setup) -> None:
        xgrammar = XGrammar()
        self.workers = [*map(Worker, setup.commands), xgrammar.worker]
        self.targets: dict[str, Target] = {}
        try:
            for worker in self.workers:
                worker.start()
            for worker in self.workers:
                self.targets |= {t.about.name: t for t in targets_of(worker, xgrammar)}
            self.targets[REFERENCE_GRAMMAR] = reference_target(xgrammar)
            self.selected = self._select(setup)
        except BaseException:
            self.close()
            raise

    def _select(self, setup: Setup) -> list[str]:
        for name in setup.named:
            if name not in self.targets:
                offered = ", ".join(self.targets)
                raise UsageError(f"the chosen engines have no target {name}; they have {offered}")
        return [name for name in setup.named or setup.defaults if name in self.targets]

    def serving(self, family: str, names: Sequence[str] | None = None) -> list[str]:
        """Those of the named targets, by default the selected ones, that know the family."""
        return self._matching(family, self.selected if names is None else names, lambda _: True)

    def parsers(self, family: str) -> list[str]:
        """Every parser at hand for the family, selected or not."""
        return self._matching(family, list(self.targets), lambda t: not t.about.is_grammar)

    def gate(self, family: str) -> list[str]:
        """Every engine's grammar for the family."""
        served = [name for name in self.targets if name != REFERENCE_GRAMMAR]
        return self._matching(family, served, lambda target: target.about.is_grammar)

    def grammar(self, name: str) -> GrammarTarget:
        target = self.targets[name]
        assert isinstance(target, GrammarTarget)
        return target

    def _matching(
        self, family: str, names: Sequence[str], test: Callable[[Target], bool]
    ) -> list[str]:
        known = (self.targets[name] for name in names if name in self.targets)
        return [t.about.name for t in known if family in t.about.families and test(t)]

    def versions(self) -> dict[str, str]:
        """By engine."""
        used = {*self.selected, "xgrammar"}
        return {t.about.engine: t.about.version for n, t in self.targets.items() if n in used}

    def cpu_seconds(self) -> float:
        return sum(worker.cpu_seconds() for worker in self.workers)

    def close(self) -> None:
        for worker in self.workers:
            worker.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
