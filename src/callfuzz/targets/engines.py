"""Sets up the engines that a command needs, and keeps their workers running."""

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from callfuzz.errors import UsageError, choose
from callfuzz.targets.cache import Progress
from callfuzz.targets.dynamo.build import bridge
from callfuzz.targets.dynamo.selection import select
from callfuzz.targets.peers.commands import PEER_TARGETS, peer_commands
from callfuzz.targets.reference import REFERENCE_GRAMMAR, reference_target
from callfuzz.targets.target import GrammarTarget, Target, targets_of
from callfuzz.targets.worker import Worker, WorkerCommand
from callfuzz.targets.xgrammar.client import XGrammar

DYNAMO = "Dynamo"
DYNAMO_PARSERS = ("v1-batch", "v1-stream", "v2-tool", "v2-unified")
DYNAMO_GRAMMARS = ("v1-grammar", "v2-grammar")
DYNAMO_TARGETS = (*DYNAMO_PARSERS, *DYNAMO_GRAMMARS)
DEFAULT_TARGETS = (*DYNAMO_PARSERS, "xgrammar", *DYNAMO_GRAMMARS)
BUILT_IN_TARGETS = (*DEFAULT_TARGETS, REFERENCE_GRAMMAR, *PEER_TARGETS)
_OWN_PARSER_SECONDS = 3.0
_OWN_PARSER_START_SECONDS = 60.0


@dataclass(frozen=True)
class EngineOptions:
    """The flags that choose engines, as the user gave them."""

    targets: tuple[str, ...] = ()
    dynamo: str | None = None
    parser_commands: tuple[str, ...] = ()
    pythons: tuple[str, ...] = ()
    tokenizer: str | None = None

    def flags_for(self, target: str) -> list[str]:
        """The flags that set this one target up again."""
        flags = ["--target", target]
        if self.dynamo and target in DYNAMO_TARGETS:
            flags += ["--dynamo", self.dynamo]
        if target in PEER_TARGETS:
            flags += [word for python in self.pythons for word in ("--python", python)]
            flags += ["--tokenizer", self.tokenizer] if self.tokenizer else []
        for command in self.parser_commands:
            if _is_served_by(target, command.partition("=")[0].strip()):
                flags += ["--parser-command", command]
        return flags


@dataclass(frozen=True)
class Setup:
    """All that another process needs to start the same engines, with nothing left to build."""

    commands: tuple[WorkerCommand, ...]
    # The targets that the user named, if any.
    named: tuple[str, ...] = ()
    defaults: tuple[str, ...] = DEFAULT_TARGETS


def prepare(
    options: EngineOptions | Sequence[str] = (),
    *,
    defaults: tuple[str, ...] = DEFAULT_TARGETS,
    progress: Progress = lambda _: None,
) -> Setup:
    """Checks the names, and only then builds what they need. Takes target names alone too."""
    options = options if isinstance(options, EngineOptions) else EngineOptions(tuple(options))
    commands = [_own_parser(option) for option in options.parser_commands]
    own = [command.name for command in commands]
    named = [
        name
        if any(_is_served_by(name, o) for o in own)
        else choose("target", name, [*BUILT_IN_TARGETS, *own])
        for name in options.targets
    ]
    # A parser of one's own is always under test, and alone unless others are named.
    named += [name for name in own if not any(_is_served_by(target, name) for target in named)]
    selection, wanted = select(options.dynamo), named or defaults
    if peers := [name for name in wanted if name in PEER_TARGETS]:
        interpreters = {e: Path(p) for e, p in (_pair("--python", o) for o in options.pythons)}
        tokenizer = Path(options.tokenizer) if options.tokenizer else None
        commands += peer_commands(
            peers, interpreters=interpreters, tokenizer=tokenizer, progress=progress
        )
    if set(wanted) & set(DYNAMO_TARGETS):
        commands.insert(0, WorkerCommand(DYNAMO, (str(bridge(selection, progress)),)))
    return Setup(tuple(commands), tuple(dict.fromkeys(named)), defaults)


def _pair(flag: str, option: str) -> tuple[str, str]:
    name, _, value = (part.strip() for part in option.partition("="))
    if not re.fullmatch(r"\w[\w.-]*", name) or not value:
        raise UsageError(f"{flag} takes NAME=VALUE with a plain name, not {option!r}")
    return name, value


def _own_parser(option: str) -> WorkerCommand:
    name, line = _pair("--parser-command", option)
    if name in (*BUILT_IN_TARGETS, DYNAMO):
        raise UsageError(f"--parser-command: {name} is a built-in target; choose another name")
    try:
        argv = tuple(shlex.split(line))
    except ValueError as error:
        raise UsageError(f"--parser-command {name}: {error}") from None
    seconds = {"timeout": _OWN_PARSER_SECONDS, "start_timeout": _OWN_PARSER_START_SECONDS}
    return WorkerCommand(name, argv, env={}, names_targets=True, **seconds)


def _is_served_by(target: str, command: str) -> bool:
    return target not in BUILT_IN_TARGETS and (target + "-").startswith(command + "-")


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
            # Those of them that are only under test by default.
            self.unnamed = [] if setup.named else self.selected
        except BaseException:
            self.close()
            raise

    def _select(self, setup: Setup) -> list[str]:
        selected = []
        for name in setup.named or setup.defaults:
            found = [t for t in self.targets if t == name or _is_served_by(t, name)]
            if setup.named and not found:
                offered = ", ".join(self.targets)
                raise UsageError(f"the chosen engines have no target {name}; they have {offered}")
            selected += found
        return selected

    def serving(self, family: str, names: Sequence[str] | None = None) -> list[str]:
        """Those of the named targets, by default the selected ones, that know the family."""
        return self._matching(family, self.selected if names is None else names, lambda _: True)

    def parsers(self, family: str) -> list[str]:
        """Every parser at hand for the family, selected or not."""
        return self._matching(family, list(self.targets), lambda t: not t.about.is_grammar)

    def gate(self, family: str) -> list[str]:
        """The grammars that servers use. Only those can admit a text against a parser."""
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
