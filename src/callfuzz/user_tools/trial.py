"""Sends one tool's probes through a target, and compares what arrives with what was sent."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from callfuzz import exact_json
from callfuzz.case import Case
from callfuzz.exact_json import JsonObject
from callfuzz.formats.family import Family
from callfuzz.oracles import read
from callfuzz.oracles.arguments import parse_arguments
from callfuzz.result import Failure, Outcome, Result, is_unsupported
from callfuzz.targets.registry import ENGINE_OF, is_constrained
from callfuzz.targets.servers.target import ServerTarget
from callfuzz.triage.judge import Judge
from callfuzz.user_tools import causes
from callfuzz.user_tools.obstacles import Obstacles
from callfuzz.user_tools.probes.probe import Probe
from callfuzz.user_tools.problems import Effect, Problem
from callfuzz.user_tools.reading.own_tool import OwnTool
from callfuzz.user_tools.wire import Wire
from callfuzz.validation import schema_errors
from callfuzz.visible import quoted


@dataclass
class Tried:
    """What came of some probes on one target."""

    # Those that it judged, by text.
    cases: dict[str, Case] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    # Why it judged none, if it said.
    unsupported: str = ""


class Trial:
    def __init__(self, judge: Judge, family: Family, own: OwnTool) -> None:
        self.judge, self.family, self.own = judge, family, own
        self._wire = Wire(family, own.tool)
        self.obstacles = Obstacles(judge, self._wire)
        self._streamed: dict[str, Case] = {}
        self._native: dict[str, Case] = {}
        self._invalid: dict[str, set[str | None]] = {}

    def run(self, target: str, probes: Sequence[Probe]) -> Tried:
        tried = Tried()
        if refusal := self._refusal(target):
            return Tried(problems=[refusal])
        probes = self.obstacles.writable(probes, tried.problems)
        if self.judge.is_grammar(target):
            valid = [probe for probe in probes if probe.valid]
            tried.unsupported = self.obstacles.declines(target) or (
                "" if valid else "no valid call could be written"
            )
            if not tried.unsupported:
                self.obstacles.admitted(target, valid, tried.problems)
                written = (self._written(probe.arguments) for probe in valid)
                tried.cases = {case.text: case for case in written}
        else:
            self._parse(target, probes, tried)
        return tried

    def passes(self, target: str, problem: Problem) -> bool:
        """Whether the value of a problem that was met elsewhere gets through here."""
        tried = self.run(target, [problem.alone])
        left = (
            p for p in tried.problems if p.cause == problem.cause or p.cause != "argument-order"
        )
        return bool(tried.cases) and next(left, None) is None

    def _refusal(self, target: str) -> Problem | None:
        server = self.judge.engines.targets[target]
        request = Wire(self.family, self.own.as_declared).whole({})
        if not (isinstance(server, ServerTarget) and (why := server.rejection(request))):
            return None
        return replace(Problem.of(Probe({}), "request-refused", "forbidden"), instead=why)

    def gate_of(self, target: str) -> str | None:
        """The grammar under which a model writes this tool's calls for the parser."""
        engines = self.judge.engines
        engine = engines.targets[target].about.engine
        if is_constrained(target):
            (grammar,) = (t for t, about in ENGINE_OF[target].targets.items() if about.is_grammar)
            return None if self.obstacles.declines(grammar) else grammar
        if self.own.tool.strict and self.own.mode != "off":
            for grammar in engines.gate(self.family.name):
                is_its_own = engines.targets[grammar].about.engine == engine
                if is_its_own and not self.obstacles.declines(grammar):
                    return grammar
        return None

    def send(self, target: str, probes: Sequence[Probe], tried: Tried) -> list["Sent"]:
        """Those of the probes that a model can write for the parser, each with its outcome."""
        if gate := self.gate_of(target):
            written = self.obstacles.admitted(gate, probes, tried.problems)
        else:
            written = [(probe, self._written(probe.arguments)) for probe in probes]
        for _, case in written:
            if case.text not in self._streamed:
                self._streamed[case.text] = self._wire.streamed(case)
        cases = [self._streamed[case.text] for _, case in written]
        outcomes = self.judge.outcomes(cases, target)
        sent = []
        for (probe, _), case, outcome in zip(written, cases, outcomes, strict=True):
            if is_unsupported(outcome):
                tried.unsupported = str(outcome.to_json()["error"])
            else:
                tried.cases[case.text] = case
                sent.append(Sent(probe, case, outcome))
        return sent

    def _written(self, arguments: JsonObject) -> Case:
        if (key := repr(arguments)) not in self._native:
            self._native[key] = self._wire.whole(arguments)
        return self._native[key]

    def _parse(self, target: str, probes: Sequence[Probe], tried: Tried) -> None:
        derailed: list[tuple[Sent, list[Problem]]] = []
        for sent in self.send(target, probes, tried):
            found = list(self._problems(sent))
            if all(problem.cause in causes.LOCAL for problem in found):
                tried.problems += map(self._blamed, found)
            else:
                derailed.append((sent, found))
        for sent, found in derailed:
            tried.problems += self._taken_apart(target, sent, found, tried)

    def _taken_apart(
        self, target: str, sent: "Sent", found: list[Problem], tried: Tried
    ) -> list[Problem]:
        """Which argument derails the call. None does if even the least call is derailed."""
        probe = sent.probe
        least = Probe(probe.base, base=probe.base, valid=probe.valid)
        for plain in self.send(target, [least], tried):
            if lost := [p for p in self._problems(plain) if p.cause not in causes.LOCAL]:
                return lost
        if len(probe.varied) > 1:
            singles = self.send(target, list(map(probe.alone, probe.varied)), tried)
            apart = [problem for single in singles for problem in self._problems(single)]
            if any(problem.cause not in causes.LOCAL for problem in apart):
                found = apart
        return list(map(self._blamed, found))

    def _problems(self, sent: "Sent") -> Iterator[Problem]:
        probe, arrived = sent.probe, sent.arguments(self.own.tool.name)
        if arrived is None or arrived.keys() != probe.arguments.keys():
            yield self._derailment(sent, arrived)
            return
        for key, value in probe.arguments.items():
            for cause in causes.causes_of(self.family, value, arrived[key]):
                # An argument that is not under test has its own turn, unless this call hurt it.
                if key in probe.varied or cause not in causes.LOCAL:
                    everyday = probe.varied.get(key, all(probe.varied.values()))
                    effect = self._effect(arrived, key)
                    yield Problem(
                        probe, key, cause, effect, everyday, value, arrived[key], case=sent.case
                    )

    def _derailment(self, sent: "Sent", arrived: JsonObject | None) -> Problem:
        probe, outcome = sent.probe, sent.outcome
        problem = Problem.of(probe, "call-lost" if arrived is None else "argument-lost", "no-call")
        if isinstance(outcome, Failure) and outcome.kind != "refused":
            problem = replace(problem, cause="crash")
        elif causes.holds_marker(self.family, probe.arguments):
            problem = replace(problem, cause="marker-in-value")
        if isinstance(outcome, Result) and outcome.calls:
            first = outcome.calls[0]
            if first.name == self.own.tool.name and (got := parse_arguments(first.arguments)):
                problem = replace(problem, effect=self._effect(got, None))
                problem = replace(problem, arrived=got.get(problem.argument or ""))
        return replace(problem, instead=sent.in_words(), case=sent.case)

    def _effect(self, arrived: JsonObject, key: str | None) -> Effect:
        if (text := repr(arrived)) not in self._invalid:
            errors = schema_errors(self.own.meant, arrived)
            self._invalid[text] = {str(error.path[0]) if error.path else None for error in errors}
        invalid = self._invalid[text]
        return "invalid" if key in invalid or (key is None and invalid) else "silent"

    def _blamed(self, problem: Problem) -> Problem:
        """No parser is to blame for taking the other of two valid readings."""
        if not problem.case or problem.cause not in _EITHER_READING or not self.family.untyped:
            return problem
        verdict = read(problem.case)
        if (problem.sent, problem.arrived) == (None, "null") and not problem.probe.valid:
            return replace(problem, cause="null-not-in-type")
        if problem.argument in verdict.ambiguous_keys(0) and problem.effect == "silent":
            return replace(problem, cause="ambiguous-type")
        return problem


_EITHER_READING = ("string-as-null", "string-coerced", "stringified", "value-changed")


@dataclass(frozen=True)
class Sent:
    probe: Probe
    case: Case
    outcome: Outcome

    def arguments(self, tool: str) -> JsonObject | None:
        """None unless exactly one call of the tool arrived."""
        calls = self.outcome.calls if isinstance(self.outcome, Result) else ()
        is_the_call = [call.name for call in calls] == [tool]
        return parse_arguments(calls[0].arguments) if is_the_call else None

    def in_words(self) -> str:
        if not isinstance(self.outcome, Result):
            failure = self.outcome.to_json()
            return f"{failure['kind']}: {quoted(failure['error'], limit=200)}"
        calls = []
        for call in self.outcome.calls:
            value = parse_arguments(call.arguments)
            calls.append(
                f"{call.name}({call.arguments if value is None else exact_json.dumps(value)})"
            )
        count = f"{len(calls)} calls: " if len(calls) > 1 else ""
        return count + ", ".join(calls) if calls else "no call"
