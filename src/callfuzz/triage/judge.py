"""Runs cases on targets and judges them, remembering recent outcomes."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import replace

from callfuzz.case import Case
from callfuzz.formats import family_named
from callfuzz.oracles import Verdict, read
from callfuzz.oracles.constrained import rewritten
from callfuzz.oracles.equivalents import equivalents
from callfuzz.oracles.grammar_properties import judge_grammar
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.oracles.parser_properties import judge_stream
from callfuzz.oracles.protocol import judge_server
from callfuzz.policy import Policy
from callfuzz.properties import property_named
from callfuzz.result import Acceptance, Failure, Outcome
from callfuzz.targets.engines import Engines
from callfuzz.targets.registry import policy_of
from callfuzz.targets.servers.target import ServerTarget
from callfuzz.targets.target import Target
from callfuzz.triage.rewriting import cut_alike, with_text

_REMEMBERED = 4096


def mismatches_of(
    case: Case,
    outcome: Outcome,
    policy: Policy | None,
    whole: Callable[[], Outcome],
    verdict: Verdict | None = None,
) -> list[Mismatch]:
    """Every result is judged here. A grammar has no policy, and `whole` parses one chunk."""
    if policy is None:
        return judge_grammar(case, verdict or read(case), outcome)
    verdict = verdict or read(case)
    found = judge_stream(case, verdict, outcome, policy, whole)
    return found or judge_server(case, verdict, outcome)


def mismatches_as_saved(
    case: Case, target: str, outcome: Outcome, expected: Outcome
) -> list[Mismatch]:
    """With no engine running."""
    policy = None if isinstance(expected, Acceptance) else policy_of(target, case.family)
    return mismatches_of(case, outcome, policy, lambda: expected)


def _run(target: Target, cases: Sequence[Case]) -> list[Outcome]:
    if isinstance(target, ServerTarget):
        return target.run(cases, rewrite=rewritten)
    return target.run(cases)


class Judge:
    def __init__(self, engines: Engines) -> None:
        self.engines = engines
        self._outcomes: OrderedDict[tuple[Case, str], Outcome] = OrderedDict()
        self.timeouts = 0

    def outcomes(self, cases: Sequence[Case], target: str) -> list[Outcome]:
        engine = self.engines.targets[target]
        if engine.about.mode != "stream":
            cases = [case.whole for case in cases]
        found = {case: self._outcomes.pop((case, target), None) for case in dict.fromkeys(cases)}
        missing = [case for case, outcome in found.items() if outcome is None]
        fresh = dict(zip(missing, _run(engine, missing), strict=True)) if missing else {}
        self.timeouts += sum(isinstance(o, Failure) and o.kind == "timeout" for o in fresh.values())
        known = {case: outcome or fresh[case] for case, outcome in found.items()}
        self._outcomes.update({(case, target): outcome for case, outcome in known.items()})
        while len(self._outcomes) > _REMEMBERED:
            self._outcomes.popitem(last=False)
        return [known[case] for case in cases]

    def outcome(self, case: Case, target: str) -> Outcome:
        return self._outcomes.get((case, target)) or self.outcomes([case], target)[0]

    def mismatches(self, case: Case, target: str, outcome: Outcome | None = None) -> list[Mismatch]:
        """The most harmful first."""
        found = mismatches_of(
            case,
            outcome or self.outcome(case, target),
            None if self.is_grammar(target) else self.policy(target, case.family),
            lambda: self.outcome(case.whole, target),
            self.verdict(case),
        )
        if found and found[0].property == "complete":
            others = (self.outcome(other, target) for other in equivalents(case))
            return [] if Acceptance(True) in others else found
        return found

    def shows(self, case: Case | None, target: str, mismatch: Mismatch) -> bool:
        """Whether the case has a mismatch of that kind."""
        found = self.mismatches(case, target) if case else []
        return any(other.kind() == mismatch.kind() for other in found)

    def verdict(self, case: Case) -> Verdict:
        return read(case)

    def in_plain_turn(
        self, case: Case, target: str, strayed: Mismatch
    ) -> list[tuple[Case, Mismatch]]:
        """What the same turn suffers without its drift or quotes, and may account for this."""
        if not (meant := read(case).meant) or strayed.property != meant.property:
            return []
        same_request = replace(case, tools=meant.plain.tools)
        plain = with_text(same_request, meant.plain.text)
        if len(plain.chunks) < 2 <= len(case.chunks):  # In one chunk it would not be streamed.
            plain = cut_alike(same_request, family_named(case.family), plain.text)
        return [
            (plain, found)
            for found in self.mismatches(plain, target)
            if found.symptom == strayed.symptom or property_named(found.property).about_calls
        ]

    def policy(self, target: str, family: str) -> Policy:
        return policy_of(target, family, self.engines.targets[target].about.policy)

    def is_grammar(self, target: str) -> bool:
        return self.engines.targets[target].about.is_grammar

    def gate(self, case: Case) -> dict[str, bool]:
        """The word of each grammar that could be built for the request."""
        outcomes = {name: self.outcome(case, name) for name in self.engines.gate(case.family)}
        return {name: o.accepts for name, o in outcomes.items() if isinstance(o, Acceptance)}

    def admitted(self, cases: Sequence[Case], parser: str = "") -> dict[Case, bool]:
        """Whether any grammar admits each case of one family. One that meets none is left out.

        One grammar's yes settles it, which spares the others their compiling.
        """
        words: dict[Case, bool] = {}
        for grammar in self.engines.gate(cases[0].family, parser) if cases else ():
            if not (cases := [case for case in cases if not words.get(case)]):
                break
            outcomes = zip(cases, self.outcomes(cases, grammar), strict=True)
            words |= {case: o.accepts for case, o in outcomes if isinstance(o, Acceptance)}
        return words

    def can_happen(self, case: Case, parser: str = "") -> bool:
        """Whether a model could really write this whole text, so that a parser must read it."""
        if read(case).is_native:
            return True
        word = self.admitted([case], parser).get(case)
        return not self.admitted([case]) if word is None else word
