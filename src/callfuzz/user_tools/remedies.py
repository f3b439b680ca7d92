"""Other ways to serve or declare a tool. One is only named once the example has passed that way."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cache

from callfuzz import exact_json, schemas
from callfuzz.formats import FAMILIES
from callfuzz.runner.pipeline import Pipeline
from callfuzz.runner.plan import Unit
from callfuzz.targets.engines import Engines, prepare
from callfuzz.targets.options import EngineOptions
from callfuzz.targets.registry import ENGINE_OF, ENGINES
from callfuzz.targets.servers.engine import ServerEngine
from callfuzz.triage.judge import Judge
from callfuzz.user_tools.baseline import key_of
from callfuzz.user_tools.modes import in_mode
from callfuzz.user_tools.probes.probe import Probe
from callfuzz.user_tools.problems import Problem
from callfuzz.user_tools.reading.own_tool import OwnTool
from callfuzz.user_tools.trial import Trial
from callfuzz.user_tools.verdicts import Row, sightings

NONE_FOUND = "none of those that were tried helps"
_STRICTNESS = {None: 'leave "strict" out', True: 'say "strict": true', False: 'say "strict": false'}


@dataclass(frozen=True)
class Remedies:
    # By `_subject`, what to do, each in a few words.
    found: dict[str, list[str]] = field(default_factory=dict)

    def of(self, row: Row, problem: Problem) -> list[str]:
        return self.found.get(_subject(row, problem), [])

    def merged(self, other: "Remedies") -> "Remedies":
        return Remedies(other.found | self.found)


def in_words(remedies: Sequence[str], cure: str = "") -> str:
    targets = [remedy.removeprefix("use ") for remedy in remedies if remedy.startswith("use ")]
    ways = [f"--fix-to, in which {cure}"] if cure else []
    ways += [f"use {' or '.join(targets)}"] if targets else []
    ways += [remedy for remedy in remedies if not remedy.startswith("use ")]
    return "; or ".join(ways) or NONE_FOUND


def _subject(row: Row, problem: Problem) -> str:
    """What a hostile value does to every tool is tried on one of them."""
    if problem.scope == "deployment" and not problem.everyday:
        return f"{row.family}/{row.target}/{problem.cause}"
    subject = exact_json.dumps([*key_of(row, problem), problem.sent], ascii_only=True)
    return hashlib.sha256(subject.encode()).hexdigest()[:16]


def find_remedies(
    pipeline: Pipeline,
    _unit: Unit | None = None,
    *,
    rows: Iterable[Row],
    tools: Mapping[str, OwnTool],
    options: EngineOptions,
) -> Remedies:
    found: dict[str, list[str]] = {}
    with ExitStack() as stack:

        @cache
        def judge_of(target: str) -> Judge:
            """A server with other settings is only started if there is a problem to try on it."""
            if target in pipeline.engines.targets:
                return pipeline.judge
            other = replace(options, targets=(target,), parser_version=None, parser_commands=())
            return Judge(stack.enter_context(Engines(prepare(other))))

        for row, problem in sightings(rows):
            if (subject := _subject(row, problem)) in found:
                continue
            own, family, found[subject] = tools[row.tool], FAMILIES[row.family], []
            for words, target in _other_targets(pipeline.engines, row) if problem.counts else ():
                if Trial(judge_of(target), family, own).passes(target, problem):
                    found[subject].append(words)
            # Another declaration is tried under its grammar, even if the run has none.
            for words, other in _other_declarations(in_mode(own, "auto"), row, problem):
                if Trial(pipeline.judge, family, other).passes(row.target, problem):
                    found[subject].append(words)
            for other, as_lines in _as_lines(own, problem) if not found[subject] else ():
                if Trial(pipeline.judge, family, other).passes(row.target, as_lines):
                    found[subject].append("have the tool take the text as a list of lines")
    return Remedies(found)


def _other_targets(engines: Engines, row: Row) -> Iterator[tuple[str, str]]:
    """Each with what to say. A grammar's fault is not mended by another parser."""
    if engines.targets[row.target].about.is_grammar:
        return
    servers = {e.name: e for e in ENGINES if isinstance(e, ServerEngine)}
    here = servers.get(row.target)
    variants = {
        name: server
        for name, server in servers.items()
        if here and server.environment == here.environment and row.family in server.parsers
    }
    for target in dict.fromkeys([*variants, *engines.parsers(row.family)]):
        if target == row.target:
            continue
        if here and target in variants:
            wanted = variants[target].variables
            setting = [f"set {name}={value}" for name, value in wanted.items()]
            setting += [f"unset {name}" for name in here.variables if name not in wanted]
            yield f"{' and '.join(setting)} on the frontend", target
        else:
            yield f"use {target}", target


def _other_declarations(own: OwnTool, row: Row, problem: Problem) -> Iterator[tuple[str, OwnTool]]:
    if not problem.everyday:
        return
    is_server = isinstance(ENGINE_OF.get(row.target), ServerEngine)
    if problem.about.blame == "grammar" or is_server:
        for strict, words in _STRICTNESS.items():
            if strict != own.tool.strict and (is_server or strict is False):
                yield words, own.with_changed(strict=strict)
    elif not own.tool.strict:
        words = f"serve {row.target} with its grammar on, as --schema-mode strict does"
        yield words, in_mode(own, "strict")
    plain = re.sub(r"[^A-Za-z0-9_]", "_", own.tool.name)[:64]
    if problem.argument is None and plain != own.tool.name:
        yield f"name the tool {plain}", own.with_changed(name=plain)


def _as_lines(own: OwnTool, problem: Problem) -> Iterator[tuple[OwnTool, Problem]]:
    """The last resort, because the tool itself must change."""
    key, text, declared = problem.argument, problem.sent, own.schema.get("properties", {})
    if key and key in declared and problem.everyday and isinstance(text, str) and "\n" in text:
        lines = {key: text.split("\n")}
        schema = own.schema | {"properties": declared | {key: schemas.infer(lines[key])}}
        base = {name: lines.get(name, value) for name, value in problem.probe.base.items()}
        probe = Probe(problem.alone.arguments | lines, {key: True}, base)
        yield own.with_changed(parameters=schema), replace(problem, probe=probe)
