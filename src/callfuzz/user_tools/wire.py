"""Writes one tool's calls as a model would, with or without a grammar over it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from callfuzz.case import Case, Tool
from callfuzz.exact_json import JsonObject
from callfuzz.formats.family import NATIVE, SPELLINGS, Family, Spelling, split
from callfuzz.oracles.constrained import rewritten
from callfuzz.result import Acceptance, Failure, Outcome
from callfuzz.triage.judge import Judge
from callfuzz.turn import Invocation, Turn
from callfuzz.user_tools.probes.probe import in_order

_PIECES_PER_CHUNK = 4


@dataclass(frozen=True)
class Admission:
    """A grammar's word on a call."""

    # The call as the grammar lets a model write it. None if it forbids the call.
    case: Case | None
    reordered: bool = False
    failure: Failure | None = None


class Wire:
    def __init__(self, family: Family, tool: Tool) -> None:
        self.family, self.tool = family, tool
        self._thinks = bool(family.reasoning and family.reasoning.always)
        self._request = Case(family.name, (tool,), starts_in_reasoning=self._thinks)

    def can_write(self, arguments: JsonObject) -> bool:
        return self.family.can_write(Invocation(self.tool.name, arguments))

    def whole(self, arguments: JsonObject, spelling: Spelling = NATIVE) -> Case:
        call = Invocation(self.tool.name, arguments)
        turn = Turn((call,), reasoning="Calling it." if self._thinks else None)
        text = self.family.write(turn, spelling, in_reasoning=self._thinks)
        return self._request.with_chunks((text,))

    def streamed(self, case: Case) -> Case:
        """In chunks of a few tokens each."""
        ends = list(accumulate(map(len, self.family.pieces(case.text))))[::_PIECES_PER_CHUNK]
        cuts = set(ends).intersection(self.family.legal_cuts(case.text))
        return case.with_chunks(split(case.text, list(cuts)))

    def admit(self, judge: Judge, grammar: str, calls: Sequence[JsonObject]) -> list[Admission]:
        """A grammar steers a model to its own spelling and order, so any of those will do."""
        ways = {index: self._ways(arguments) for index, arguments in enumerate(calls)}
        words = [Admission(None)] * len(calls)
        while ways:
            tried = {index: way for index, left in ways.items() if (way := next(left, None))}
            outcomes = judge.outcomes([case for case, _ in tried.values()], grammar)
            for (index, way), outcome in zip(tried.items(), outcomes, strict=True):
                words[index] = _word(outcome, *way)
            ways = {i: ways[i] for i in tried if not (words[i].case or words[i].failure)}
        return words

    def _ways(self, arguments: JsonObject) -> Iterator[tuple[Case, bool]]:
        schema, seen = self.tool.parameters or {}, set()
        declared = in_order(arguments, schema.get("properties", {}))
        required_first = in_order(declared, dict.fromkeys(schema.get("required", ())))
        for ordered in {tuple(o): o for o in (arguments, declared, required_first)}.values():
            for spelling in SPELLINGS[:3]:
                for text in self._framings(self.whole(ordered, spelling)):
                    if text not in seen:
                        seen.add(text)
                        case = self._request.with_chunks((text,))
                        yield case, list(ordered) != list(arguments)

    def _framings(self, written: Case) -> Iterator[str]:
        yield written.text
        # A grammar may end the message itself, right after the calls.
        yield written.text.removesuffix(self.family.message_closer)
        # It may also demand the whitespace that follows reasoning where there was none.
        if self.family.reasoning and not self._thinks:
            yield self.family.reasoning.gap + written.text
        if self.family.separator or self.family.trail or self._thinks:
            yield (rewritten(written, bare_json=False) or written).text


def _word(outcome: Outcome, case: Case, reordered: bool) -> Admission:
    if isinstance(outcome, Acceptance) and outcome.accepts:
        return Admission(case, reordered)
    return Admission(None, failure=outcome if isinstance(outcome, Failure) else None)
