"""A server as a target: what a client gets, for the outputs that the server's grammar allows."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TypeAlias

from callfuzz import exact_json
from callfuzz.case import Case
from callfuzz.errors import UsageError
from callfuzz.exact_json import JsonObject
from callfuzz.formats import family_named
from callfuzz.formats.family import Family
from callfuzz.result import Acceptance, Failure, Outcome, Result, failure_from_json
from callfuzz.targets.python_engines.profile import Profile, Unsupported
from callfuzz.targets.servers import history, requests, responses
from callfuzz.targets.servers.model_folder import END_ID, text_of, thinks
from callfuzz.targets.target import NO_TAG, Description, ParserTarget
from callfuzz.targets.worker import Worker
from callfuzz.targets.xgrammar.client import XGrammar
from callfuzz.visible import safe

# What the model writes in place of a case that the grammar rules out; told if it demands bare JSON.
Rewriter: TypeAlias = Callable[[Case, bool], Case | None]

# Only such a case is also asked without streaming, and sent back. Most of the cost is in steps.
MOST_CHUNKS_ASKED_TWICE = 8
# How an error begins, if it is not the stream's.
DOES_NOT_COMPILE, UNSTREAMED = "the server's grammar does not compile", "without streaming"
_RULED_OUT = Failure("unsupported", "the server's grammar does not let the model write this")
_NOT_AS_JSON = Failure("unsupported", "the server asks for bare JSON, which cannot say this")


@dataclass(frozen=True)
class _Constraint:
    """What reached the model with a request."""

    # As a structural tag. Empty if the model is free.
    tag: str
    is_bare_json: bool
    covers_reasoning: bool
    lets_think: bool


class ServerTarget(ParserTarget):
    def __init__(
        self,
        about: Description,
        worker: Worker,
        xgrammar: XGrammar,
        profiles: Mapping[str, Profile],
        omit_strict: bool,
        history_tokens: Mapping[str, Sequence[str]],
    ) -> None:
        """`history_tokens` has the special tokens of each model whose prompts are real."""
        super().__init__(about, worker, about.name)
        self._xgrammar, self._profiles, self._omit_strict = xgrammar, profiles, omit_strict
        self._history_tokens = history_tokens
        self._started: set[str] = set()
        self._constraint = lru_cache(maxsize=256)(self._ask_for_constraint)

    def run(
        self,
        cases: Sequence[Case],
        timeout: float | None = None,
        rewrite: Rewriter = lambda *_: None,
    ) -> list[Outcome]:
        return [self._run(case, timeout, rewrite) for case in cases]

    def tag(self, request: Case) -> str | Failure:
        """For the target of the server's grammar, which is matched against a whole output."""
        constraint = self._constraint_for(request)
        if isinstance(constraint, Failure):
            return constraint
        waits = request.starts_in_reasoning and not constraint.covers_reasoning
        return NO_TAG if constraint.is_bare_json or waits else constraint.tag or NO_TAG

    def rejection(self, request: Case) -> str:
        """Why the server turns the request down, with `strict` just as given, if it does."""
        try:
            body = requests.body(request, self._profiles[request.family], omit_strict=False)
        except Unsupported:
            return ""
        answer = self._ask_for_constraint(request.family, body)
        return answer.error if isinstance(answer, Failure) else ""

    def _run(self, case: Case, timeout: float | None, rewrite: Rewriter) -> Outcome:
        written = self._written(case, rewrite)
        if isinstance(written, Failure):
            return written
        body, steps = self._body(case), requests.steps(written, self._profiles[case.family])
        texts = [requests.streamed(body)]
        if len(case.chunks) <= MOST_CHUNKS_ASKED_TWICE:
            texts.append(body)
        first, *second = self._ask(case.family, texts, steps, case.finish, timeout=timeout)
        result = _failure(first) or responses.read_stream(case, first["text"])
        if not isinstance(result, Result):
            return _with_panic(result, first)
        for reply in second:
            if failure := _failure(reply):
                failure = _with_panic(failure, reply)
                return replace(failure, error=f"{UNSTREAMED}: {failure.error}")
            if not responses.agree(result, other := responses.read_unstreamed(case, reply["text"])):
                result = replace(result, unstreamed=other)
        if second and result.calls and case.family in self._history_tokens:
            result = self._with_history(family_named(case.family), result)
        return result if written is case else replace(result, written=written.text)

    def _with_history(self, family: Family, result: Result) -> Result:
        if (native := history.native_text(family, result.calls)) is None:
            return result
        model, body = history.model_name(family.name), history.body(family, result.calls)
        (reply,) = self._ask(model, [body], [[END_ID]], "stop", report=("prompt",))
        if _failure(reply):
            return replace(result, protocol_errors=(*result.protocol_errors, "history-refused"))
        prompt = text_of(reply["prompt"], self._history_tokens[family.name])
        return replace(result, history="" if native in prompt else history.calls_in(prompt, family))

    def _written(self, case: Case, rewrite: Rewriter) -> Case | Failure:
        """The case as the model can write it under the server's grammar."""
        constraint = self._constraint_for(case)
        if isinstance(constraint, Failure):
            return constraint
        if not constraint.lets_think and self._thinking(case) != "off":
            return Failure("unsupported", "the server turns thinking off for this request")
        objection = _NOT_AS_JSON if constraint.is_bare_json else self._gate(case, constraint)
        if objection in (_NOT_AS_JSON, _RULED_OUT) and (
            other := rewrite(case, constraint.is_bare_json)
        ):
            return self._gate(other, constraint) or other
        return objection or case

    def _gate(self, case: Case, constraint: _Constraint) -> Failure | None:
        text, reasoning = case.text, family_named(case.family).reasoning
        if not constraint.tag:
            return None
        if reasoning and not constraint.covers_reasoning and self._thinking(case) != "off":
            _, closer, text = text.partition(reasoning.closer)
            if not closer:
                return None
        (match,) = self._xgrammar.match([(constraint.tag, text)], may_go_on=case.finish == "length")
        if isinstance(match, Acceptance):
            return None if match.accepts else _RULED_OUT
        assert isinstance(match, Failure)
        # A tag that does not compile is a finding of the grammar's target, and a tool's own schema
        # one of XGrammar. Only what the server made of sound schemas is left to this target.
        broke = constraint.is_bare_json and match.kind == "refused" and self._schemas_compile(case)
        return Failure("refused" if broke else "unsupported", f"{DOES_NOT_COMPILE}: {match.error}")

    def _schemas_compile(self, case: Case) -> bool:
        tags = (_bare_tag({"json": tool.parameters or {}}) for tool in case.tools)
        return all(isinstance(m, Acceptance) for m in self._xgrammar.match([(t, "") for t in tags]))

    def _thinking(self, case: Case) -> str:
        return requests.thinking(case, self._profiles[case.family])

    def _body(self, case: Case) -> str:
        return requests.body(case, self._profiles[case.family], omit_strict=self._omit_strict)

    def _constraint_for(self, case: Case) -> _Constraint | Failure:
        try:
            return self._constraint(case.family, self._body(case))
        except Unsupported as error:
            return Failure("unsupported", str(error))

    def _ask_for_constraint(self, family: str, body: str) -> _Constraint | Failure:
        report = ("constraint", "covers_reasoning", "prompt")
        (reply,) = self._ask(family, [body], [[END_ID]], "stop", report=report)
        if failure := _failure(reply):
            return _with_panic(failure, reply)
        bare = _bare_tag(reply["constraint"])
        tag = bare or reply["constraint"].get("structural_tag")
        text = json.dumps(tag, ensure_ascii=False) if isinstance(tag, dict) else tag or ""
        return _Constraint(text, bool(bare), reply["covers_reasoning"], thinks(reply["prompt"]))

    def _ask(
        self,
        model: str,
        bodies: Sequence[str],
        steps: list[list[int]],
        finish: str,
        *,
        report: Sequence[str] = (),
        timeout: float | None = None,
    ) -> list[JsonObject]:
        script = {"model": model, "steps": steps, "finish": finish, "report": report}
        if model not in self._started:  # A model that never comes up is no hang on a case.
            self._started.add(model)
            timeout = self.worker.command.start_timeout
        replies = self.worker.ask([json.dumps(script | {"body": b}) for b in bodies], timeout)
        for reply in replies:
            if "not_started" in reply:
                why = safe(reply["not_started"])
                raise UsageError(f"{self.about.name} cannot be started for {model}: {why}")
        return replies


def _bare_tag(constraint: JsonObject) -> str:
    """A JSON schema or a pattern for the whole output, as a structural tag."""
    if constraint.get("json") is not None:
        bare = {"type": "json_schema", "json_schema": constraint["json"]}
    elif constraint.get("regex"):
        bare = {"type": "regex", "pattern": constraint["regex"]}
    else:
        return ""
    return exact_json.dumps({"type": "structural_tag", "format": bare})


def _failure(reply: JsonObject) -> Failure | None:
    if "error" in reply:
        return failure_from_json(reply)
    if (status := reply["status"]) == 200:
        return None
    try:
        said = responses.error_message(json.loads(reply["text"]))
    except ValueError:
        said = reply["text"]
    if status < 500:
        return Failure("unsupported", f"the server rejects the request: {said}")
    return Failure("refused", f"HTTP {status}: {said}")


def _with_panic(failure: Failure, reply: JsonObject) -> Failure:
    if "panic" not in reply:
        return failure
    return failure_from_json({"kind": "crash", "error": reply["panic"]})
