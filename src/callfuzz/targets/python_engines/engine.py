"""The workers for vLLM, SGLang and DeepSeek's parser, told what callfuzz knows of each family."""

import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from callfuzz.errors import UsageError, choose
from callfuzz.formats import FAMILIES
from callfuzz.formats.family import Family
from callfuzz.targets.cache import Progress
from callfuzz.targets.peers import environment
from callfuzz.targets.peers.adapters.pieces import pieces
from callfuzz.targets.peers.adapters.profile import Profile
from callfuzz.targets.peers.serving import (
    ENGINES,
    RECIPE,
    SERVING,
    SGLANG,
    SGLANG_RECIPE,
    SGLANG_RECIPE_FAMILIES,
    VLLM,
)
from callfuzz.targets.worker import WorkerCommand

PEER_ENGINES = ENGINES
PEER_GRAMMARS = {"vllm-grammar": VLLM, "sglang-grammar": SGLANG}
PEER_TARGETS: tuple[str, ...] = (*PEER_ENGINES, *PEER_GRAMMARS)

# Some parsers iterate over sets, and a result must repeat.
HASH_SEED = "0"

# A family's first case loads its parsers and its copy of the tokenizer.
_REPLY_SECONDS = 15.0
_START_SECONDS = 300.0
_ENV = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "TOKENIZERS_PARALLELISM": "false",
    "PYTHONHASHSEED": HASH_SEED,
}


def peer_commands(
    targets: Sequence[str],
    *,
    interpreters: Mapping[str, Path],
    tokenizer: Path | None,
    progress: Progress,
) -> list[WorkerCommand]:
    """One worker for each engine behind these targets. Other targets are ignored.

    A worker offers its engine's parser and grammar alike, whichever was asked for.
    """
    named = {choose("engine", name, ENGINES): _program(path) for name, path in interpreters.items()}
    tokenizer_path = _checked_tokenizer(tokenizer) if tokenizer else None
    commands = []
    for engine in dict.fromkeys(engine_of(name) for name in targets if name in PEER_TARGETS):
        python = peer_interpreter(engine, interpreters=named, progress=progress)
        profiles = [profile(engine, FAMILIES[name]) for name in families_of(engine)]
        settings = {
            "targets": _offered(engine, python, progress if engine in targets else lambda _: None),
            "profiles": [asdict(entry) for entry in profiles],
            "tokenizer": tokenizer_path,
        }
        launcher = environment.HERE / "launch.py"
        argv = (str(python), str(launcher), environment.adapter_name(engine), json.dumps(settings))
        commands.append(WorkerCommand(engine, argv, _REPLY_SECONDS, _ENV, _START_SECONDS))
    return commands


def peer_interpreter(
    engine: str, *, interpreters: Mapping[str, Path] | None = None, progress: Progress
) -> Path:
    """The Python that has the engine: the named one, or the pinned one, set up if need be."""
    return (interpreters or {}).get(engine) or environment.pinned_interpreter(engine, progress)


def engine_of(target: str) -> str:
    return PEER_GRAMMARS.get(target, target)


def families_of(engine: str) -> list[str]:
    return [name for name in FAMILIES if name in SERVING and engine in SERVING[name].parsers]


def profile(engine: str, family: Family) -> Profile:
    serving, openers = SERVING[family.name], []
    if (reasoning := family.reasoning) and "model" in serving.prompts:
        openers.append(pieces([reasoning.opener], family.special_tokens)[0][0])
        openers += [reasoning.closer] * reasoning.bare_when_empty
    return Profile(
        family.name,
        *serving.parsers[engine],
        special_tokens=list(family.special_tokens),
        markers=list(family.all_markers.values()),
        value_pattern=serving.value_pattern,
        prompts=dict(serving.prompts),
        model_openers=openers,
    )


def _offered(engine: str, python: Path, progress: Progress) -> dict[str, object]:
    families = parsed = families_of(engine)
    if engine == SGLANG and not environment.has_distribution(python, SGLANG_RECIPE):
        parsed = [name for name in families if name not in SGLANG_RECIPE_FAMILIES]
        progress(
            f"The target sglang leaves out {' and '.join(SGLANG_RECIPE_FAMILIES)}: SGLang parses "
            f"them with {SGLANG_RECIPE}, which is not installed. --target {RECIPE} tests "
            "DeepSeek's own release of that parser."
        )
    grammars = [name for name, owner in PEER_GRAMMARS.items() if owner == engine]
    return {
        engine: {"mode": "stream", "families": parsed},
        **{name: {"mode": "grammar", "families": families} for name in grammars},
    }


def _program(path: Path) -> Path:
    if not (found := shutil.which(path.expanduser())):
        raise UsageError(f"--python: {path} is not a program; name an environment's bin/python")
    # Resolving the link would lead out of a virtual environment.
    return Path(found).absolute()


def _checked_tokenizer(path: Path) -> str:
    try:
        description = json.loads(path.read_bytes())
    except OSError as error:
        raise UsageError(f"--tokenizer: cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError):
        description = None
    if not isinstance(description, dict) or "model" not in description:
        raise UsageError(f"--tokenizer: {path} is not a Hugging Face tokenizer.json")
    return str(path.absolute())
