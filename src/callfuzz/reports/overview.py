"""What every written report leads with: which faults are new, fixed and still open."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from callfuzz.finding import Finding
from callfuzz.ranking.order import FOLDED, Rank, joint_rank
from callfuzz.reports.evidence import replay
from callfuzz.reports.grouping import Group, grouped, groups
from callfuzz.reports.words import counted, duration
from callfuzz.runner.record import Record


class RunOverview:
    """What the reports of fuzzing and of a comparison both say."""

    def __init__(self, record: Record, folder: Path | None = None) -> None:
        """`folder` is where the report will lie beside the findings' files, if it will."""
        self.record, self.folder = record, folder

    def replay(self, finding: Finding) -> str:
        return replay(finding, self.folder, self.record.plan.engines)

    def effort(self) -> str:
        cases, seconds = counted(self.record.tally.cases, "case"), self.record.seconds
        return f"{cases} in {duration(seconds)}, seed {self.record.plan.seed}"

    def warnings(self) -> Iterator[str]:
        """Why the figures may say too little."""
        if not self.record.finished:
            yield "The run was interrupted, so this is what it had found until then."
        if self.record.own_faults:
            own = counted(len(self.record.own_faults), "fault")
            yield f"The run met {own} in callfuzz itself; run.state has the details."
        yield from gaps(self.record).values()


class Overview(RunOverview):
    def __init__(self, record: Record, folder: Path | None = None) -> None:
        super().__init__(record, folder)
        found = groups(record.findings)
        self.new = [group for group in found if group.lead.is_new()]
        self.known = [group for group in found if group.lead.fault]
        # Not in a corpus, but they need a cut inside a token, so they fail no run.
        self.harmless = [g for g in found if not (g.lead.fault or g.lead.is_new())]
        self.divergences = groups(record.divergences)
        # By corpus entry: the targets, by family, on which its pins now pass.
        by_fault = grouped((fault, (f, t)) for fault, f, t in sorted(record.fixed))
        self.fixed = {fault: grouped(places) for fault, places in by_fault.items()}

    @property
    def faults(self) -> list[Group]:
        """Those that can happen in production."""
        return self.new + self.known

    def rank(self, group: Group) -> Rank:
        return joint_rank(group.findings, self.record.scope)

    @property
    def prominent(self) -> list[Group]:
        """The known faults that are worth a line of their own."""
        return [group for group in self.known if self.rank(group).tier not in FOLDED]

    @property
    def folded(self) -> list[Group]:
        return [group for group in self.known if self.rank(group).tier in FOLDED]

    def folded_in_words(self) -> str:
        return folded_in_words(map(self.rank, self.known))

    def headline(self) -> str:
        if self.new:
            return counted(len(self.new), "new fault")
        return "Nothing new" if self.record.tally.cases else "No case was judged"


def gaps(record: Record) -> dict[str, str]:
    """By a short name, a sentence on each part of the work that was left undone."""
    found = {"not reached": _unreached(record), "not identified": _unidentified(record)}
    return {name: sentence for name, sentence in found.items() if sentence}


def _unreached(record: Record) -> str:
    missed, planned = record.unreached, record.planned
    families = [family for family in missed if missed[family] == planned[family]]
    partly = grouped((t, f) for f in missed if f not in families for t in missed[f])
    parts = [f"{target} on {', '.join(names)}" for target, names in partly.items()]
    if families:
        share = f"{len(families)} of {counted(len(planned), 'family', 'families')}"
        parts.insert(0, f"{share} ({', '.join(families)})")
    return f"Not reached, so not tested: {'; '.join(parts)}." if parts else ""


def _unidentified(record: Record) -> str:
    if not (failures := {(f.case, f.target): f for f in record.unidentified}):
        return ""
    places = sorted({f"{f.case.family}/{f.target} ({f.symptom})" for f in failures.values()})
    return (
        f"The run ended before it had identified {counted(len(failures), 'failure')}, on "
        f"{', '.join(places)}. `run --resume` does that."
    )


def folded_in_words(ranks: Iterable[Rank]) -> str:
    """Such as `3 exotic faults and 1 by-design fault`. Empty if there are none."""
    counts = Counter(rank.tier for rank in ranks)
    return " and ".join(counted(counts[tier], f"{tier} fault") for tier in FOLDED if counts[tier])
