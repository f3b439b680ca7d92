"""Sets up the engines that a command needs, and keeps their workers running."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from callfuzz.errors import UsageError, choose, unknown
from callfuzz.formats import ALIASES, FAMILIES, UNCOVERED
from callfuzz.targets.cache import Progress
from callfuzz.targets.options import EngineOptions, name_and_value
from callfuzz.targets.python_engines.engine import interpreters
from callfuzz.targets.registry import (
    BUILT_IN,
    DEFAULT_TARGETS,
    ENGINE_NAMED,
    ENGINES,
    is_served_by,
    may_gate,
    with_parser_version,
)
from callfuzz.targets.servers.engine import releases
from callfuzz.targets.target import GrammarTarget, Target, targets_of
from callfuzz.targets.worker import Worker, WorkerCommand
from callfuzz.targets.xgrammar.client import XGrammar

_OWN_PARSER_SECONDS = 3.0
_OWN_PARSER_START_SECONDS = 60.0


@dataclass(frozen=True)
class Setup:
    """All that another process needs to start the same engines, with nothing left to build."""

    commands: tuple[WorkerCommand, ...]
    # The targets that the user named, if any.
    named: tuple[str, ...] = ()
    defaults: tuple[str, ...] = DEFAULT_TARGETS
    # The engines to compare these with.
    base: "Setup | None" = None


def prepare(
    options: EngineOptions | Sequence[str] = (),
    *,
    defaults: tuple[str, ...] = DEFAULT_TARGETS,
    progress: Progress = lambda _: None,
) -> Setup:
    """Checks the options, and only then builds what they need. Takes target names alone too."""
    options = options if isinstance(options, EngineOptions) else EngineOptions(tuple(options))
    own = {command.name: command for command in map(_own_parser, options.parser_commands)}
    named = [
        name
        if any(is_served_by(name, o) for o in own)
        else choose("target", name, [*BUILT_IN, *own])
        for name in options.targets
    ]
    # A parser of one's own is always under test, and alone unless others are named.
    named += [name for name in own if not any(is_served_by(target, name) for target in named)]
    for option, given in (("pythons", interpreters(options)), ("releases", releases(options))):
        for name in given:
            choose("engine", name, [engine.name for engine in ENGINES if option in engine.options])
    if named:
        named = list(with_parser_version(named, options.parser_version))
    else:
        defaults = with_parser_version(defaults, options.parser_version)
    options = replace(options, targets=tuple(named or defaults))
    wanted = [engine for engine in ENGINES if engine.targets.keys() & options.targets]
    for engine in ENGINES:
        if engine.is_default or engine in wanted:
            engine.check(options)
    commands = [engine.command(options, progress) for engine in wanted if engine.command]
    return Setup((*commands, *own.values()), tuple(dict.fromkeys(named)), defaults)


def _own_parser(option: str) -> WorkerCommand:
    name, line = name_and_value("--parser-command", option)
    if name in BUILT_IN or name in ENGINE_NAMED:
        raise UsageError(f"--parser-command: {name} is a built-in target; choose another name")
    try:
        argv = tuple(shlex.split(line))
    except ValueError as error:
        raise UsageError(f"--parser-command {name}: {error}") from None
    seconds = {"timeout": _OWN_PARSER_SECONDS, "start_timeout": _OWN_PARSER_START_SECONDS}
    return WorkerCommand(name, argv, env={}, names_targets=True, **seconds)


def start(
    options: EngineOptions, progress: Progress, defaults: tuple[str, ...] = DEFAULT_TARGETS
) -> "Engines":
    """For a command's own process, which also tells the user what a worker has got wrong."""
    engines = Engines(prepare(options, defaults=defaults, progress=progress))
    for name in engines.targets.keys() - BUILT_IN.keys():
        for family in sorted(engines.targets[name].about.families.difference(FAMILIES, UNCOVERED)):
            hint = f"write {ALIASES[family]!r} for {family!r}" if family in ALIASES else ""
            progress(
                f"Left out of {name}'s greeting: {hint or unknown('family', family, FAMILIES)}"
            )
    return engines


def _offered_by(worker: Worker, xgrammar: XGrammar) -> Iterable[Target]:
    engine = ENGINE_NAMED.get(worker.command.name)
    return engine.targets_of(worker, xgrammar) if engine else targets_of(worker, xgrammar)


class Engines:
    """`targets` holds all that the workers offer, and `selected` those that are under test."""

    def __init__(
        self, setup: Setup, given: Sequence[Target] = (), xgrammar: XGrammar | None = None
    ) -> None:
        """With `given` targets, it has no others and starts no process."""
        own, shared = list(map(Worker, setup.commands)), xgrammar or given
        self.setup, xgrammar = setup, xgrammar or XGrammar()
        self.workers = own if shared else [*own, xgrammar.worker]
        self.base: Engines | None = None
        try:
            for worker in self.workers:
                worker.start()
            found = [target for worker in own for target in _offered_by(worker, xgrammar)]
            found += given or [t for engine in ENGINES for t in engine.local_targets(xgrammar)]
            self.targets: dict[str, Target] = {target.about.name: target for target in found}
            self.selected = self._select(setup)
            if setup.base:
                self.base = Engines(setup.base, xgrammar=xgrammar)
                self.workers = [*self.workers, *self.base.workers]
        except BaseException:
            self.close()
            raise

    def _select(self, setup: Setup) -> list[str]:
        selected = []
        for name in setup.named or setup.defaults:
            found = [t for t in self.targets if t == name or is_served_by(t, name)]
            if setup.named and not found:
                offered = ", ".join(self.targets)
                raise UsageError(f"the chosen engines have no target {name}; they have {offered}")
            selected += found
        return selected

    def serving(self, family: str, names: Sequence[str] | None = None) -> list[str]:
        """Those of the named targets, by default the selected ones, that know the family."""
        names = self.selected if names is None else names
        return [n for n in names if n in self.targets and family in self.targets[n].about.families]

    def parsers(self, family: str) -> list[str]:
        """Every parser at hand for the family, selected or not."""
        return self.serving(family, [n for n, t in self.targets.items() if not t.about.is_grammar])

    def gate(self, family: str, parser: str = "") -> list[str]:
        """The grammars that servers use. Only those can admit a text against a parser."""
        grammars = (name for name, target in self.targets.items() if target.about.is_grammar)
        return self.serving(family, [name for name in grammars if may_gate(name, parser)])

    def grammar(self, name: str) -> GrammarTarget:
        target = self.targets[name]
        assert isinstance(target, GrammarTarget)
        return target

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
