"""Values that cannot be sent: the format cannot write them, or a grammar forbids them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from callfuzz import exact_json
from callfuzz.case import Case
from callfuzz.exact_json import Json
from callfuzz.result import Failure
from callfuzz.runner.tally import Tally
from callfuzz.triage.judge import Judge
from callfuzz.user_tools.causes import holds_marker
from callfuzz.user_tools.grammar_causes import why_forbidden
from callfuzz.user_tools.probes.probe import Probe
from callfuzz.user_tools.problems import Problem
from callfuzz.user_tools.wire import Admission, Wire
from callfuzz.validation import schema_errors
from callfuzz.visible import quoted

_ITEMS_NARROWED = 4


def _smaller(value: Json) -> Iterator[Json]:
    """The value less one member, at any depth."""
    if isinstance(value, dict):
        yield from ({k: v for k, v in value.items() if k != key} for key in value)
        yield from (value | {key: less} for key in value for less in _smaller(value[key]))
    elif isinstance(value, list):
        for index, item in enumerate(value[:_ITEMS_NARROWED]):
            yield from ([*value[:index], less, *value[index + 1 :]] for less in _smaller(item))


class Obstacles:
    """Each method returns what can still be sent, and adds the rest to `problems`."""

    def __init__(self, judge: Judge, wire: Wire) -> None:
        self._judge, self._wire = judge, wire
        self._words: dict[tuple[str, str], Admission] = {}
        self._narrowed: dict[tuple[object, ...], Problem] = {}

    def writable(self, probes: Sequence[Probe], problems: list[Problem]) -> list[Probe]:
        kept = []
        for probe in probes:
            if self._wire.can_write(probe.arguments):
                kept.append(probe)
            elif not self._wire.can_write(probe.base):
                problems.append(Problem.of(Probe(probe.base), "unwritable-name", "forbidden"))
            else:
                for single in map(probe.alone, probe.varied):
                    if self._wire.can_write(single.arguments):
                        kept.append(single)
                    else:
                        problems.append(self._unwritable(single))
        return kept

    def _unwritable(self, probe: Probe) -> Problem:
        problem = Problem.of(probe, "unwritable-name", "forbidden")
        if holds_marker(self._wire.family, problem.sent):
            return replace(problem, cause="closer-in-value")
        filled = exact_json.transform(probe.arguments, lambda v: "" if v is None else v)
        if self._wire.can_write(filled):  # To nearly every tool, missing and null are the same.
            return replace(problem, cause="null-omitted", everyday=False)
        return problem

    def declines(self, grammar: str) -> str:
        """Why the builder makes no grammar for the tool, so that a server goes without."""
        tag = self._judge.engines.grammar(grammar).tag(self._wire.whole({}).request)
        return tag.error if isinstance(tag, Failure) and tag.kind == "unsupported" else ""

    def admitted(
        self, grammar: str, probes: Sequence[Probe], problems: list[Problem]
    ) -> list[tuple[Probe, Case]]:
        kept = []
        for probe, word in zip(probes, self._ask(grammar, probes), strict=True):
            if word.case:
                kept.append((probe, word.case))
                if word.reordered:
                    order = Problem.of(replace(probe, varied={}), "argument-order", "forbidden")
                    problems.append(replace(order, everyday=False))
            elif word.failure:
                problem = Problem.of(Probe(probe.base), "no-grammar", "forbidden")
                said = f"{word.failure.kind}: {quoted(word.failure.error, limit=200)}"
                problems.append(replace(problem, instead=said, case=self._wire.whole(probe.base)))
            elif probe.valid:
                kept += self._taken_apart(grammar, probe, problems)
        return kept

    def _taken_apart(
        self, grammar: str, probe: Probe, problems: list[Problem]
    ) -> list[tuple[Probe, Case]]:
        least, tool = Probe(probe.base), self._wire.tool
        if not self._ask(grammar, [least])[0].case and not schema_errors(tool, probe.base):
            problems.append(self._forbidden(grammar, least))
            return []
        singles = list(map(probe.alone, probe.varied))
        kept, forbidden = [], []
        for single, word in zip(singles, self._ask(grammar, singles), strict=True):
            if word.case:
                kept.append((single, word.case))
            elif not schema_errors(tool, single.arguments):
                forbidden.append(single)
        problems += [self._forbidden(grammar, culprit) for culprit in forbidden or [probe]]
        return kept

    def _forbidden(self, grammar: str, probe: Probe) -> Problem:
        problem = Problem.of(
            probe, why_forbidden(self._judge, grammar, self._wire, probe.arguments), "forbidden"
        )
        kind = grammar, problem.argument, problem.cause, problem.rank()
        if kind not in self._narrowed:
            self._narrowed[kind] = self._narrow(grammar, problem)
        return self._narrowed[kind]

    def _narrow(self, grammar: str, problem: Problem) -> Problem:
        """A grammar does not say which member of a large value it minds, so drop the others."""
        probe, key = problem.probe, problem.argument
        for value in _smaller(problem.sent) if key is not None else ():
            less = replace(probe, arguments=probe.arguments | {key or "": value})
            if schema_errors(self._wire.tool, less.arguments) or self._ask(grammar, [less])[0].case:
                continue
            if why_forbidden(self._judge, grammar, self._wire, less.arguments) == problem.cause:
                return self._narrow(grammar, replace(problem, probe=less, sent=value))
        return problem

    def tally(self) -> Tally:
        """How many calls met a grammar, and how many of them none admitted."""
        admitted = {call for (_, call), word in self._words.items() if word.case}
        gated = {call for _, call in self._words}
        return Tally(gated=len(gated), rejected=len(gated - admitted))

    def _ask(self, grammar: str, probes: Sequence[Probe]) -> list[Admission]:
        keys = [(grammar, repr(probe.arguments)) for probe in probes]
        fresh = {k: p.arguments for k, p in zip(keys, probes, strict=True) if k not in self._words}
        words = self._wire.admit(self._judge, grammar, list(fresh.values()))
        self._words.update(zip(fresh, words, strict=True))
        return [self._words[key] for key in keys]
