"""Takes samples through the gate, the targets, the oracle and triage."""

import time
from collections.abc import Callable, Sequence

from callfuzz import exact_json
from callfuzz.case import Case
from callfuzz.formats import family_named
from callfuzz.oracles import read
from callfuzz.oracles.oracle import holds_markup
from callfuzz.result import Outcome, is_unsupported
from callfuzz.runner.events import Event, OwnFault
from callfuzz.runner.tally import Tally
from callfuzz.strategies.samples import DAMAGED, Sample
from callfuzz.triage.describing import describe
from callfuzz.triage.divergence import describe_divergence, diverging_pair, why_undecided
from callfuzz.triage.explaining import Explainer
from callfuzz.triage.faults import Fault
from callfuzz.triage.mangled import MangledJudge

# A shrink that is under way at the deadline may take this much longer.
GRACE_SECONDS = 1.0


class Examiner:
    def __init__(self, explainer: Explainer, emit: Callable[[Event], None]) -> None:
        self.judge, self.emit = explainer.judge, emit
        self._explainer = explainer
        self._of_mangled = Explainer(MangledJudge(self.judge), explainer.known)
        self._deadline: float | None = None
        self._reported: set[object] = set()
        self._diverged: set[tuple[str, str]] = set()

    def forget(self) -> None:
        """Makes what follows independent of what came before."""
        self._explainer.forget()
        self._of_mangled.forget()
        self._diverged.clear()

    def begin(self, deadline: float | None, on_shrinking: Callable[[Fault | None], None]) -> None:
        """No case is begun after the deadline."""
        self._deadline = deadline
        for explainer in (self._explainer, self._of_mangled):
            explainer.deadline = deadline and deadline + GRACE_SECONDS
            explainer.on_shrinking = on_shrinking

    def out_of_time(self) -> bool:
        return self._deadline is not None and time.monotonic() > self._deadline

    def examine(
        self, samples: Sequence[Sample], targets: Sequence[str], tally: Tally
    ) -> list[Case]:
        """Returns the cases that at least one target judged."""
        samples = [sample for sample in samples if self._reads_as_drawn(sample)]
        parsers = [target for target in targets if not self.judge.is_grammar(target)]
        for_parsers = self._gate(samples, tally) if parsers else []
        outcomes: dict[Case, dict[str, Outcome]] = {sample.case: {} for sample in samples}
        for_grammars = [sample.case for sample in samples if sample.source != "mangled"]
        for target in targets:
            cases = for_parsers if target in parsers else for_grammars
            for case, outcome in zip(cases, self.judge.outcomes(cases, target), strict=True):
                if not is_unsupported(outcome):
                    outcomes[case][target] = outcome
        judged = []
        for sample in samples:
            if outcomes[sample.case] and not self.out_of_time():
                self.explain(sample.case, outcomes[sample.case], mangled=_is_mangled(sample))
                judged.append(sample.case)
                tally.judged.update(f"{sample.case.family}/{t}" for t in outcomes[sample.case])
                tally.sources[sample.source] += 1
                tally.features.update(sample.features)
        return judged

    def explain(self, case: Case, outcomes: dict[str, Outcome], *, mangled: bool = False) -> None:
        explainer = self._of_mangled if mangled else self._explainer
        for target, outcome in outcomes.items():
            if mismatches := explainer.judge.mismatches(case, target, outcome):
                for fault in explainer.explain(case, target, mismatches):
                    if (key := (target, fault.case, fault.identity())) not in self._reported:
                        self._reported.add(key)
                        self.emit(describe(fault, self.judge))
        if not mangled and read(case).status != "valid":
            kind = case.family, why_undecided(case)
            if kind not in self._diverged and (pair := diverging_pair(case, outcomes, self.judge)):
                self._diverged.add(kind)
                self.emit(describe_divergence(case, pair, self.judge, explainer.deadline))

    def _gate(self, samples: Sequence[Sample], tally: Tally) -> list[Case]:
        """The cases that a parser is answerable for."""
        damaged = [sample.case for sample in samples if sample.source in DAMAGED]
        whole = [s for s in samples if s.source in ("written", "walk") and read(s.case).is_whole]
        admitted = self.judge.admitted([sample.case for sample in whole])
        for sample in whole:
            if sample.case not in admitted:
                tally.ungated[sample.case.family] += 1
            elif sample.source == "written":
                tally.gated += 1
                if not admitted[sample.case]:
                    tally.rejected += 1
                    tally.rejections.update(sample.features or ["plain"])
        return damaged + [sample.case for sample in whole if self.judge.can_happen(sample.case)]

    def _reads_as_drawn(self, sample: Sample) -> bool:
        if problem := misreading(sample):
            self.emit(OwnFault(problem, sample.case))
        return not problem


def _is_mangled(sample: Sample) -> bool:
    """A broken turn that still reads whole does so by chance, as when a marker joins a key."""
    return sample.source == "mangled" or (sample.source == "broken" and read(sample.case).is_whole)


def misreading(sample: Sample) -> str | None:
    """How the oracle's reading differs from the turn that was written."""
    drawn, verdict, family = sample.turn, read(sample.case), family_named(sample.case.family)
    if drawn is None or verdict.markup_in_prose:
        return None
    if any(holds_markup(p, family) for p in (drawn.reasoning or "", drawn.content, drawn.epilogue)):
        return None
    if not verdict.is_whole:
        return f"the oracle calls a written turn {verdict.status}: {verdict.reason}"
    if [call.name for call in drawn.calls] != [call.name for call in verdict.turn.calls]:
        return "the oracle reads other calls than were written"
    for index, (written, seen) in enumerate(zip(drawn.calls, verdict.turn.calls, strict=True)):
        skipped = dict.fromkeys(verdict.ambiguous_keys(index))
        if not exact_json.same(written.arguments | skipped, seen.arguments | skipped):
            return "the oracle reads other arguments than were written"
    words = (drawn.content + drawn.epilogue, drawn.reasoning or "")
    read_words = (verdict.result.content, verdict.result.reasoning)
    if ["".join(text.split()) for text in words] != ["".join(t.split()) for t in read_words]:
        return "the oracle reads other prose than was written"
    return None
