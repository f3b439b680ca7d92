"""The pieces of a survey's work. Any process that has engines of its own can do one."""

import time
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from callfuzz.case import Case
from callfuzz.corpus.entry import Entry
from callfuzz.errors import UsageError
from callfuzz.formats import FAMILIES
from callfuzz.runner.events import Event, OwnFault
from callfuzz.runner.pipeline import Examiner
from callfuzz.runner.tally import Tally
from callfuzz.runner.units import digest
from callfuzz.targets.engines import Engines, Setup
from callfuzz.triage.explaining import Explainer
from callfuzz.triage.judge import Judge
from callfuzz.triage.known import KnownFaults
from callfuzz.user_tools.probes.drawn import Drawing, drawn_probes
from callfuzz.user_tools.probes.fixed import FixedPass, Skip
from callfuzz.user_tools.probes.probe import Probe
from callfuzz.user_tools.probes.samples import samples_for
from callfuzz.user_tools.reading.shapes import OwnTool
from callfuzz.user_tools.trial import Trial
from callfuzz.user_tools.verdicts import Row, sightings


@dataclass(frozen=True)
class Job:
    setup: Setup
    # By family.
    targets: dict[str, list[str]]
    # Whether a strict tool's calls are written under its engine's grammar.
    grammars: bool
    entries: Sequence[Entry] = ()


@dataclass
class Done:
    rows: list[Row] = field(default_factory=list)
    tally: Tally = field(default_factory=Tally)
    # Of each judged case's tool and text.
    digests: set[bytes] = field(default_factory=set)
    events: list[Event] = field(default_factory=list)
    # Of a fixed pass: its tool's label, arguments and skips, and what to draw from.
    tool: str = ""
    arguments: list[str] = field(default_factory=list)
    drawing: Drawing | None = None
    skipped: list[Skip] = field(default_factory=list)


Task = Callable[["Surveyor"], Done]


class Surveyor:
    def __init__(self, job: Job, engines: Engines) -> None:
        self._job, self._engines = job, engines
        self._judge = Judge(engines)
        self._explainer = Explainer(self._judge, KnownFaults(job.entries, self._judge))

    def do(self, task: Task) -> Done:
        own, engines = time.process_time(), self._engines.cpu_seconds()
        try:
            done = task(self)
        except UsageError:
            raise
        except Exception:  # A fault of ours must not cost the other tools their verdicts.
            done = Done(events=[OwnFault(traceback.format_exc())])
        done.tally.engine_seconds = self._engines.cpu_seconds() - engines
        done.tally.cpu_seconds = time.process_time() - own + done.tally.engine_seconds
        return done

    def fixed_pass(self, own: OwnTool) -> Done:
        fixed, done = FixedPass(own), Done(tool=own.label)
        for family in self._job.targets:
            probes = fixed.probes(samples_for(FAMILIES[family]))
            self._try(own, family, probes, done)
            if probes and fixed.arguments:
                done.drawing = Drawing(fixed.drawable(), fixed.least_call)
        return replace(done, arguments=fixed.arguments, skipped=list(fixed.skipped.values()))

    def draw(self, own: OwnTool, family: str, drawing: Drawing, seed: str, count: int) -> Done:
        done = Done(tool=own.label)
        probes = drawn_probes(FAMILIES[family], drawing, seed, count)
        self._try(own, family, probes, done)
        return done

    def explain(self, case: Case, target: str) -> Done:
        """The findings behind a problem, as any run would name and shrink them."""
        done = Done()
        examiner = Examiner(self._explainer, done.events.append)
        examiner.forget()
        examiner.explain(case, {target: self._judge.outcome(case, target)})
        return done

    def _try(self, own: OwnTool, family: str, probes: list[Probe], done: Done) -> None:
        trial = Trial(self._judge, FAMILIES[family], own, grammars=self._job.grammars)
        for target in self._job.targets[family]:
            row = Row(own.label, family, target)
            if probes:
                tried = trial.run(target, probes)
                row.cases, row.unsupported = len(tried.cases), tried.unsupported
                row.add(tried.problems)
                done.digests.update(map(digest, tried.cases.values()))
            done.rows.append(row)
            done.tally.judged[f"{family}/{target}"] += row.cases
        done.tally.add(trial.obstacles.tally())


def to_explain(rows: Iterable[Row]) -> Iterator[Task]:
    """The smallest case of each family, target and cause, so that more tools add no shrinking."""
    grouped: dict[tuple[str, str, str], list[Case]] = defaultdict(list)
    for row, problem in sightings(rows):
        if problem.case and (not problem.about.unsendable or problem.cause == "no-grammar"):
            grouped[row.family, row.target, problem.cause].append(problem.case)
    for (_, target, _), cases in grouped.items():
        case = min(cases, key=lambda case: len(case.text) + len(case.tools[0].key))
        yield partial(Surveyor.explain, case=case, target=target)
