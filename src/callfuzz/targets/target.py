"""Targets: parsers and grammars, whichever worker serves them."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from typing import Protocol, TypeAlias

from callfuzz import exact_json, records
from callfuzz.case import Case, Tool
from callfuzz.errors import UsageError, choose, expect, located, optional, required, unknown
from callfuzz.exact_json import JsonObject
from callfuzz.finding import slug
from callfuzz.policy import EXACT, LENIENT, Policy
from callfuzz.result import Delivery, Failure, Outcome, failure_from_json
from callfuzz.targets.events import fold
from callfuzz.targets.matching import Matching
from callfuzz.targets.worker import Worker
from callfuzz.walk import Walk

MODES = ("batch", "stream", "grammar")
_POLICIES = {"exact": EXACT, "lenient": LENIENT}
_quoted = cache(json.dumps)
NO_TAG = Failure("unsupported", "builds no grammar for this request")

# A request's structural tag as JSON text, or why there is none.
TagBuilder: TypeAlias = Callable[[Case], str | Failure]


@dataclass(frozen=True)
class Description:
    name: str
    mode: str
    engine: str
    version: str
    families: frozenset[str]
    # By family: what a reader of a finding must know about how the target was driven.
    notes: Mapping[str, str] = field(default_factory=dict)
    # On prose, if the worker states one.
    policy: Policy | None = None
    is_server: bool = False

    @property
    def is_grammar(self) -> bool:
        return self.mode == "grammar"

    @property
    def is_timed(self) -> bool:
        """Whether its growth is measured. A server's cost for each step would drown a parser's."""
        return self.mode == "stream" and not self.is_server

    @property
    def release(self) -> str:
        return f"{self.engine} {self.version}".strip()


class ParserTarget:
    def __init__(self, about: Description, worker: Worker, announced_as: str) -> None:
        self.about = about
        self.worker = worker
        self._announced_as = announced_as

    def run(self, cases: Sequence[Case], timeout: float | None = None) -> list[Outcome]:
        replies = self.worker.ask([request_line(self._announced_as, c) for c in cases], timeout)
        with located(f"the reply from {self.about.name}"):
            return [parser_outcome(reply) for reply in replies]


class GrammarTarget:
    """Any builder's tags, compiled and matched by XGrammar unless the engine has a matcher."""

    def __init__(self, about: Description, build: TagBuilder, matching: Matching) -> None:
        self.about = about
        self.tag = lru_cache(maxsize=64)(build)
        self._matching = matching

    def run(self, cases: Sequence[Case]) -> list[Outcome]:
        tags = [self.tag(case.request) for case in cases]
        pairs = [(t, c.text) for t, c in zip(tags, cases, strict=True) if isinstance(t, str)]
        matched = iter(self._matching.match(pairs))
        return [next(matched) if isinstance(tag, str) else tag for tag in tags]

    def follow(self, request: Case, walk: Walk) -> str | None:
        tag = self.tag(request)
        return self._matching.follow(tag, walk) if isinstance(tag, str) else None


class Target(Protocol):
    about: Description

    def run(self, cases: Sequence[Case]) -> list[Outcome]: ...


def targets_of(worker: Worker, matching: Matching) -> Iterator[Target]:
    """The targets that the worker announces in its greeting."""
    greeting = worker.greeting()
    with located(f"the greeting from {worker.command.name}"):
        announced = required(greeting, "targets", dict)
        descriptions = {name: _description(name, entry) for name, entry in announced.items()}
        if not descriptions:
            raise UsageError('"targets" is empty')
    command = worker.command
    for name, about in descriptions.items():
        if command.names_targets:
            suffix = f"-{slug(name)}" if len(descriptions) > 1 else ""
            about = replace(about, name=command.name + suffix)
        if about.is_grammar:
            yield GrammarTarget(about, _tag_builder(worker, name), matching)
        else:
            yield ParserTarget(about, worker, name)


def request_line(target: str, case: Case) -> str:
    return f'{{"target":{_quoted(target)},"case":{_case_text(case)}}}'


@lru_cache(maxsize=16)
def _case_text(case: Case) -> str:
    """Kept, because a batch of cases goes to several targets in turn."""
    rest = case.to_json()
    del rest["tools"]
    return f'{{"tools":[{",".join(map(_tool_text, case.tools))}],{json.dumps(rest)[1:]}'


@lru_cache(maxsize=256)
def _tool_text(tool: Tool) -> str:
    """Kept, because one schema goes with many cases and exact numbers are slow to write."""
    return exact_json.dumps(tool.to_json() | {"strict": tool.strict}, compact=True)


def parser_outcome(reply: JsonObject) -> Outcome:
    if "error" in reply:
        return failure_from_json(reply)
    if (delivery := reply.get("delivery")) is not None:
        delivery = records.convert(Delivery, delivery, "delivery")
    return fold(required(reply, "events", list), delivery)


def _description(name: str, entry: object) -> Description:
    with located(f"target {name!r}"):
        given = {k: v for k, v in expect(entry, dict, "it").items() if v is not None}
        entry = {"engine": name, "version": ""} | given
        if isinstance(policy := entry.get("policy"), str):
            entry["policy"] = _POLICIES[choose("policy", policy, _POLICIES)]
        elif isinstance(policy, dict):
            for key in policy.keys() - vars(EXACT).keys():
                raise unknown("key of a policy", key, vars(EXACT))
        about = records.read(Description, entry, name=name, is_server=False)
        if not about.families:
            raise UsageError("names no family")
        return replace(about, mode=choose("mode", about.mode, MODES))


def _tag_builder(worker: Worker, target: str) -> TagBuilder:
    def build(request: Case) -> str | Failure:
        (reply,) = worker.ask([request_line(target, request)])
        with located(f"the reply from {target}"):
            if "error" in reply:
                # A server falls back to another constraint when a builder declines a request.
                failure = failure_from_json(reply)
                return replace(failure, kind=failure.kind.replace("refused", "unsupported"))
            return optional(reply, "tag", str, "") or NO_TAG

    return build
