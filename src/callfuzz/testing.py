"""The assertion that holds a parser function to the properties, for use in one's own tests."""

import io
import traceback
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from os import PathLike
from pathlib import Path

from rich.console import Console

from callfuzz import exact_json
from callfuzz.case import Case
from callfuzz.corpus.entry import Entry
from callfuzz.formats import FAMILIES
from callfuzz.oracles import read
from callfuzz.policy import EXACT, LENIENT
from callfuzz.reports.terminal import row, show_case, show_results
from callfuzz.result import Failure, Outcome, Result, same_outcome
from callfuzz.runner.regression.loading import read_entries
from callfuzz.targets.engines import Engines, Setup
from callfuzz.targets.target import Description
from callfuzz.triage.explaining import Explainer
from callfuzz.triage.judge import Judge
from callfuzz.triage.known import KnownFaults
from callfuzz.triage.matching.witnesses import failing_witness
from callfuzz.visible import safe

_TARGET = "the parser"


def assert_parses(
    parser: Callable[[Case], Result],
    case: Case,
    *,
    exact_prose: bool = False,
    corpus: str | PathLike[str] | None = None,
) -> None:
    """Raises AssertionError unless `parser(case)` keeps every property of a parser.

    Whitespace may be lost at the edges of prose, and prose after the calls, unless `exact_prose`.
    A failure passes if an open fault in the folder `corpus` explains it.
    """
    __tracebackhide__ = True
    target = _FunctionTarget(parser, exact_prose)
    judge = Judge(Engines(Setup((), (_TARGET,)), [target]))
    outcome, error = judge.outcome(case, _TARGET), target.error
    mismatches = judge.mismatches(case, _TARGET)
    if mismatches and corpus:
        entries = [_as_pinned(entry, case.family, judge) for entry in _entries(Path(corpus))]
        explainer = Explainer(judge, KnownFaults(entries, judge))
        new = [fault for fault in explainer.explain(case, _TARGET, mismatches) if not fault.entry]
        kinds = [fault.mismatch.kind() for fault in new]
        mismatches = [m for m in mismatches if m.kind() in kinds] or [f.mismatch for f in new]
    if not mismatches:
        return
    by_chunks, name = mismatches[0].property == "chunking", getattr(parser, "__name__", _TARGET)
    text = io.StringIO()
    out = Console(file=text, color_system=None, markup=False, emoji=False, soft_wrap=True)
    for mismatch in mismatches:
        out.print(safe(mismatch.detail))
    show_case(out, case)
    expected = judge.outcome(case.whole, _TARGET) if by_chunks else read(case).result
    show_results(out, expected, {name: outcome}, {name})
    row(out, "replay", exact_json.dumps(case.to_json(), compact=True, ascii_only=True))
    raise AssertionError(text.getvalue().rstrip()) from error


class _FunctionTarget:
    def __init__(self, parser: Callable[[Case], Result], exact_prose: bool) -> None:
        self._parser = parser
        policy = EXACT if exact_prose else LENIENT
        self.about = Description(_TARGET, "stream", "", "", frozenset(FAMILIES), policy=policy)
        # The last one that the parser raised.
        self.error: Exception | None = None

    def run(self, cases: Sequence[Case]) -> list[Outcome]:
        return list(map(self._outcome, cases))

    def _outcome(self, case: Case) -> Outcome:
        try:
            result = self._parser(case)
        except Exception as error:
            self.error, frame = error, traceback.extract_tb(error.__traceback__)[-1]
            return Failure("crash", f"{error!r} ({Path(frame.filename).name}:{frame.lineno})")
        if not isinstance(result, Result):
            raise TypeError(
                f"the parser must return a callfuzz.Result, not {type(result).__name__}"
            )
        if not all(isinstance(call.arguments, str) for call in result.calls):
            raise TypeError("a Call's arguments must be JSON text, so that no digit is lost")
        return result


@lru_cache(maxsize=8)
def _entries(corpus: Path) -> list[Entry]:
    return read_entries([corpus])


def _as_pinned(entry: Entry, family: str, judge: Judge) -> Entry:
    """A function has no target's name, so it takes each pin and pattern on which it fails alike."""
    cases = []
    for saved in entry.cases:
        for pin in saved.pins.values() if saved.case.family == family else ():
            now = judge.outcome(saved.case, _TARGET)
            both_crash = all(
                isinstance(o, Failure) and o.kind == "crash" for o in (now, pin.result)
            )
            if both_crash or same_outcome(now, pin.result):
                cases.append(replace(saved, pins={_TARGET: replace(pin, result=now)}))
    patterns = [
        replace(pattern, places=frozenset([(family, _TARGET)]))
        for pattern in entry.open_patterns()
        if family in dict(pattern.places) and failing_witness(pattern, family, _TARGET, judge)
    ]
    return replace(entry, cases=tuple(cases), patterns=tuple(patterns))
