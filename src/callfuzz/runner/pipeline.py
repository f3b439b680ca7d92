"""The one pipeline: takes cases through the gate, the targets, the oracle and triage."""

import hashlib
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress

from callfuzz import exact_json
from callfuzz.case import MAX_OUTPUT_CHARACTERS, Case
from callfuzz.corpus.entry import Entry
from callfuzz.errors import UsageError
from callfuzz.formats import family_named
from callfuzz.oracles import read
from callfuzz.oracles.mismatch import Mismatch
from callfuzz.oracles.oracle import holds_markup
from callfuzz.result import Outcome, is_unsupported
from callfuzz.runner.events import Event, OwnFault, Sighting
from callfuzz.runner.plan import Unit
from callfuzz.runner.tally import Tally
from callfuzz.runner.unidentified import unidentified
from callfuzz.strategies.samples import Sample
from callfuzz.strategies.sources import SOURCES
from callfuzz.targets.cutoff import CutOff, cut_off_at
from callfuzz.targets.engines import Engines
from callfuzz.targets.registry import engine_name
from callfuzz.triage.describing import describe
from callfuzz.triage.divergence import describe_divergence, diverging_pair, why_undecided
from callfuzz.triage.explaining import Explainer
from callfuzz.triage.faults import Fault
from callfuzz.triage.judge import Judge
from callfuzz.triage.known import KnownFaults
from callfuzz.triage.mangled import MangledJudge, is_a_turn

# Past the deadline, a failure has this long to be identified, and any other step this long to end.
GRACE_SECONDS = 5.0
_STEP_SECONDS = 1.5


class Pipeline:
    """One to a process. `tally` and `digests` are of the unit in hand."""

    def __init__(
        self, engines: Engines, entries: Sequence[Entry], emit: Callable[[Event], None]
    ) -> None:
        self.engines, self.emit, self.judge = engines, emit, Judge(engines)
        self.known = KnownFaults(entries, self.judge)
        self.explainer = Explainer(self.judge, self.known)
        self._of_mangled = Explainer(MangledJudge(self.judge), self.known)
        self.tally, self.digests = Tally(), set[bytes]()
        self._deadline: float | None = None
        # Until a first batch is judged, the deadline cuts no fuzzing short.
        self._has_examined = self._may_cut = False
        self._reported: set[object] = set()
        self._diverged: set[tuple[str, str]] = set()

    def begin(self, unit: Unit, deadline: float | None = None) -> None:
        """No case is begun after the deadline."""

        def on_shrinking(fault: Fault | None) -> None:
            self.emit(Sighting(unit, describe(fault, self.judge, briefly=True) if fault else None))

        self._deadline, self.tally, self.digests = deadline, Tally(), set()
        self._may_cut = self._has_examined or unit.task is not None
        for explainer in (self.explainer, self._of_mangled):
            explainer.deadline = deadline and deadline + GRACE_SECONDS
            explainer.on_shrinking = on_shrinking
            if deadline is None:  # What a unit finds must not depend on who ran it, or after what.
                explainer.forget()
                self._diverged.clear()

    def out_of_time(self) -> bool:
        return self._deadline is not None and time.monotonic() > self._deadline

    def _past(self, seconds: float) -> float | None:
        return self._deadline and self._deadline + seconds

    @contextmanager
    def guarded(self, case: Case | None = None) -> Iterator[None]:
        """A fault of ours must not cost the night's other findings."""
        try:
            with suppress(CutOff), cut_off_at(self._past(_STEP_SECONDS) if self._may_cut else None):
                yield
        except (UsageError, BrokenPipeError, ConnectionResetError):
            raise
        except Exception:
            self.emit(OwnFault(traceback.format_exc(), case))

    def until_deadline(self) -> AbstractContextManager[None]:
        """Within it, a request that there is no time for is answered as unsupported."""
        return cut_off_at(self._deadline, allowance=_STEP_SECONDS)

    def count(self, *cases: Case) -> None:
        self.digests.update(map(digest, cases))

    def examine(self, samples: Sequence[Sample], targets: Sequence[str]) -> list[Case]:
        """Returns the cases that at least one target judged."""
        # Escapes can take a long string past the limit, and its finding could not be read back.
        samples = [s for s in samples if len(s.case.text) <= MAX_OUTPUT_CHARACTERS]
        samples = [sample for sample in samples if self._reads_as_drawn(sample)]
        parsers = [target for target in targets if not self.judge.is_grammar(target)]
        for_parser = self._for_parsers(samples, parsers) if parsers else {}
        for_grammars = [sample.case for sample in samples if SOURCES[sample.source].to_grammars]
        outcomes: dict[Case, dict[str, Outcome]] = {sample.case: {} for sample in samples}
        with self.until_deadline():
            for target in targets:
                cases = for_parser.get(target, for_grammars)
                for case, outcome in zip(cases, self._ask(cases, target), strict=True):
                    if not is_unsupported(outcome):
                        outcomes[case][target] = outcome
        self._has_examined = self._may_cut = True
        judged = []
        for sample in samples:
            case = sample.case
            if outcomes[case]:
                with suppress(CutOff), cut_off_at(self._past(GRACE_SECONDS + _STEP_SECONDS)):
                    self.explain(case, outcomes[case], mangled=is_arbitrary(sample))
                judged.append(case)
                self.tally.judged.update(f"{case.family}/{target}" for target in outcomes[case])
                self.tally.sources[sample.source] += 1
                self.tally.features.update(sample.features)
        return judged

    def examine_any_text(
        self, cases: Sequence[Case], parsers: Sequence[str], source: str
    ) -> list[Case]:
        """As `examine`, for text that may or may not be a turn."""
        with self.until_deadline():
            asked = {target: self._ask(cases, target) for target in parsers}
        judged = []
        for index, case in enumerate(cases):
            if outcomes := {t: o[index] for t, o in asked.items() if not is_unsupported(o[index])}:
                with suppress(CutOff), cut_off_at(self._past(GRACE_SECONDS + _STEP_SECONDS)):
                    in_full = is_a_turn(case) and self.judge.can_happen(case)
                    self.explain(case, outcomes, mangled=not in_full)
                judged.append(case)
                self.tally.judged.update(f"{case.family}/{target}" for target in outcomes)
        self.tally.sources[source] += len(judged)
        return judged

    def explain(self, case: Case, outcomes: dict[str, Outcome], *, mangled: bool = False) -> None:
        """Reports the faults behind whatever is wrong with these outcomes."""
        explainer = self._of_mangled if mangled else self.explainer
        with cut_off_at(self._past(GRACE_SECONDS + _STEP_SECONDS)):
            for target, outcome in outcomes.items():
                with suppress(CutOff):
                    if mismatches := explainer.judge.mismatches(case, target, outcome):
                        self._identify(explainer, case, target, mismatches)
        if not mangled and read(case).status != "valid" and not self.out_of_time():
            kind = case.family, why_undecided(case)
            if kind not in self._diverged and (pair := diverging_pair(case, outcomes, self.judge)):
                self._diverged.add(kind)
                self.emit(describe_divergence(case, pair, self.judge, explainer.deadline))

    def _identify(
        self, explainer: Explainer, case: Case, target: str, mismatches: list[Mismatch]
    ) -> None:
        try:
            for fault in explainer.explain(case, target, mismatches):
                if fault.shrunk or not explainer.deadline or time.monotonic() < explainer.deadline:
                    self.report(fault)
                else:
                    self._leave_unidentified(fault.case, target, [fault.mismatch])
        except CutOff:
            explainer.on_shrinking(None)
            self._leave_unidentified(case, target, mismatches)

    def _leave_unidentified(self, case: Case, target: str, mismatches: list[Mismatch]) -> None:
        known = None
        with suppress(CutOff):
            known = self.known.on(case.family, target)
        for mismatch in mismatches:
            self.emit(unidentified(case, target, mismatch, self.judge, known))

    def report(self, fault: Fault) -> None:
        if (key := (fault.target, fault.case, fault.identity())) not in self._reported:
            # Describing asks the other targets, which may get time even after a hang has taken all.
            with cut_off_at(self._deadline, allowance=GRACE_SECONDS):
                self.emit(describe(fault, self.judge))
            self._reported.add(key)

    def _ask(self, cases: Sequence[Case], target: str) -> list[Outcome]:
        return self.judge.outcomes(cases, target)

    def _for_parsers(
        self, samples: Sequence[Sample], parsers: Sequence[str]
    ) -> dict[str, list[Case]]:
        """The gate: the cases that each parser is answerable for."""
        ungated = [sample.case for sample in samples if SOURCES[sample.source].to_parsers == "all"]
        whole = [
            s for s in samples if SOURCES[s.source].to_parsers == "gated" and read(s.case).is_whole
        ]
        admitted, tally = self.judge.admitted([sample.case for sample in whole]), self.tally
        for sample in whole:
            if sample.case not in admitted:
                tally.ungated[sample.case.family] += 1
            elif SOURCES[sample.source].is_exact:
                tally.gated += 1
                if not admitted[sample.case]:
                    tally.rejected += 1
                    tally.rejections.update(sample.features or ["plain"])
        # Drift and quotes are judged on plain turns, or every fault would be found again with them.
        clear = [sample.case for sample in whole if not read(sample.case).meant]
        # The parsers of one engine stand behind the same grammars.
        passed = {
            engine: ungated + [case for case in clear if self.judge.can_happen(case, parser)]
            for engine, parser in {engine_name(parser): parser for parser in parsers}.items()
        }
        return {parser: passed[engine_name(parser)] for parser in parsers}

    def _reads_as_drawn(self, sample: Sample) -> bool:
        if problem := misreading(sample):
            self.emit(OwnFault(problem, sample.case))
        return not problem


def digest(case: Case) -> bytes:
    identity = "\0".join([case.text, *(tool.key for tool in case.tools)])
    return hashlib.blake2b(identity.encode(), digest_size=16).digest()


def is_arbitrary(sample: Sample) -> bool:
    """Whether it is held only to the properties of any text."""
    rule, verdict = SOURCES[sample.source].arbitrary, read(sample.case)
    if rule in ("never", "always"):
        return rule == "always"
    if verdict.is_whole if rule == "if-whole" else not verdict.meant:
        return True
    return not means_its_turn(sample)


def means_its_turn(sample: Sample) -> bool:
    """False if its damage happens to look like another turn's drift."""
    meant = read(sample.case).meant
    if not meant or meant.quotes or not sample.turn:
        return True
    drawn, seen = ([c.arguments for c in turn.calls] for turn in (sample.turn, meant.verdict.turn))
    return exact_json.same(drawn, seen) or bool(meant.verdict.ambiguous_arguments)


def misreading(sample: Sample) -> str | None:
    """How the oracle's reading differs from the turn that was written."""
    drawn, verdict, family = sample.turn, read(sample.case), family_named(sample.case.family)
    if drawn is None or not SOURCES[sample.source].is_exact or verdict.markup_in_prose:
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
    read_words = ("".join(verdict.prose), verdict.turn.reasoning or "")
    if ["".join(text.split()) for text in words] != ["".join(t.split()) for t in read_words]:
        return "the oracle reads other prose than was written"
    return None
