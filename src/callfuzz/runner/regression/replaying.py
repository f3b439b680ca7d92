"""Replays saved cases, and tells "still wrong as pinned" from "fixed" and "wrong in a new way"."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from callfuzz import exact_json
from callfuzz.corpus.entry import Entry, SavedCase
from callfuzz.corpus.pattern import Place
from callfuzz.errors import UsageError
from callfuzz.exact_json import JsonObject
from callfuzz.oracles import Verdict, read
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.result import Acceptance, Failure, Outcome, Result, same_outcome
from callfuzz.triage.judge import Judge, mismatches_of
from callfuzz.triage.pins import Standing, standing
from callfuzz.turn import Invocation, Turn


@dataclass(frozen=True)
class Replayed:
    entry: Entry
    index: int
    target: str
    standing: Standing
    outcome: Outcome
    # What is wrong with the outcome, if anything.
    problem: str = ""
    # The case of a generated pin, which is not among the entry's own.
    generated: SavedCase | None = None

    @property
    def saved(self) -> SavedCase:
        return self.generated or self.entry.cases[self.index]

    @property
    def place(self) -> Place:
        return self.saved.case.family, self.target

    def fails(self, *, strict: bool = False) -> bool:
        return self.standing in ("changed", "regressed") or (strict and self.standing == "fixed")

    def to_json(self) -> JsonObject:
        return {
            "id": self.entry.id,
            "case": self.generated.case.to_json() if self.generated else self.index,
            "family": self.saved.case.family,
            "target": self.target,
            "status": self.standing,
            "problem": self.problem,
            "observed": self.outcome.to_json(),
        }


def replay(entries: Sequence[Entry], judge: Judge) -> Iterator[Replayed]:
    for entry, index, target in to_replay(entries, judge):
        yield replay_case(entry, index, target, judge)


def to_replay(entries: Sequence[Entry], judge: Judge) -> Iterator[tuple[Entry, int, str]]:
    """A fault is replayed on the targets that it pins, and a suite on all.

    A target that no entry pins, such as a parser of one's own, is held to every case.
    """
    pinned = {target for entry in entries for saved in entry.cases for target in saved.pins}
    newcomers = set(judge.engines.selected) - pinned if judge.engines.setup.named else set()
    for entry in entries:
        for index, saved in enumerate(entry.cases):
            for target in judge.engines.serving(saved.case.family):
                wanted = target in saved.pins or entry.suite or target in newcomers or not pinned
                expected = saved.accepts if judge.is_grammar(target) else saved.result
                if wanted and expected is not None:
                    yield entry, index, target


def can_come_from(outcome: Outcome, grammar: bool) -> bool:
    """From a grammar, or else from a parser."""
    return isinstance(outcome, Failure) or isinstance(outcome, Acceptance) == grammar


def replay_case(entry: Entry, index: int, target: str, judge: Judge) -> Replayed:
    saved = entry.cases[index]
    if saved.slow:
        return Replayed(entry, index, target, "skipped", Failure("unsupported", "takes a clock"))
    outcome = judge.outcome(saved.case, target)
    wrong_in = partial(_mismatches, saved, target, judge)
    state = standing(outcome, saved.pins.get(target), wrong_in)
    problem = wrong_in(outcome)[0].detail if state in ("open", "changed", "regressed") else ""
    return Replayed(entry, index, target, state, outcome, problem)


def _mismatches(saved: SavedCase, target: str, judge: Judge, outcome: Outcome) -> list[Mismatch]:
    """Holds the outcome to what the file expects, even where the oracle would read otherwise."""
    grammar = judge.is_grammar(target)
    if not can_come_from(outcome, grammar):
        return []  # A pin of the wrong sort predicts nothing.
    if grammar:
        if outcome == Acceptance(bool(saved.accepts)):
            return []
        wanted = "accept" if saved.accepts else "reject"
        detail = f"must {wanted} the text, and returns {exact_json.dumps(outcome.to_json())}"
        return [Mismatch("complete" if saved.accepts else "sound", "acceptance", detail)]
    verdict = read(saved.case)
    assert saved.result
    if verdict.status != "valid" or same_outcome(verdict.result, saved.result):
        return judge.mismatches(saved.case, target, outcome)
    policy = judge.policy(target, saved.case.family)
    return mismatches_of(saved.case, outcome, policy, lambda: outcome, _as_verdict(saved.result))


def _as_verdict(expected: Result) -> Verdict:
    try:
        calls = tuple(
            Invocation(c.name, dict(exact_json.loads(c.arguments))) for c in expected.calls
        )
    except (TypeError, ValueError):
        raise UsageError('an "expected" call has arguments that are no JSON object') from None
    turn = Turn(calls, expected.content, expected.reasoning)
    return Verdict("valid", "", turn, (expected.content,))
