"""The record of an engine that runs in a Python environment of its own."""

import json
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from callfuzz import records
from callfuzz.errors import UsageError
from callfuzz.formats import FAMILIES
from callfuzz.formats.family import Family
from callfuzz.targets.cache import Progress
from callfuzz.targets.engine import Engine
from callfuzz.targets.options import EngineOptions, name_and_value
from callfuzz.targets.python_engines.environment import Environment
from callfuzz.targets.python_engines.pieces import pieces
from callfuzz.targets.python_engines.profile import Profile
from callfuzz.targets.python_engines.prompts import PROMPTS
from callfuzz.targets.worker import WorkerCommand

# Some parsers iterate over sets, and a result must repeat.
_HASH_SEED = "0"
# A family's first case loads its parsers and its copy of the tokenizer.
_REPLY_SECONDS = 15.0
_START_SECONDS = 300.0
_ENV = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "TOKENIZERS_PARALLELISM": "false",
    "PYTHONHASHSEED": _HASH_SEED,
}


@dataclass(frozen=True, kw_only=True)
class PythonEngine(Engine):
    """Its folder holds `pins.txt`, `adapter.py`, and `script.py.jinja` for `callfuzz export`."""

    environment: Environment
    # By family, the engine's names for its parsers: `tool`, or `tool/reasoning`.
    parsers: Mapping[str, str]
    # The families that its parser cannot serve in this interpreter, and a sentence that says why.
    left_out: Callable[[Path], tuple[tuple[str, ...], str]] = lambda _: ((), "")
    # Its server enforces a schema without `"strict": true`, and with it refuses most schemas.
    omit_strict: bool = False
    options: tuple[str, ...] = ("pythons", "tokenizer")

    def __post_init__(self) -> None:
        object.__setattr__(self, "command", self._command)
        object.__setattr__(self, "check", lambda options: _tokenizer(options.tokenizer))

    def profile(self, family: Family) -> Profile:
        prompts, openers = PROMPTS[family.name], []
        if (reasoning := family.reasoning) and "model" in prompts.endings:
            openers.append(pieces([reasoning.opener], family.special_tokens)[0][0])
            openers += [reasoning.closer] * reasoning.bare_when_empty
        return Profile(
            family.name,
            *self.parsers[family.name].partition("/")[::2],
            special_tokens=list(family.special_tokens),
            markers=list(family.all_markers.values()),
            value_pattern=prompts.value_pattern,
            prompts=dict(prompts.endings),
            model_openers=openers,
        )

    def _command(self, options: EngineOptions, progress: Progress) -> WorkerCommand:
        """The worker offers the engine's parser and grammar alike, whichever was asked for."""
        python = interpreters(options).get(self.name) or self.environment.python(progress)
        families = [name for name in FAMILIES if name in self.parsers]
        unserved, why = self.left_out(python)
        if why and self.name in options.targets:
            progress(why)
        parser = {"mode": "stream", "families": [f for f in families if f not in unserved]}
        grammar = {"mode": "grammar", "families": families}
        settings = {
            "targets": {n: grammar if t.is_grammar else parser for n, t in self.targets.items()},
            "profiles": [records.write(self.profile(FAMILIES[name])) for name in families],
            "tokenizer": _tokenizer(options.tokenizer),
        }
        argv = (*self.environment.launcher(python), json.dumps(settings))
        return WorkerCommand(self.name, argv, _REPLY_SECONDS, _ENV, _START_SECONDS)


def interpreters(options: EngineOptions) -> dict[str, Path]:
    """Those that `--python` names, by engine."""
    found = {}
    for engine, path in (name_and_value("--python", option) for option in options.pythons):
        if not (program := shutil.which(Path(path).expanduser())):
            raise UsageError(f"--python: {path} is not a program; name an environment's bin/python")
        # Resolving the link would lead out of a virtual environment.
        found[engine.lower().replace("_", "-")] = Path(program).absolute()
    return found


def _tokenizer(option: str | None) -> str | None:
    if not option:
        return None
    path = Path(option)
    try:
        description = json.loads(path.read_bytes())
    except OSError as error:
        raise UsageError(f"--tokenizer: cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError):
        description = None
    if not isinstance(description, dict) or "model" not in description:
        raise UsageError(f"--tokenizer: {path} is not a Hugging Face tokenizer.json")
    return str(path.absolute())
