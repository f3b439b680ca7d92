"""`callfuzz export --suite`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from callfuzz import files
from callfuzz.corpus.entry import Entry
from callfuzz.errors import UsageError, choose
from callfuzz.finding import Finding
from callfuzz.reports.progress import say
from callfuzz.reports.round_trips import round_trips
from callfuzz.reports.rust_test import rust_suite
from callfuzz.reports.words import counted
from callfuzz.runner.directory import STATE
from callfuzz.runner.regression.loading import entries_named, is_a_path, read_findings_or_entry
from callfuzz.runner.regression.suites import build_suite, subjects_of
from callfuzz.targets.engines import start
from callfuzz.targets.options import EngineOptions
from callfuzz.targets.registry import DEFAULT_TARGETS
from callfuzz.triage.judge import Judge

_ABOUT = (
    "Regression tests for tool-call parsers. The test of a fault that is still open is ignored:",
    "`cargo test -- --include-ignored` runs those too. Take the mark off once one passes.",
)


def write_suite(
    sources: Sequence[Path], out: Path, options: EngineOptions, corpus: str | None
) -> None:
    for target in options.targets:
        choose("target of a suite", target, DEFAULT_TARGETS)
    beside = out.with_suffix(".py")
    if beside.exists() and "Written by callfuzz" not in files.read_text(beside):
        raise UsageError(f"{beside} is a file of your own; choose another --out")
    subjects = [
        s for path in sources for source in _read(path, corpus) for s in subjects_of(source)
    ]
    with start(options, say) as engines:
        suite = build_suite(subjects, Judge(engines))
    if not (suite.tests or suite.round_trips):
        raise UsageError("nothing to export: none of it is new or open on the chosen targets")
    files.write_text(out, rust_suite(suite, _ABOUT))
    files.write_text(beside, round_trips(suite))
    for path, noun, parts in (
        (out, "test", suite.tests),
        (beside, "round trip", suite.round_trips),
    ):
        still_open = sum(part.is_open for part in parts)
        say(f"{path}: {counted(len(parts), noun)}, {still_open} of them open")


def _read(path: Path, corpus: str | None) -> Iterator[Entry | Finding]:
    is_run = (path / STATE).exists()
    if not is_a_path(path) or (path.is_dir() and not is_run):
        yield from entries_named([path], corpus)
    elif isinstance(source := read_findings_or_entry(path), Entry):
        yield source
    else:
        yield from (
            finding for finding in source if finding.is_new() or (len(source) == 1 and not is_run)
        )
