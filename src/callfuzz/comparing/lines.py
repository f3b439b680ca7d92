"""Names the changed lines that a finding's case runs."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from callfuzz.dynamo_tools.coverage.llvm import Llvm, profiled
from callfuzz.dynamo_tools.source_diff import Hunk, folders_of
from callfuzz.finding import Finding
from callfuzz.targets.cache import Progress
from callfuzz.targets.dynamo.selection import Selection
from callfuzz.targets.target import request_line
from callfuzz.targets.worker import Worker

_MOST_MEASURED = 100


def with_candidates(finding: Finding, hunks: Sequence[Hunk]) -> Finding:
    """A case that differs has run a change. Where there is only one, that settles it."""
    if len(hunks) == 1:
        return replace(finding, changed_lines=(str(hunks[0]),), candidate_lines=())
    likely = [hunk for hunk in hunks if hunk.may_run(finding.case.family, finding.target)]
    return replace(finding, changed_lines=(), candidate_lines=tuple(map(str, likely or hunks)))


def measured(
    findings: Sequence[Finding], hunks: Sequence[Hunk], head: Selection, progress: Progress
) -> Iterator[Finding]:
    """Lines that few of the cases run say most about those cases, and so come first."""
    runs = list(_runs(findings[:_MOST_MEASURED], hunks, head, progress))
    popularity = Counter(hunk for _, ran, _ in runs for hunk in ran)
    for finding, ran, unknown in runs:
        lines = tuple(str(ran[hunk]) for hunk in sorted(ran, key=popularity.__getitem__))
        yield replace(finding, changed_lines=lines, candidate_lines=tuple(map(str, unknown)))


def _runs(
    findings: Sequence[Finding], hunks: Sequence[Hunk], head: Selection, progress: Progress
) -> Iterator[tuple[Finding, dict[Hunk, Hunk], list[Hunk]]]:
    """Runs each case alone on a build that counts lines. Raises if LLVM's tools are missing.

    With each comes the part that it ran of each hunk, and the hunks that cannot be counted.
    """
    llvm = Llvm.find()
    program, folders = llvm.counting_bridge(head, progress), folders_of(head, progress)
    paths = {hunk: (folders[hunk.stack] / "src" / hunk.path).resolve() for hunk in hunks}
    for finding in findings:
        with tempfile.TemporaryDirectory(prefix="callfuzz-") as profiles:
            with closing(Worker(profiled(program, profiles))) as worker:
                worker.ask([request_line(finding.target, finding.case)])
            found = llvm.line_counts(program, Path(profiles), set(paths.values()))
        counts = {path.resolve(): lines for path, lines in found.items()}
        ran, unknown = {}, []
        for hunk, path in paths.items():
            lines = {n: c for n, c in counts.get(path, {}).items() if hunk.first <= n <= hunk.last}
            if reached := [number for number, count in lines.items() if count]:
                ran[hunk] = replace(hunk, first=min(reached), last=max(reached))
            elif not lines and hunk.may_run(finding.case.family, finding.target):
                unknown.append(hunk)  # A constant or a type, for which nothing is counted.
        yield finding, ran, unknown
