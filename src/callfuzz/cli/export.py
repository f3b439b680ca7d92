"""`callfuzz export`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from callfuzz import files
from callfuzz.cli import options as shared
from callfuzz.corpus.entry import Entry
from callfuzz.errors import UsageError, choose, located
from callfuzz.finding import Finding
from callfuzz.reports.bug_report import bug_report
from callfuzz.reports.catalogue import Listed
from callfuzz.reports.engine_script import engine_script
from callfuzz.reports.progress import say
from callfuzz.reports.round_trips import round_trips
from callfuzz.reports.rust_test import rust_suite, rust_test
from callfuzz.reports.words import counted
from callfuzz.runner.directory import STATE
from callfuzz.runner.regression.loading import (
    entries_named,
    is_a_path,
    load_corpus,
    read_findings_or_entry,
)
from callfuzz.runner.regression.pinned import open_pins, pinned_finding
from callfuzz.runner.regression.suites import build_suite, subjects_of
from callfuzz.targets.engines import start
from callfuzz.targets.options import EngineOptions
from callfuzz.targets.registry import DEFAULT_TARGETS
from callfuzz.triage.judge import Judge
from callfuzz.visible import safe

_WRITERS = {"rust": rust_test, "python": engine_script}
_SUFFIXES = {".rs": "rust", ".py": "python"}
_ABOUT_A_SUITE = (
    "Regression tests for tool-call parsers. The test of a fault that is still open is ignored:",
    "`cargo test -- --include-ignored` runs those too. Take the mark off once one passes.",
)


@click.command()
@click.argument("sources", metavar="FINDING...", nargs=-1, required=True, type=shared.PATH)
@click.option(
    "--format",
    "format_",
    type=click.Choice(["markdown", *_WRITERS], case_sensitive=False),
    help="A bug report, a test of a Dynamo parser, or a script for another engine.  "
    "[default: as --out's suffix says, or markdown]",
)
@click.option("--out", type=shared.PATH, metavar="FILE", help="[default: standard output]")
@click.option(
    "--pin",
    type=click.IntRange(min=1),
    metavar="N",
    help="Which of a corpus file's open pins to write.  [default: where it is worst]",
)
@click.option(
    "--suite",
    is_flag=True,
    help="Write them all as one Rust test file, with a Python file of round trips beside it.",
)
@click.option(
    "--target",
    "targets",
    multiple=True,
    metavar="T",
    help="With --suite: only this one. Repeatable.",
)
@click.option(
    "--dynamo",
    metavar="PATH|v1=X,v2=Y",
    help="With --suite: what fails on these crates is marked as ignored.",
)
@shared.corpus
@shared.family_files()
def export(
    sources: tuple[Path, ...],
    format_: str | None,
    out: Path | None,
    pin: int | None,
    suite: bool,
    targets: tuple[str, ...],
    dynamo: str | None,
    corpus: str | None,
) -> int:
    """Write a finding for a maintainer who does not have callfuzz.

    FINDING is one of a run's JSON files, a corpus file, a fault's id, or - for standard input.

    With --suite, it may also be a run directory, for its new or broken findings, or the name of a
    conformance suite, such as deepseek_v41.
    """
    if suite:
        if not out or out.suffix != ".rs" or format_ or pin:
            raise UsageError("--suite needs --out FILE.rs, and takes neither --format nor --pin")
        _write_suite(sources, out, EngineOptions(targets, dynamo), corpus)
        return 0
    if len(sources) > 1:
        raise UsageError("give one finding, or add --suite for several")
    found, entry = _chosen(sources[0], pin, corpus)
    if out and out.is_file() and sources[0].is_file() and out.samefile(sources[0]):
        raise UsageError(f"--out {out} is the file that is being exported; choose another")
    format_ = format_ or _SUFFIXES.get(out.suffix if out else "", "markdown")
    text = bug_report(found, entry) if format_ == "markdown" else _WRITERS[format_](found)
    if out and str(out) != "-":
        files.write_text(out, text)
    else:
        click.echo(text.encode(), nl=False)
    return 0


def _chosen(path: Path, pin: int | None, corpus: str | None) -> tuple[Finding, Entry | None]:
    source = read_findings_or_entry(path) if is_a_path(path) else entries_named([path], corpus)[0]
    if isinstance(source, Entry):
        with located(files.label(path)):
            return _of_entry(source, pin), source
    if pin:
        raise UsageError(f"--pin is for a corpus file, and {files.label(path)} is none")
    if len(source) != 1:
        raise UsageError(
            f"{files.label(path)} holds {len(source)} findings; give one file, or add --suite"
        )
    (finding,) = source
    entries = load_corpus(corpus) if finding.fault else []
    return finding, next((e for e in entries if finding.fault in (e.id, *e.aliases)), None)


def _of_entry(entry: Entry, pin: int | None) -> Finding:
    pins = open_pins(entry)
    if (pin or 1) > len(pins):
        raise UsageError(f"has {len(pins)} open pins, so there is no pin {pin or 1}")
    if pin:
        return pinned_finding(entry, *pins[pin - 1])
    number, finding = Listed(entry).best_pin or (1, pinned_finding(entry, *pins[0]))
    if len(pins) > 1:
        listed = (f"{n} {saved.case.family}/{t}" for n, (saved, t) in enumerate(pins, 1))
        say(f"Writing pin {number}. --pin chooses among: {safe(', '.join(listed))}")
    return finding


def _write_suite(
    sources: Sequence[Path], out: Path, options: EngineOptions, corpus: str | None
) -> None:
    for target in options.targets:
        choose("target of a suite", target, DEFAULT_TARGETS)
    beside = out.with_suffix(".py")
    if beside.exists() and "Written by callfuzz" not in files.read_text(beside):
        raise UsageError(f"{beside} is a file of your own; choose another --out")
    read = (source for path in sources for source in _read(path, corpus))
    subjects = [subject for source in read for subject in subjects_of(source)]
    with start(options, say) as engines:
        suite = build_suite(subjects, Judge(engines))
    if not (suite.tests or suite.round_trips):
        raise UsageError("nothing to export: none of it is new or open on the chosen targets")
    files.write_text(out, rust_suite(suite, _ABOUT_A_SUITE))
    files.write_text(beside, round_trips(suite))
    written = (out, "test", suite.tests), (beside, "round trip", suite.round_trips)
    for path, noun, parts in written:
        still_open = sum(part.is_open for part in parts)
        say(f"{path}: {counted(len(parts), noun)}, {still_open} of them open")


def _read(path: Path, corpus: str | None) -> Iterator[Entry | Finding]:
    is_run = (path / STATE).exists()
    if not is_a_path(path) or (path.is_dir() and not is_run):
        yield from entries_named([path], corpus)
    elif isinstance(source := read_findings_or_entry(path), Entry):
        yield source
    else:
        is_named = len(source) == 1 and not is_run
        yield from (finding for finding in source if is_named or finding.is_new())
