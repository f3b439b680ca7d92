"""The pipeline of a comparison. It shrinks only where the head and the base differ."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from callfuzz.case import MAX_OUTPUT_CHARACTERS, Case
from callfuzz.comparing.differences import Difference, identical
from callfuzz.comparing.sides import Sides
from callfuzz.corpus.entry import Entry
from callfuzz.finding import Finding
from callfuzz.formats.registry import family_named
from callfuzz.oracles import read
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.result import Acceptance, Outcome, is_unsupported
from callfuzz.runner.events import Event, Sighting
from callfuzz.runner.pipeline import Pipeline
from callfuzz.runner.plan import Unit
from callfuzz.strategies.samples import Sample
from callfuzz.strategies.sources import SOURCES
from callfuzz.targets.engines import Engines
from callfuzz.triage import traits
from callfuzz.triage.describing import describe
from callfuzz.triage.faults import Fault, name_fault
from callfuzz.triage.judge import Judge
from callfuzz.triage.mangled import is_a_turn
from callfuzz.triage.matching.ways import could_follow
from callfuzz.triage.reducer import OutOfTime, Reduction, reduce

# In place of a property, for a result that has changed and breaks none.
DIFFERENCE = "difference"
# Stands for a grammar's word where both sides build the same tag.
_SAME_TAG = Acceptance(True)
# Each trial of a hang costs a whole timeout.
_MOST_TIMEOUTS = 3
_JUDGED_IN_FULL = 48
# One change shows in thousands of cases. Of those that look alike, these are shrunk.
_SHRUNK = {"broken": {1, 2, 4, 16, 64, 256, 1024}, "changed": {1, 8, 64}, "fixed": {1, 8, 64}}


class ComparingPipeline(Pipeline):
    """No corpus has a say here."""

    def __init__(
        self, engines: Engines, _entries: Sequence[Entry], emit: Callable[[Event], None]
    ) -> None:
        assert engines.base
        super().__init__(engines, (), emit)
        self._sides = Sides(self.judge, Judge(engines.base))
        self._unit = Unit(0)
        self._seen: Counter[object] = Counter()
        # Text in hand that no parser is answerable for, beyond not crashing.
        self._arbitrary: set[Case] = set()

    def begin(self, unit: Unit, deadline: float | None = None) -> None:
        super().begin(unit, deadline)
        self._unit, self._arbitrary = unit, set()
        if deadline is None:
            self._seen.clear()

    def examine(self, samples: Sequence[Sample], targets: Sequence[str]) -> list[Case]:
        """A family's first cases show its old faults. After them, agreement needs no oracle."""
        self._seen.update(sample.case.family for sample in samples)
        is_early = not samples or self._seen[samples[0].case.family] <= _JUDGED_IN_FULL
        if is_early or any(map(self.judge.is_grammar, targets)):
            return super().examine(samples, targets)
        by_case = {s.case: s for s in samples if len(s.case.text) <= MAX_OUTPUT_CHARACTERS}
        agreed, differing = self.sift([*by_case], targets)
        self.tally.sources.update(by_case[case].source for case in agreed)
        self.tally.features.update(name for case in agreed for name in by_case[case].features)
        return agreed + super().examine([by_case[case] for case in differing], targets)

    def examine_any_text(
        self, cases: Sequence[Case], parsers: Sequence[str], source: str
    ) -> list[Case]:
        agreed, differing = self.sift(cases, parsers)
        self.tally.sources[source] += len(agreed)
        return agreed + super().examine_any_text(differing, parsers, source)

    def sift(self, cases: Sequence[Case], parsers: Sequence[str]) -> tuple[list[Case], list[Case]]:
        """The cases that both sides serve and agree on, and those on which they differ."""
        served: dict[Case, list[str]] = defaultdict(list)
        differing: dict[Case, None] = {}
        with self.until_deadline():
            for target in parsers:
                sides = (side.outcomes(cases, target) for side in (self.judge, self._sides.base))
                for case, head, base in zip(cases, *sides, strict=True):
                    if not identical(head, base):
                        differing[case] = None
                    elif not is_unsupported(head):
                        served[case].append(target)
        agreed = [case for case in served if case not in differing]
        self.tally.judged.update(f"{c.family}/{target}" for c in agreed for target in served[c])
        return agreed, [*differing]

    def _for_parsers(
        self, samples: Sequence[Sample], parsers: Sequence[str]
    ) -> dict[str, list[Case]]:
        """Any text can show a difference. The gate is asked only about those that do."""
        self._arbitrary = {
            sample.case
            for sample in samples
            if (to := SOURCES[sample.source].to_parsers) == "none"
            or (to == "gated" and not read(sample.case).is_whole)
        }
        return {parser: [sample.case for sample in samples] for parser in parsers}

    def _ask(self, cases: Sequence[Case], target: str) -> list[Outcome]:
        asked = [case for case in cases if not self._sides.share_a_tag(case, target)]
        heads, bases = (side.outcomes(asked, target) for side in (self.judge, self._sides.base))
        served = {
            case: base if is_unsupported(head) else head
            for case, head, base in zip(asked, heads, bases, strict=True)
        }
        return [served.get(case, _SAME_TAG) for case in cases]

    def explain(self, case: Case, outcomes: dict[str, Outcome], *, mangled: bool = False) -> None:
        self.compare(case, outcomes, mangled=mangled)

    def compare(self, case: Case, targets: Iterable[str], *, mangled: bool = False) -> None:
        for target in targets:
            loose = (mangled or case in self._arbitrary) and not self.judge.is_grammar(target)
            if difference := self._sides.difference(case, target, loose):
                self._explain_difference(self._undamaged(difference, target), target, loose)
            elif not self._sides.share_a_tag(case, target):
                self._note_old_fault(case, target, loose)

    def _undamaged(self, found: Difference, target: str) -> Difference:
        """What differs on the finished calls of damaged text mostly does so without the damage."""
        case, verdict = found.case, read(found.case)
        family = family_named(case.family)
        if (
            verdict.status == "valid"
            or not verdict.turn.calls
            or not all(map(family.can_write, verdict.turn.calls))
        ):
            return found
        text = family.write(verdict.turn, in_reasoning=case.starts_in_reasoning)
        intact = replace(case, chunks=(text,), finish="stop")
        there = self._sides.difference(intact, target, True) if is_a_turn(intact) else None
        keeps_verdict = there and (found.change == "changed" or there.change == found.change)
        return there if there and keeps_verdict and there.shape == found.shape else found

    def _note_old_fault(self, case: Case, target: str, loose: bool) -> None:
        """One for each symptom, as it was met."""
        for mismatch in self.judge.mismatches(case, target)[:1]:
            key = case.family, target, mismatch.kind()
            if not self._seen[key] and mismatch in self._sides.wrong_in_head(case, target, loose):
                self._seen[key] += 1
                cause = "+".join(mismatch.cause) or mismatch.symptom
                fault = Fault(case, target, mismatch, (), cause, shrunk=False)
                found = describe(fault, self.judge, briefly=True)
                base = self._sides.base.outcome(case, target)
                self.emit(replace(found, change="there-before", base=base))

    def _explain_difference(self, found: Difference, target: str, loose: bool) -> None:
        kinds = tuple(tuple(m.kind() for m in side) for side in (found.added, found.gone))
        key = found.case.family, target, found.is_mixed, kinds, found.shape, read(found.case).status
        self._seen[key] += 1
        if self._seen[key] not in _SHRUNK[found.change]:
            return
        if found.is_mixed:
            found = self._unmixed(found, target, loose)
        if found.change == "broken" and not found.is_mixed:  # A kill must not lose this.
            self.emit(Sighting(self._unit, self._finding(found, target, shrunk=False)))
        found, shrunk = self._shrink(found, target, loose)
        self.emit(self._finding(found, target, shrunk=shrunk))
        self.emit(Sighting(self._unit, None))

    def _unmixed(self, found: Difference, target: str, loose: bool) -> Difference:
        """Mending one fault can lay bare another, which the base has too on a smaller case."""
        older = []
        for mismatch in found.added:

            def shows(case: Case, kind: object = mismatch.kind()) -> bool:
                return kind in [m.kind() for m in self._sides.wrong_in_head(case, target, loose)]

            smallest = self._reduce(found.case, target, shows)
            there = self._sides.difference(smallest.case, target, loose)
            if smallest.finished and there and mismatch.kind() in [m.kind() for m in there.added]:
                return there
            older.append(mismatch)
        return replace(found, in_head=[m for m in found.in_head if m not in older])

    def _shrink(self, found: Difference, target: str, loose: bool) -> tuple[Difference, bool]:
        best = found

        def still_differs(case: Case) -> bool:
            nonlocal best
            smaller = self._sides.difference(case, target, loose)
            if not smaller or not _keeps_verdict(found, smaller):
                return False
            best = smaller
            return True

        reduction = self._reduce(found.case, target, still_differs)
        if found.change == "changed" != best.change:
            return self._shrink(best, target, loose)
        return best, reduction.finished

    def _reduce(self, case: Case, target: str, holds: Callable[[Case], bool]) -> Reduction:
        def timeouts() -> int:
            return self.judge.timeouts + self._sides.base.timeouts

        def patiently(candidate: Case) -> bool:
            if timeouts() - before >= _MOST_TIMEOUTS:
                raise OutOfTime
            return holds(candidate)

        before = timeouts()
        may_mangle = self.judge.is_grammar(target) or read(case).is_whole
        return reduce(case, patiently, may_mangle=may_mangle, deadline=self.explainer.deadline)

    def _finding(self, found: Difference, target: str, *, shrunk: bool) -> Finding:
        case, change = found.case, found.change
        if change == "changed":
            fault = _name_change(found, target, shrunk)
        else:
            telling = found.added if change == "broken" else found.gone
            fault = name_fault(case, target, telling[0], shrunk=shrunk)
            if not (shrunk or telling[0].cause):  # Traits that shrinking never got to are no cause.
                fault = replace(fault, traits=(), cause=telling[0].symptom)
        finding = describe(fault, self.judge, briefly=change != "broken" or not shrunk)
        return replace(
            finding,
            change=change,
            base=found.base,
            observed=found.head,
            expected=found.base if change == "changed" else finding.expected,
            results=finding.results | {target: found.head},
        )


def _keeps_verdict(found: Difference, smaller: Difference) -> bool:
    """A mere change may turn out, once it is small, to be more."""
    if found.change == "changed":
        return not smaller.is_mixed if smaller.change == "broken" else smaller.shape == found.shape
    if smaller.change != found.change:
        return False
    if found.change == "fixed":
        return any(could_follow(mismatch, found.gone[0]) for mismatch in smaller.gone)
    akin = any(could_follow(mismatch, found.added[0]) for mismatch in smaller.added)
    return akin and smaller.is_mixed <= found.is_mixed


def _name_change(found: Difference, target: str, shrunk: bool) -> Fault:
    """By what differs and on what kind of text, since there is no wrong result to go by."""
    status, shape = read(found.case).status, found.shape
    on = "+".join(traits.cause_of(found.case)) if status == "valid" and shrunk else status
    mismatch = Mismatch(DIFFERENCE, shape, f"on {status} text: {shape.replace('-', ' ')}")
    return Fault(found.case, target, mismatch, (), f"{shape}+{on or 'plain'}", shrunk=shrunk)
