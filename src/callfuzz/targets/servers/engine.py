"""The record of a server."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from callfuzz import files
from callfuzz.errors import UsageError
from callfuzz.formats import FAMILIES
from callfuzz.targets.cache import Progress, cache_dir
from callfuzz.targets.options import EngineOptions, name_and_value
from callfuzz.targets.python_engines.engine import PythonEngine, interpreters
from callfuzz.targets.servers import history
from callfuzz.targets.servers.model_folder import model_files
from callfuzz.targets.servers.target import ServerTarget
from callfuzz.targets.target import Description, GrammarTarget, Target
from callfuzz.targets.worker import Worker, WorkerCommand
from callfuzz.targets.xgrammar.client import XGrammar

# After a restart, a family's first case also starts its model.
_REPLY_SECONDS = 6.0
_START_SECONDS = 60.0


@dataclass(frozen=True)
class Model:
    """What an adapter is told, besides the folder of its files."""

    name: str
    tool_parser: str
    reasoning_parser: str
    # Its special tokens, and its `model_type`.
    tokens: tuple[str, ...]
    type: str = "llama"


@dataclass(frozen=True, kw_only=True)
class ServerEngine(PythonEngine):
    """Its targets are the server, under the engine's name, and the server's grammar."""

    # The options with which a user names the tool parser and the reasoning parser.
    parser_options: tuple[str, str]
    # The families that it gives no structural tag, and for which its grammar is thus no target.
    untagged: tuple[str, ...] = ()
    # What a user sets in the frontend's environment to get this server.
    variables: Mapping[str, str] = field(default_factory=dict)
    # The families for which it has the real template built in, with the `model_type` that picks it.
    renderers: Mapping[str, str] = field(default_factory=dict)
    # The tokens that those templates write besides a family's own, and insist on.
    renderer_tokens: tuple[str, ...] = ()
    options: tuple[str, ...] = ("pythons", "releases")

    def launch_flags(self, family: str) -> str:
        """What a user gives the real server for this family. `variables` come on top."""
        names = self.parsers[family].split("/")
        return " ".join(f"{o} {name}" for o, name in zip(self.parser_options, names, strict=False))

    def targets_of(self, worker: Worker, xgrammar: XGrammar) -> Iterator[Target]:
        greeting = worker.greeting()
        profiles = {f: self.profile(FAMILIES[f]) for f in self.parsers if f in greeting["models"]}
        settings = "".join(f"{name}={value} and " for name, value in self.variables.items())
        notes = {f: f"As served with {settings}{self.launch_flags(f)}." for f in profiles}
        release = self.targets[self.name].package, greeting["version"]
        about = Description(
            self.name, "stream", *release, frozenset(profiles), notes, is_server=True
        )
        tokens = {f: list(self.models(f))[-1].tokens for f in self.renderers if f in profiles}
        server = ServerTarget(about, worker, xgrammar, profiles, self.omit_strict, tokens)
        yield server
        grammar = replace(about, mode="grammar", families=about.families.difference(self.untagged))
        for name in self.targets.keys() - {self.name}:
            yield GrammarTarget(replace(grammar, name=name), server.tag, xgrammar)

    def models(self, family: str) -> Iterator[Model]:
        """The second one, if any, renders history."""
        tool, _, reasoning = self.parsers[family].partition("/")
        yield (model := Model(family, tool, reasoning, FAMILIES[family].special_tokens))
        if family in self.renderers:
            tokens, name = (*model.tokens, *self.renderer_tokens), history.model_name(family)
            yield replace(model, name=name, tokens=tokens, type=self.renderers[family])

    def _command(self, options: EngineOptions, progress: Progress) -> WorkerCommand:
        home = cache_dir() / "servers"
        models = {
            model.name: asdict(model) | {"folder": str(_folder(home, model))}
            for family in self.parsers
            for model in self.models(family)
        }
        settings = {"models": models, "home": str(home), "variables": dict(self.variables)}
        argv = (*self.environment.launcher(self._python(options, progress)), json.dumps(settings))
        return WorkerCommand(self.name, argv, _REPLY_SECONDS, start_timeout=_START_SECONDS)

    def _python(self, options: EngineOptions, progress: Progress) -> Path:
        own, release = (
            given.get(self.name) or given.get(self.environment.name)
            for given in (interpreters(options), releases(options))
        )
        if own and release:
            raise UsageError(f"--python and --release both choose {self.name}; give one of them")
        other = release and f"{self.targets[self.name].package}=={release}"
        return Path(own) if own else self.environment.python(progress, other or "")


def releases(options: EngineOptions) -> dict[str, str]:
    """Those that `--release` names, by engine."""
    found = {}
    for engine, version in (name_and_value("--release", option) for option in options.releases):
        if not re.fullmatch(r"\d[\w.+]*", version):
            raise UsageError(f"--release {engine}: {version!r} is not a version such as 1.6.0")
        found[engine.lower().replace("_", "-")] = version
    return found


def _folder(home: Path, model: Model) -> Path:
    contents = model_files(model.tokens, model.type)
    folder = home / hashlib.sha256(json.dumps(contents).encode()).hexdigest()[:12]
    for name, text in contents.items():
        if not (folder / name).exists():
            files.write_text(folder / name, text)
    return folder
