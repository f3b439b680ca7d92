"""The list of built-in engines, and what follows from it."""

from collections.abc import Sequence
from dataclasses import replace

from callfuzz.errors import UsageError, choose
from callfuzz.policy import LENIENT, Policy
from callfuzz.targets.deepseek_recipe.engine import DEEPSEEK_RECIPE
from callfuzz.targets.dynamo.engine import DYNAMO
from callfuzz.targets.dynamo_server.engine import DYNAMO_SERVER, DYNAMO_SERVER_V2
from callfuzz.targets.engine import Engine
from callfuzz.targets.llama_cpp.engine import LLAMA_CPP
from callfuzz.targets.options import EngineOptions
from callfuzz.targets.reference.engine import REFERENCE
from callfuzz.targets.sglang.engine import SGLANG
from callfuzz.targets.transformers.engine import TRANSFORMERS
from callfuzz.targets.vllm.engine import VLLM
from callfuzz.targets.vllm_server.engine import VLLM_SERVER
from callfuzz.targets.xgrammar.engine import XGRAMMAR

ENGINES: tuple[Engine, ...] = (
    XGRAMMAR,
    DYNAMO,
    REFERENCE,
    VLLM,
    SGLANG,
    DEEPSEEK_RECIPE,
    LLAMA_CPP,
    TRANSFORMERS,
    DYNAMO_SERVER,
    DYNAMO_SERVER_V2,
    VLLM_SERVER,
)

ENGINE_NAMED = {engine.name: engine for engine in ENGINES}
ENGINE_OF = {target: engine for engine in ENGINES for target in engine.targets}
BUILT_IN = {target: about for engine in ENGINES for target, about in engine.targets.items()}
_PARSERS_FIRST = sorted(BUILT_IN, key=lambda target: BUILT_IN[target].is_grammar)
DEFAULT_TARGETS = tuple(target for target in _PARSERS_FIRST if ENGINE_OF[target].is_default)
# The default ones, and those that cost nothing to set up beside them.
READY_TARGETS = tuple(
    dict.fromkeys([*DEFAULT_TARGETS, *(t for t in BUILT_IN if not ENGINE_OF[t].command)])
)
BUILT_IN_TARGETS = tuple(dict.fromkeys([*READY_TARGETS, *_PARSERS_FIRST]))


def engine_name(target: str) -> str:
    return ENGINE_OF[target].name if target in ENGINE_OF else target


def with_parser_version(targets: Sequence[str], version: str | None) -> tuple[str, ...]:
    """A server has a target of its own for each version of its parsers, but the default one."""
    variants = {engine.variant_of: engine for engine in ENGINES if engine.variant_of}
    choices = ["auto", *(variant for _, variant in variants)]
    if (version := choose("parser version", version or "auto", choices)) == "auto":
        return tuple(targets)
    renamed = {
        target.replace(engine.name, base): target
        for (base, variant), engine in variants.items()
        for target in engine.targets
        if variant == version
    }
    if not {*renamed, *renamed.values()}.intersection(targets):
        raise UsageError(f"--parser-version is for --target {next(iter(renamed))}")
    return tuple(renamed.get(target, target) for target in targets)


def policy_of(target: str, family: str, stated: Policy | None = None) -> Policy:
    """`stated` is what a user's worker says of itself."""
    if about := BUILT_IN.get(target):
        return about.policies.get(family, about.policy)
    return stated or LENIENT


def is_constrained(target: str) -> bool:
    return target in BUILT_IN and BUILT_IN[target].is_constrained


def is_served_by(target: str, command: str) -> bool:
    """Whether the target is one of those of the `--parser-command` with this name."""
    return target not in BUILT_IN and (target + "-").startswith(command + "-")


def options_for(target: str, options: EngineOptions) -> EngineOptions:
    """Those that set this one target up again."""
    read = ENGINE_OF[target].options if target in ENGINE_OF else ()
    kept = {name: getattr(options, name) for name in (*read, "family_files")}
    own = (c for c in options.parser_commands if is_served_by(target, c.partition("=")[0].strip()))
    return replace(EngineOptions((target,), parser_commands=tuple(own)), **kept)


def may_gate(grammar: str, parser: str = "") -> bool:
    """An engine's parser never stands behind the grammar of another engine that has its own."""
    if grammar not in BUILT_IN:
        return True
    engine = ENGINE_OF[grammar]
    has_parsers = not all(target.is_grammar for target in engine.targets.values())
    return BUILT_IN[grammar].gates and (not has_parsers or ENGINE_OF.get(parser, engine) is engine)
